"""The rows of a table as the file has them, with their clusters. Start at `view`."""
