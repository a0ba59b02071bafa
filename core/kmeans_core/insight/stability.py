"""Measures stability: whether the same clusters are found again in resampled rows.

This is the cluster-wise bootstrap of Hennig (2007), "Cluster-wise assessment of cluster stability".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.kmeans.fit import NearestCenter, quick_fit
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.descend import run_lloyd
from kmeans_core.methods.kmeans.search.genetic import Effort, search
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus
from kmeans_core.methods.labeller import Assigner
from kmeans_core.numerics.blocks import blocks
from kmeans_core.numerics.contingency import cross_table, jaccard
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.pca import main_axes
from kmeans_core.numerics.sampling import sample_by_cluster

# A function that clusters again, given the points, k and a seed.
Refit = Callable[[Floats, int, int], Assigner]

# The rows on which overlaps are counted. A table up to this size gets a full search on each
# resample.
STABILITY_ROWS = 3_000
# A resample has as many rows as the table, since a smaller one would understate the stability. A
# table with more rows than this is first replaced by a weighted sample (a coreset).
MOST_DRAWN = 30_000
DRAWS, _DRAWS_BY_K = 12, 6
STEADY = 0.75  # a cluster is stable from this mean Jaccard overlap (Hennig 2008)
# Half of the rows, drawn without replacement, vary as much as a bootstrap sample does (Friedman and
# Hall 2007, "On bagging and nonlinear estimation"). A larger share would overstate the stability.
_SUBSAMPLE_SHARE = 0.5
# The k-means++ starts added for each resample, since the search's own starts end up alike. This and
# the next two constants were tuned to match full refits in the time of one quick search.
_FRESH_STARTS = 8
_STARTS_A_DRAW = 3
_SETTLED = 0.1  # stop Lloyd's iterations when one gains less than this many rows' cost


@dataclass(frozen=True)
class Stability:
    """Holds each cluster's mean Jaccard overlap with its best match in resampled fits, 0 to 1."""

    overall: float  # the mean stability of the clusters, weighted by their sizes
    per_cluster: tuple[float, ...]


@one_blas_thread()
def stability(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT,
    refit: Refit | None = None, draws: int = DRAWS,
) -> Stability:  # fmt: skip
    """Return how well each cluster is found again when resamples of the rows are clustered.

    `refit` repeats the whole fit on a resample. Without it, the fit is k-means in the plain
    distance.
    """
    progress.report("Checking the stability")
    k = int(labels.max()) + 1
    if k == 1:
        return Stability(1.0, (1.0,))
    scored, weights = sample_by_cluster(labels, STABILITY_ROWS, seed)
    sample = points[scored]
    if refit is None:
        bootstrap = _Bootstrap(points, seed, progress)
        sample = bootstrap.projected(sample)
        own = cluster_centers(sample, labels[scored])
        refits = bootstrap.refits(bootstrap.optima(k, own))
    else:
        refits = _subsample_refits(points, k, seed, refit)
    again = [found.assign(sample, progress).labels for found in islice(refits, draws)]
    return _agreement(labels[scored], again, weights)


@one_blas_thread()
def kmeans_stability_by_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> dict[int, float]:
    """Return the overall stability of k-means for each k from 2 to `k_max`."""
    bootstrap, found = _Bootstrap(points, seed, progress), {}
    rows, weights = coreset(points, STABILITY_ROWS, seed)
    sample = bootstrap.projected(points[rows])
    for k in range(2, min(k_max, len(distinct_rows(sample))) + 1):
        progress.report("Checking the stability", k / k_max)
        optima = bootstrap.optima(k)
        fits = [NearestCenter(optima[0]), *islice(bootstrap.refits(optima), _DRAWS_BY_K)]
        labels, *again = (fit.assign(sample).labels for fit in fits)
        found[k] = _agreement(labels, again, weights).overall
    return found


