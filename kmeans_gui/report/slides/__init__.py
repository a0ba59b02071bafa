"""Writes the report as PowerPoint slides, whose text, tables and charts can all be edited."""
