"""Reads files into tables, finds their headers, parses their values, and writes tables."""
