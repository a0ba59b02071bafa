"""Turns a table and a recipe into the matrix of points that is clustered."""
