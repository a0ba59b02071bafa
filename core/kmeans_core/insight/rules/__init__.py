"""Plain rules that describe each cluster."""
