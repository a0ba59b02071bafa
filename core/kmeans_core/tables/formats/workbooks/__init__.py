"""Reads Excel and OpenDocument workbooks, and writes xlsx."""
