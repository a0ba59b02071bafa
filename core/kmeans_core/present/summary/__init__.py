"""Builds the data of the Summary page and of reports. The entry point is `content.py`."""
