"""Reads and writes each file format."""
