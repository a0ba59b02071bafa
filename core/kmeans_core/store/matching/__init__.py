"""Fits a new file's columns to those of a saved model. Start at `columns`."""
