"""Decides what each column means, and whether and how it is clustered on by default."""
