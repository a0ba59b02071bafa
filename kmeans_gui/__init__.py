"""The window of K-Means Studio."""
