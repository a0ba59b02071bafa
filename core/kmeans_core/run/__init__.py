"""Clusters a table with given settings, and answers questions about the result."""
