"""Searches a small sample for good k-means centres. Start at `genetic.py`."""
