"""Saves figures as files, with a size, title and legend that a dialog asks for."""
