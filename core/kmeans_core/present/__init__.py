"""Builds the text, tables and axes that the window, the command line and reports display."""
