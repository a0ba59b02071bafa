"""Writes a model as an SQL query. The entry point is `scoring.py`."""
