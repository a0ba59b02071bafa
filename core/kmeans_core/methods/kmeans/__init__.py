"""K-means: the engine, its choice of k, and the learned distance."""
