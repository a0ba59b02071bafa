"""From cells to numbers, dates and levels."""
