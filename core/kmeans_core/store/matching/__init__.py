"""Matches a new file's columns and units to a saved model. The entry point is `columns.py`."""
