"""Writes steps from what a user clicks, and supports the dialogs that edit steps."""
