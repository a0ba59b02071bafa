"""Holds every word list that is matched against a table's names and cells.

Matching ignores case and accents (see `folding.fold`), so a list spells each word once.
"""
