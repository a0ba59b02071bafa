"""Decides what reports, model files and queries may show about the people in a table."""
