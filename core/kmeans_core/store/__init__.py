"""Saves projects and models, exports results, and applies models to new files or in SQL."""
