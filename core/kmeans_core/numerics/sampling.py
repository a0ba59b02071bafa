"""Seeded samples that keep the statistics' time and memory bounded."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.contingency import cluster_sizes


def sample_by_cluster(labels: Ints, limit: int, seed: int) -> tuple[Ints, Floats]:
    """Return about `limit` row indices, stratified by cluster, and how many rows each stands for.

    Half of the sample is shared out by the clusters' sizes and half evenly, so that small clusters
    are well covered. Rows labelled -1 are never taken.
    """
    sizes = cluster_sizes(labels)
    total = int(sizes.sum())
    wanted = np.maximum(limit * (sizes / total + 1 / len(sizes)) / 2, 2).astype(int)
    quotas = sizes if total <= limit else np.minimum(sizes, wanted)
    rng = np.random.default_rng(seed)
    picks = [
        np.flatnonzero(labels == cluster)[rng.choice(size, quota, replace=False)]
        for cluster, (size, quota) in enumerate(zip(sizes, quotas, strict=True))
    ]
    rows = np.sort(np.concatenate(picks))
    return rows, (sizes / np.maximum(quotas, 1))[labels[rows]]
