"""CSV and other separated text."""
