"""Lloyd's iterations from several starts at once, in the plain or the adapted distance.

A *run* is one clustering, given as a label for each row. The points' weighted mean must be zero.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import one_hot

_MOST_ITERATIONS = 20
_TOLERANCE = 0.001  # the iterations end when no run moves more than this share of the rows


def iterate_lloyd(
    points: Floats, weights: Floats, starts: Ints, progress: Progress, *, adapt: bool = False
) -> Ints:
    """Return the labels at which the runs end. They and `starts` have the shape (runs, rows).

    With `adapt`, each run measures by the covariance inside its own clusters (Friedman and Rubin
    1967). The points must then be whitened.
    """
    k, labels = int(starts.max()) + 1, starts.astype(np.int8)
    with_ones = np.vstack([points.T, np.ones(len(points))])
    weighted, numbers = _weighted(points, weights), np.arange(k, dtype=np.int8)[:, None]
    for _ in range(_MOST_ITERATIONS):
        progress.check()
        centers, shares = _centers(one_hot(labels, k) @ weighted)
        slopes = np.linalg.solve(_within(centers, shares), centers) if adapt else centers
        # The nearest centre has the highest linear discriminant. An empty cluster stays empty.
        intercepts = np.where(shares > 0, -(slopes * centers).sum(axis=2) / 2, -1e300)
        discriminants = np.concatenate([slopes, intercepts[..., None]], axis=2) @ with_ones
        is_nearest = discriminants == discriminants.max(axis=1, keepdims=True)
        # Finding the nearest centre this way is faster than `argmax`.
        before, labels = labels, (is_nearest * numbers).max(axis=1)
        if np.count_nonzero(labels != before, axis=1).max() <= _TOLERANCE * len(points):
            break
    return labels.astype(np.intp)


def log_volume_ratio(white: Floats, weights: Floats, labels: Ints) -> float:
    """Return the log of the volume that all rows fill, over the volume that a cluster fills.

    A volume is the root of a covariance's determinant, so this is -log(Wilks's lambda) / 2.
    """
    sums = one_hot(labels[None], labels.max() + 1) @ _weighted(white, weights)
    return -float(np.linalg.slogdet(_within(*_centers(sums)))[1][0]) / 2


def _weighted(points: Floats, weights: Floats) -> Floats:
    """Return each row, with a 1 appended, times its share of the weight."""
    return np.column_stack([points, np.ones(len(points))]) * (weights / weights.sum())[:, None]


def _centers(sums: Floats) -> tuple[Floats, Floats]:
    """Return the centres (runs, k, d) and the clusters' shares, from sums of `_weighted` rows."""
    shares = sums[..., -1]
    return sums[..., :-1] / np.where(shares > 0, shares, 1)[..., None], shares


def _within(centers: Floats, shares: Floats) -> Floats:
    """Return a k x k matrix for each run that stands in for the d x d covariance in its clusters.

    Whitened rows have the covariance I - C'SC there. By Woodbury's identity, I - CC'S has the same
    determinant, and solving with it takes the centres C to where that covariance's inverse would.
    """
    return np.eye(shares.shape[1]) - centers @ centers.transpose(0, 2, 1) * shares[:, None]
