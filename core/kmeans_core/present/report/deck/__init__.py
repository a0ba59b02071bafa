"""Builds the main slides of a deck, for a reader who decides. The entry is `content.py`."""
