"""How surely, and by how much, the clusters differ in a column."""
