"""The front ends of K-Means Studio: the window and the command line."""
