"""Each cluster in the table's own units, and its name."""
