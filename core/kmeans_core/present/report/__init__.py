"""Builds a report as plain data that every format draws. The entry point is `content.py`."""
