"""Computes silhouettes (Rousseeuw 1987).

A row's silhouette, from -1 to 1, says how much nearer it is to its own cluster than to the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.distances import distances_to
from kmeans_core.numerics.sampling import sample_by_cluster

SILHOUETTE_ROWS, _MOST_CELLS = 4_000, 3_000_000


@dataclass(frozen=True)
class Silhouette:
    overall: float
    per_cluster: tuple[float, ...]
    sample_size: int  # the number of rows measured, which is all of them in a small table


def silhouette(points: Floats, labels: Ints, seed: int, progress: Progress = SILENT) -> Silhouette:
    """Return the mean silhouette, overall and by cluster, from a sample of a large table."""
    rows, weights = sample_by_cluster(
        labels, min(SILHOUETTE_ROWS, _MOST_CELLS // points.shape[1]), seed
    )
    own = labels[rows]
    (widths,) = row_silhouettes(points[rows], [own], weights, progress)
    per_cluster = np.bincount(own, widths) / np.maximum(np.bincount(own), 1)
    overall = float(np.average(widths, weights=weights))
    return Silhouette(overall, tuple(per_cluster.tolist()), len(rows))


def row_silhouettes(
    points: Floats, clusterings: Sequence[Ints], weights: Floats, progress: Progress = SILENT
) -> list[Floats]:
    """Return each row's silhouette in each clustering, computing the distances only once."""
    members = [np.eye(labels.max() + 1)[labels] * weights[:, None] for labels in clusterings]
    stacked = np.hstack(members)
    measure, n = distances_to(points), len(points)
    sums = np.vstack(map_blocks(lambda rows: measure(points[rows]) @ stacked, n, n, progress, 32))
    ends = np.cumsum([part.shape[1] for part in members])[:-1]
    parts = zip(np.split(sums, ends, axis=1), clusterings, strict=True)
    return [_widths(part, labels, weights) for part, labels in parts]


def quick_silhouette(points: Floats, labels: Ints, centers: Floats, weights: Floats) -> float:
    """Return an approximate mean silhouette, without comparing all pairs of rows.

    It uses a row's root mean square distance to each cluster, which follows from the centres.
    """
    squares, sizes = distances_to(centers)(points) ** 2, np.bincount(labels, weights)
    spreads = np.bincount(labels, squares[np.arange(len(labels)), labels] * weights) / sizes
    # Leave a row's zero distance to itself out of its mean distance. `_widths` corrects for that as
    # in a plain mean, twice what a root mean square needs, so this factor takes half back.
    others = np.sqrt(np.maximum(1 - weights / sizes[labels], 0))
    sums: Floats = np.sqrt(squares + spreads) * sizes
    sums[np.arange(len(labels)), labels] *= others
    return float(np.average(_widths(sums, labels, weights), weights=weights))


def _widths(sums: Floats, labels: Ints, weights: Floats) -> Floats:
    """Return silhouettes from each row's summed distance to each cluster; 0 for a row alone."""
    rows, sizes = np.arange(len(labels)), np.bincount(labels, weights)
    has_company = np.bincount(labels)[labels] > 1
    inside = sums[rows, labels] / np.where(has_company, sizes[labels] - weights, 1)
    means = np.divide(sums, sizes, out=np.full(sums.shape, np.inf), where=sizes > 0)
    means[rows, labels] = np.inf
    outside = means.min(axis=1)
    larger = np.maximum(inside, outside)
    defined = has_company & (larger > 0) & np.isfinite(larger)
    return np.divide(outside - inside, larger, out=np.zeros(len(rows)), where=defined)
