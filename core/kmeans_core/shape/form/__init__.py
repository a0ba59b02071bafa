"""Guesses how to sum up transactions per customer, for the dialog "One row per customer"."""
