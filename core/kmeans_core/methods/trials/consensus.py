"""Measures how far several clusterings of the same rows agree with each other."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.contingency import adjusted_rand


def agreement_matrix(clusterings: Sequence[Ints], weights: Floats) -> Floats:
    """Return the adjusted Rand index between each pair of clusterings, which are rows' labels.

    Pairs of rows are drawn with replacement, so that rows can have weights.
    """
    runs = np.array(clusterings)
    counts = runs.max(axis=1) + 1
    firsts = np.cumsum(counts) - counts
    indicators = np.zeros((runs.shape[1], counts.sum()), np.float32)
    np.put_along_axis(indicators, runs.T + firsts, np.sqrt(weights / weights.sum())[:, None], 1)
    # The share of the rows that each pair of clusters has in common.
    shared = (indicators.T @ indicators).astype(float)
    together = np.add.reduceat(np.add.reduceat(shared**2, firsts, 0), firsts, 1)
    own = together.diagonal()
    return adjusted_rand(together, own, own[:, None])
