"""What an expert would do with each column, and why."""
