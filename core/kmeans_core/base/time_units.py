"""Converts between dates, which are held in days, and durations, which are held in seconds."""

SECONDS_PER_DAY = 86_400
