"""Other ways to group the same rows: where they come from, and which three are shown."""
