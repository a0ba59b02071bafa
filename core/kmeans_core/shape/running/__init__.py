"""Runs compiled steps on a table's rows. Start at `runner`."""
