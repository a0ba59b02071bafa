"""The privacy gate: what reports, model files and queries may show of the people in a table."""
