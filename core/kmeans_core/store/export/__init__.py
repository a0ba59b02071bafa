"""A result as a table for someone else. Start at `write`."""
