"""Judges whether a table has natural groups, and whether they are round."""
