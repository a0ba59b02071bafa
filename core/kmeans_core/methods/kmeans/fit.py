"""The two simple entry points to k-means: `kmeans` for Python users, and `quick_fit`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, FitSnapshot, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.engine import MAX_K, KMeansEngine, checked_distinct
from kmeans_core.methods.kmeans.lloyd import EXACT_UP_TO, MAX_ITERATIONS, LiftedPoints, Lloyd
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.kmeans.search.genetic import Effort, search
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.labeller import Fit

__all__ = ["MAX_K", "Clustering", "KMeansEngine", "NearestCenter", "kmeans", "quick_fit"]


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of k-means.

    Every row is labelled by its nearest centre, and no cluster is empty.
    """

    centers: Floats  # the clusters' centres; shape (k, d)
    labels: Ints  # each row's cluster, counted from 0
    cost: float  # the sum of squared distances from the rows to their centres


def kmeans(
    array: ArrayLike,
    k: int,
    seed: int = 0,
    *,
    init: ArrayLike | None = None,
    max_iter: int | None = None,
    progress: Progress = SILENT,
) -> Clustering:
    """Cluster the rows of an array of shape (rows, columns), as they stand: nothing is scaled.

    By default this searches for the best clustering. With `init`, centres of shape (k, columns),
    it runs plain Lloyd iterations from them instead, until no label changes or `max_iter` is met.
    Unlike `cluster`, it takes the rows in the order given, so a shuffle acts like another seed.
    """
    points, k, seed = _table(array, "The array"), _count(k, "k"), _count(seed, "seed")
    if init is None:
        if max_iter is not None:
            raise UserError("max_iter counts iterations from given centres. Pass init as well.")
        return _clustering(KMeansEngine(points, seed, progress, sort=False).fit(k, progress))

    limit = MAX_ITERATIONS if max_iter is None else _count(max_iter, "max_iter")
    centers, shape = _table(init, "init").copy(), (k, points.shape[1])
    if centers.shape != shape:
        raise UserError(f"init has the shape {centers.shape}. Give one centre a cluster: {shape}.")
    # Check that the centres are finite and not too large. The object itself is not needed.
    LiftedPoints(centers, progress)
    rows = LiftedPoints(points, progress)
    checked_distinct(rows, k, progress)
    run = Lloyd(rows, centers, progress, rough=len(rows) > EXACT_UP_TO)
    while not run.settled and run.iteration < limit:
        run.step()
        progress.show(FitSnapshot(run.iteration, run.cost, run.labels.copy))
    return _clustering(run.fit())


def quick_fit(
    points: Floats, k: int, seed: int, *, weights: Floats | None = None, progress: Progress = SILENT
) -> Clustering:
    """Return a good clustering of a few thousand rows in milliseconds, by a short search.

    It is for statistics that refit many times. With fewer than `k` distinct rows, each of them gets
    a cluster.
    """
    weights = np.ones(len(points)) if weights is None else weights
    rows, rng = LiftedPoints(points, progress), np.random.default_rng(seed)
    best = rows.distinct(k, progress)
    with one_blas_thread():
        if len(best) > k:
            effort = Effort(at_once=4, patience=k, most=3 * k)
            *_, (kept, _) = search(
                SearchSample.whole(rows, weights, progress), k, effort, rng, progress
            )
            best = kept[0]
        fit = Lloyd(rows, best, progress).fit()
        return _clustering(fit, weights)


def _clustering(fit: Fit, weights: Floats | None = None) -> Clustering:
    squares = fit.assignment.squared_distances
    cost = squares.sum() if weights is None else squares @ weights
    return Clustering(fit.labeller.centers, fit.assignment.labels, float(cost))


def _table(array: ArrayLike, name: str) -> Floats:
    """Return `array` as a float64 matrix, or raise a `UserError` that calls it `name`."""
    try:
        if np.iscomplexobj(array) or np.ma.is_masked(array):
            raise TypeError  # refuse arrays whose imaginary parts or mask would be lost
        table = np.asarray(array, np.float64)
    except (TypeError, ValueError):
        raise UserError(f"{name} must hold a real number in every cell.") from None
    if table.ndim != 2 or not table.size:
        raise UserError(
            f"{name} has the shape {table.shape}. Give it two axes, rows and columns, "
            "with at least one of each."
        )
    return table


def _count(value: int, name: str) -> int:
    """Return `value` if it is a whole number from 0 up, or raise a `UserError` about `name`."""
    if not isinstance(value, int | np.integer) or value < 0:
        raise UserError(f"{name} is {value!r}. Give a whole number that is not negative.")
    return int(value)
