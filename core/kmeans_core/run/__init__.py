"""Runs a recipe on a table, and answers questions about the result."""
