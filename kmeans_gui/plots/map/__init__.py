"""The map: every row as a point, with the centres over them. Start at `scatter`."""
