"""Ward's hierarchical clustering."""
