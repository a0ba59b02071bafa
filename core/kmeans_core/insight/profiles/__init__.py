"""Describes each cluster in the table's own units, and names it."""
