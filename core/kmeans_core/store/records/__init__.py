"""Converts tables, runs and models to and from what project and model files store."""
