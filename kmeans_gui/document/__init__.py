"""Holds the open work, with its background jobs and its messages."""
