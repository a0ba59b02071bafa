"""The open work, and the jobs and messages about it."""
