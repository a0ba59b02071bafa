"""How typical each clustering is of several others of the same rows."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.contingency import adjusted_rand


def mean_agreement(runs: Ints, weights: Floats) -> Floats:
    """For each run of labels, its mean adjusted Rand index with all runs (Hubert and Arabie 1985).

    A real border is drawn at many k and from many starts, while a cut through a group moves.
    Pairs of rows are drawn with replacement, so that rows can have weights.
    """
    counts = runs.max(axis=1) + 1
    firsts = np.cumsum(counts) - counts
    indicators = np.zeros((runs.shape[1], counts.sum()), np.float32)
    np.put_along_axis(indicators, runs.T + firsts, np.sqrt(weights / weights.sum())[:, None], 1)
    shared = (indicators.T @ indicators).astype(float)  # the share of the rows in both clusters
    together = np.add.reduceat(np.add.reduceat(shared**2, firsts, 0), firsts, 1)
    own = together.diagonal()
    agreement: Floats = adjusted_rand(together, own, own[:, None]).mean(axis=1)
    return agreement
