"""Compares a run with pinned runs, a column, other numbers of clusters and other preparations."""
