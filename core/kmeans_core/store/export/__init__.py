"""Exports a result as labelled rows. The entry point is `write.py`."""
