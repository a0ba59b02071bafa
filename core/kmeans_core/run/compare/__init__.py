"""Sets a run beside pinned runs, a column, and other preparations of its table."""
