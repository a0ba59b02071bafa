"""Compares a run with saved runs, a column, other numbers of clusters and other scalings."""
