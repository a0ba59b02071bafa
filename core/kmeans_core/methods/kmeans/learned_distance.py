"""A distance learned from the clusters: k-means in turn with the spread inside its clusters."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.numerics.covariance import (
    covariance,
    least_kurtosis_projection,
    whitening,
    z_scores,
)
from kmeans_core.numerics.distances import cluster_centers, distances
from kmeans_core.numerics.pca import main_directions
from kmeans_core.numerics.smoothing import jitter

SAMPLE = 4_000
_MOST_AXES = 50
_ROWS_AN_AXIS = 5  # with fewer, some direction parts any clusters perfectly by chance
_STARTS, _MOST_TURNS = 4, 30
_SETTLED = 1e-4  # the fall in log volume at which the turns end
_LEAST_VARIANCE = 1e-4  # inside the clusters, as a share of the table's


@dataclass(frozen=True, eq=False)
class Learned:
    matrix: Floats  # (d, d')
    labels: Ints
    log_volume: float  # of the spread inside the clusters; no choice of units changes its ranking


def learn_metric(
    points: Floats, k: int, seed: int, start_matrix: Floats, progress: Progress = SILENT
) -> Floats:
    """Shape (d, d'): `points @ matrix` has round clusters. `start_matrix` decorrelates."""
    progress.report("Learning the distance")
    sample = points[sample_rows(len(points), SAMPLE, seed)]
    return learn(sample, k, seed, start_matrix, _STARTS, progress).matrix


@one_blas_thread()
def learn(
    sample: Floats, k: int, seed: int, start_matrix: Floats, starts: int, progress: Progress
) -> Learned:
    """The tightest outcome of `starts` plain starts, as many decorrelated ones, and one more."""
    axes = start_matrix[:, : max(2, min(_MOST_AXES, len(sample) // _ROWS_AN_AXIS))]
    white = (sample - sample.mean(axis=0)) @ axes
    # The spread that rounding hides. Without it, a split of any yes/no column would look perfect.
    smooth = jitter(sample, seed, progress)
    hidden = (smooth - sample).std(axis=0)[:, None] * axes
    floor = hidden.T @ hidden + _LEAST_VARIANCE * np.eye(axes.shape[1])
    decorrelated = smooth @ axes @ whitening(covariance(smooth @ axes))
    spaces = [main_directions(z_scores(smooth), progress), decorrelated] * starts
    found = [
        _alternate(white, quick_fit(space, k, seed + turn).labels, floor, progress)
        for turn, space in enumerate([*spaces, least_kurtosis_projection(decorrelated)])
    ]
    best = min(found, key=lambda learned: learned.log_volume)
    return Learned(axes @ best.matrix, best.labels, best.log_volume)


def _alternate(white: Floats, labels: Ints, floor: Floats, progress: Progress) -> Learned:
    best = Learned(np.eye(white.shape[1]), labels, np.inf)
    for _ in range(_MOST_TURNS):
        centers = cluster_centers(white, labels, progress)
        inside = white - centers[labels]
        variances, directions = np.linalg.eigh(inside.T @ inside / len(white) + floor)
        latest = Learned(directions / np.sqrt(variances), labels, float(np.log(variances).sum()))
        if latest.log_volume > best.log_volume - _SETTLED:
            break
        best, labels = latest, _moved(white @ latest.matrix, centers @ latest.matrix, labels)
    return best


def _moved(points: Floats, centers: Floats, labels: Ints) -> Ints:
    """Each row's cluster if it alone could move, to where the clusters' volume shrinks most.

    The nearest centre would not do: a row has bent its centre and the distance towards itself,
    which in a small table holds it in the wrong cluster.
    """
    n, sizes = len(points), np.bincount(labels)
    rows, squares = np.arange(n), distances(points, centers) ** 2 / n
    own = squares[rows, labels][:, None]
    products = (own + squares - distances(centers, centers)[labels] ** 2 / n) / 2
    leaving, joining = (sizes / np.maximum(sizes - 1, 1))[labels][:, None], sizes / (sizes + 1)
    # The determinant of the scatter after taking one row out and putting it in, over that before.
    change = (1 - leaving * own) * (1 + joining * squares) + leaving * joining * products**2
    change[rows, labels] = 1
    return change.argmin(axis=1)


def column_importance(
    points: Floats, matrix: Floats | None, labels: Ints, progress: Progress = SILENT
) -> Floats:
    """Each column's share in the squared distances between the centres of `points @ matrix`."""
    sizes, centers = np.bincount(labels), cluster_centers(points, labels, progress)
    shifts = centers - sizes @ centers / len(labels)
    if matrix is not None:
        # Of all the turns of the measured space, take the one whose axes lie nearest the columns.
        deviations = points[sample_rows(len(points), SAMPLE)].std(axis=0)
        left, _, right = np.linalg.svd(deviations[:, None] * matrix, full_matrices=False)
        shifts = shifts @ matrix @ right.T @ left.T
    parts = sizes @ shifts**2
    if len(sizes) == 1 or parts.sum() == 0:
        return np.full(len(parts), 1 / len(parts))
    return parts / parts.sum()
