"""Reads and writes CSV and other delimited text."""
