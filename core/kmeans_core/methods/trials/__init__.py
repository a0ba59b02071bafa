"""Quick trial clusterings of a sample at each k, from which Auto chooses."""
