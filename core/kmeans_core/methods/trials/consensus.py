"""How typical each clustering is of several others of the same rows."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints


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
    by_chance = np.outer(own, own)
    most = (own + own[:, None]) / 2
    agreement: Floats = (together - by_chance) / np.maximum(most - by_chance, 1e-9)
    return agreement.mean(axis=1)
