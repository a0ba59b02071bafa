"""Parses cells into numbers, dates and category levels."""
