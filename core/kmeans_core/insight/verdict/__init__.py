"""Whether the groups are real, and whether another method would suit them better."""
