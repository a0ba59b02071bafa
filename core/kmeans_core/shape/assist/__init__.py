"""Writes steps for a user who points and clicks, and says in words what they do."""
