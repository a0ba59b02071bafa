"""Holds every word list that is matched against a table's names and cells.

Both sides of a match go through `folding.fold`, so a list spells each word once.
"""
