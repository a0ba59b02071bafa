"""The charts of a summary."""
