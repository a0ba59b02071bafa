"""Replaces values by their ranks on a normal curve, which removes skew and long tails."""

from functools import cache
from statistics import NormalDist

import numpy as np

from kmeans_core.base.arrays import Floats


def normal_scores(values: Floats, weights: Floats | None = None) -> Floats:
    """Return normal scores: for each value, the mean of the standard normal over its ranks.

    Equal values get the same score. The scores' mean is 0, and ties keep their variance below 1.
    """
    levels = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(levels, weights) / (len(values) if weights is None else weights.sum())
    # Between two points, the normal's mean is the fall in its density over the area between them.
    densities = np.interp(np.append(0, np.cumsum(shares)), *_density_by_area())
    scores: Floats = ((densities[:-1] - densities[1:]) / shares)[levels]
    return scores


@cache
def _density_by_area() -> tuple[Floats, Floats]:
    """Return the standard normal's distribution function and its density, on one grid."""
    normal, grid = NormalDist(), np.linspace(-6, 6, 401)
    return np.array([*map(normal.cdf, grid)]), np.array([*map(normal.pdf, grid)])
