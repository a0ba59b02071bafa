"""Puts the rows of several files or sheets one under another."""
