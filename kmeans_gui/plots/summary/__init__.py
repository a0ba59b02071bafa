"""The charts of the Summary page."""
