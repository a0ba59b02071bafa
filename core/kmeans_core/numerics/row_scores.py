"""Each row's silhouette and its second-nearest cluster, for a table of any size."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.blocks import (
    approximate_median,
    block_of,
    lift_centers,
    lift_rows,
    map_blocks,
)

# The most pairwise distances to compute for silhouettes. They take about a second, and cover all
# pairs of 20,000 rows.
_MOST_PAIRS = 400_000_000
# The fewest rows sampled from each cluster.
_FEWEST_REFERENCES = 48


@dataclass(frozen=True, eq=False)
class RowScores:
    # Each row's silhouette (Rousseeuw 1987), which is 0 for a row alone in its cluster.
    separation: Floats
    # For each row, the other cluster that is nearest on average, or -1 if there is none.
    second: Ints


def row_scores(
    points: Floats,
    labels: Ints,
    weights: Floats | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> RowScores:
    """Return each row's silhouette and second-nearest cluster.

    In a large table, the mean distance to a cluster is estimated from a sample of its rows.
    """
    n, width = points.shape
    counts, masses = np.bincount(labels), np.bincount(labels, weights)
    clusters = np.flatnonzero(masses)
    if len(clusters) < 2:
        return RowScores(np.zeros(n), np.full(n, -1, np.int32))
    quota = max(_FEWEST_REFERENCES, _MOST_PAIRS // (n * len(clusters) * max(1, width // 64)))
    quota = n if n * n <= _MOST_PAIRS else quota
    found = [_references(points, labels == c, weights, quota, seed, progress) for c in clusters]
    origin = approximate_median(points)
    dtype = np.float64 if quota == n else np.float32
    lifted = lift_centers(np.vstack([rows for rows, _ in found]) - origin, dtype)
    shares = np.zeros((len(clusters), len(lifted)), dtype)
    owners = np.repeat(np.arange(len(clusters)), [len(rows) for rows, _ in found])
    shares[owners, np.arange(len(lifted))] = np.concatenate([share for _, share in found])
    lines = np.zeros(len(masses), np.intp)
    lines[clusters] = np.arange(len(clusters))
    separation, second = np.zeros(n), np.empty(n, np.int32)

    def score(rows: slice) -> None:
        squares = lifted @ lift_rows(block_of(points, rows), origin, dtype)
        means = shares @ np.sqrt(np.abs(squares, out=squares), out=squares)
        own = labels[rows]
        cells = lines[own], np.arange(len(own))
        # A row's distance to itself does not count towards its own cluster's mean.
        inside = means[cells] / (1 - (1 if weights is None else weights[rows]) / masses[own])
        means[cells] = np.inf
        outside, second[rows] = means.min(axis=0), clusters[means.argmin(axis=0)]
        widths = (outside - inside) / np.maximum(inside, outside)
        separation[rows] = np.where((counts[own] > 1) & np.isfinite(widths), widths, 0)

    map_blocks(score, n, 2 * len(lifted), progress, 32)
    return RowScores(separation, second)


def _references(
    points: Floats, inside: np.ndarray, weights: Floats | None, quota: int, seed: int,
    progress: Progress,
) -> tuple[Floats, Floats]:  # fmt: skip
    """Return about `quota` rows that represent one cluster, and their weights, which add up to 1.

    A sample is shifted and stretched to the cluster's own mean and spread in each column (moment
    matching), which removes most of its error from the mean distances.
    """
    progress.check()
    members = np.flatnonzero(inside if weights is None else inside & (weights > 0))

    def drawn(limit: int) -> tuple[Floats, Floats]:
        rows = members[sample_rows(len(members), limit, seed)]
        own = np.ones(len(rows)) if weights is None else weights[rows]
        return points[rows], own / own.sum()

    few, shares = drawn(quota)
    if len(few) == len(members):
        return few, shares
    many, many_shares = drawn(max(20 * quota, 5_000))
    center, offsets = many_shares @ many, few - shares @ few
    spread, own_spread = many_shares @ (many - center) ** 2, shares @ offsets**2
    # Stretch the sample to the cluster's variance, except in a column that hardly varies in the
    # sample, such as one with a rare value.
    stretch = np.divide(spread, own_spread, out=np.ones(len(center)), where=own_spread > spread / 4)
    return center + offsets * np.sqrt(stretch), shares
