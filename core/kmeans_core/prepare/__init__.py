"""Turns a table and the run's settings into the matrix of points that is clustered."""
