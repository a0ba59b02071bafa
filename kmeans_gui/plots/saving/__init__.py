"""Figures as files: their size, title and legend, and the dialog that asks for them."""
