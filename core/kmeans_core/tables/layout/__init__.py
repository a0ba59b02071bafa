"""Finds the table among a sheet's titles, totals and notes."""
