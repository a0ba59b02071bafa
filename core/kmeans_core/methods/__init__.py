"""The clustering methods. They get arrays of prepared points, and never a table."""
