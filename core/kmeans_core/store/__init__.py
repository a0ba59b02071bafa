"""Keeping the work and using it again: projects, models, new files and SQL."""
