"""Dialogs, for files and for the unexpected."""