class _Bootstrap:
    """Fits k-means to bootstrap samples of a table's rows.

    A full search on each sample of a large table would take seconds. Such samples differ little, so
    each fit starts from the table's own best local optima instead.
    """

    def __init__(self, points: Floats, seed: int, progress: Progress) -> None:
        rows, self._weights = coreset(points, MOST_DRAWN, seed)
        self._axes = main_axes(points[rows[sample_rows(len(rows), STABILITY_ROWS, seed)]], progress)
        # Work through the rows in blocks, to save memory.
        parts = blocks(len(rows), points.shape[1], progress)
        self._points = np.vstack([self.projected(points[rows[part]]) for part in parts])
        self._pool = SearchSample.whole(
            LiftedPoints(self._points, progress), self._weights, progress
        )
        self._seed, self._progress = seed, progress

    def projected(self, points: Floats) -> Floats:
        return points @ self._axes

    def optima(self, k: int, known: Floats | None = None) -> Floats:
        """Return the centres of several local optima, best first, with shape (optima, k, d)."""
        pool, progress = self._pool, self._progress
        if len(pool) <= STABILITY_ROWS or len(pool.table.distinct(k, progress)) <= k:
            once = np.ones(len(pool), int)
            return (self._searched(once, k, self._seed).centers if known is None else known)[None]
        rows, weights = coreset(self._points, STABILITY_ROWS, self._seed)
        few = SearchSample.of(pool.table, rows, weights * self._weights[rows], progress)
        rng = np.random.default_rng(self._seed)
        *_, (starts, _) = search(few, k, Effort(at_once=4, patience=k, most=3 * k), rng, progress)
        few, fresh = kmeans_plus_plus(few, _FRESH_STARTS, k, rng, progress)
        starts = np.concatenate([starts, run_lloyd(few, fresh, 1e-3, progress)[0] + few.origin])
        starts = starts if known is None else np.concatenate([[known], starts])
        centers, costs = run_lloyd(pool, starts - pool.origin, _SETTLED / len(pool), progress)
        return centers[costs.argsort()] + pool.origin

    def refits(self, optima: Floats) -> Iterator[Assigner]:
        """Yield fits without end, each to a new bootstrap sample."""
        pool, rng, k = self._pool, np.random.default_rng(self._seed), optima.shape[1]
        starts = (optima - pool.origin).astype(pool.lifted.dtype)
        costs = np.array([pool.squares(start[None])[0].min(axis=0) for start in starts])
        while True:
            times = np.bincount(rng.integers(len(pool), size=len(pool)), minlength=len(pool))
            if len(pool) <= STABILITY_ROWS:
                yield self._searched(times, k, int(rng.integers(2**31)))
                continue
            weights, drawn = self._weights * times, np.flatnonzero(times)
            draw = SearchSample.of(pool.table, drawn, weights[drawn], self._progress)
            nearest = starts[np.argsort(costs @ weights)[:_STARTS_A_DRAW]]
            centers, ends = run_lloyd(draw, nearest, _SETTLED / len(pool), self._progress)
            yield NearestCenter(centers[ends.argmin()] + pool.origin)

    def _searched(self, times: Ints, k: int, seed: int) -> NearestCenter:
        drawn = times > 0
        weights = (self._weights * times)[drawn]
        fit = quick_fit(self._points[drawn], k, seed, weights=weights, progress=self._progress)
        return NearestCenter(fit.centers)


def _subsample_refits(points: Floats, k: int, seed: int, refit: Refit) -> Iterator[Assigner]:
    """Yield fits to subsamples drawn without replacement.

    A mixture or a graph of neighbours would mistake repeated rows for tight groups.
    """
    rng = np.random.default_rng(seed)
    size = min(STABILITY_ROWS, round(_SUBSAMPLE_SHARE * len(points)))
    while True:
        own_seed = int(rng.integers(2**31))
        drawn = points[sample_rows(len(points), size, own_seed)]
        yield refit(drawn, min(k, len(distinct_rows(drawn))), own_seed)


def _agreement(labels: Ints, again: list[Ints], weights: Floats) -> Stability:
    k = int(max(labels.max(), np.max(again))) + 1
    overlaps = [jaccard(cross_table(labels, k, other, k, weights)).max(axis=1) for other in again]
    per_cluster = np.mean(overlaps, axis=0)
    overall = float(np.average(per_cluster[labels], weights=weights))
    return Stability(overall, tuple(per_cluster.tolist()))
