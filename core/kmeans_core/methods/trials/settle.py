"""Lloyd's iterations for many starts at once, which may differ in their number of clusters."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import one_hot

_MOST_ITERATIONS = 15
_SETTLED = 0.002  # the share of rows that may still move


def settled(
    points: Floats, weights: Floats, starts: Ints, progress: Progress, *, adapt: bool = False
) -> Ints:
    """Labels of shape (runs, rows), from `starts` of that shape. The points' mean must be zero.

    With `adapt`, each run measures by the covariance inside its own clusters (Friedman and Rubin
    1967). The points must then be whitened.
    """
    labels, going = starts.copy(), np.arange(len(starts))
    lifted, weighted = np.column_stack([points, np.ones(len(points))]), _weighted(points, weights)
    for _ in range(_MOST_ITERATIONS):
        progress.check()
        before = labels[going]
        centers, shares = _centers(weighted, before)
        normals = np.linalg.solve(_inside(centers, shares), centers) if adapt else centers
        offsets = np.where(shares > 0, (normals * centers).sum(axis=2) / 2, 1e300)
        planes = np.concatenate([normals, -offsets[..., None]], axis=2)
        labels[going] = after = (lifted @ planes.transpose(0, 2, 1)).argmax(axis=2)
        going = going[(after != before).mean(axis=1) > _SETTLED]
        if not len(going):
            break
    return labels


def log_shrinkage(white: Floats, weights: Floats, labels: Ints) -> Floats:
    """For each run, the log of the rows' volume over the volume inside the clusters."""
    return -np.linalg.slogdet(_inside(*_centers(_weighted(white, weights), labels)))[1] / 2


def between(points: Floats, weights: Floats, labels: Ints) -> Floats:
    """For each run, the variance between its centres. The more there is, the lower the cost."""
    centers, shares = _centers(_weighted(points, weights), labels)
    return np.einsum("rkd,rkd,rk->r", centers, centers, shares)


def _weighted(points: Floats, weights: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))]) * (weights / weights.sum())[:, None]


def _centers(weighted: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The centres, shape (runs, k, d), and the clusters' shares. An empty one lies at zero."""
    sums = one_hot(labels, labels.max() + 1) @ weighted
    shares = sums[..., -1]
    return sums[..., :-1] / np.where(shares > 0, shares, 1)[..., None], shares


def _inside(centers: Floats, shares: Floats) -> Floats:
    """Shape (runs, k, k): stands in for the d x d covariance inside the clusters.

    Whitened rows have the covariance I - C'SC there. By Woodbury's identity, I - CC'S has the same
    determinant, and solving with it takes the centres C to where that covariance's inverse would.
    """
    return np.eye(shares.shape[1]) - centers @ centers.transpose(0, 2, 1) * shares[:, None]
