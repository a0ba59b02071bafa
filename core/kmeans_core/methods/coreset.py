"""A small weighted sample that stands for a large table."""

import numpy as np

from kmeans_core.arrays import Floats, Ints


def coreset(points: Floats, size: int, seed: int) -> tuple[Ints, Floats]:
    """At most `size` row numbers, rising, and how many rows of the table each stands for."""
    if len(points) <= size:
        return np.arange(len(points)), np.ones(len(points))
    spread = sum((column - column.mean()) ** 2 for column in points.T) + np.zeros(len(points))
    chance = spread + (spread.mean() or 1.0)
    chance /= chance.sum()
    drawn = np.random.default_rng(seed).choice(len(points), size, p=chance)
    rows, times = np.unique(drawn, return_counts=True)
    return rows, times / (size * chance[rows])
