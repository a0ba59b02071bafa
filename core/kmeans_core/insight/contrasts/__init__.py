"""Measures and tests how much the clusters differ in a column."""
