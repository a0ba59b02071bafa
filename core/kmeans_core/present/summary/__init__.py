"""What the Summary page and the reports say about a result, as plain data. Start at `content`."""
