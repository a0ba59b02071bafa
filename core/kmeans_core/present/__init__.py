"""What the window, the command line and the report all show. It draws nothing."""
