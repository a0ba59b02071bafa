"""Whether the same clusters come back when the rows are drawn again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.kmeans.fit import NearestCenter, quick_fit
from kmeans_core.methods.labeller import Labeller
from kmeans_core.numerics.distances import distinct_rows
from kmeans_core.numerics.pca import main_axes, main_directions
from kmeans_core.numerics.sampling import sample_by_cluster

Refit = Callable[[Floats, int, int], Labeller]  # from points, k and a seed

SAMPLE = 3_000
_DRAWS, _DRAWS_BY_K = 12, 6
_KEPT_BY_A_BOOTSTRAP = 0.632


@dataclass(frozen=True)
class Stability:
    """A cluster's overlap (Jaccard) with its best match after a redraw: 1 if it always returns."""

    overall: float  # each cluster counts by its size
    per_cluster: tuple[float, ...]


@one_blas_thread()
def stability(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT, refit: Refit | None = None
) -> Stability:
    """`refit` is for methods other than k-means."""
    progress.report("Checking the stability")
    k, rng = int(labels.max()) + 1, np.random.default_rng(seed)
    if k == 1:
        return Stability(1.0, (1.0,))
    scored, weights = sample_by_cluster(labels, SAMPLE, seed)
    sample = points[scored]
    if refit is None:
        rows, pool_weights = coreset(points, 4 * SAMPLE, seed)
        axes = main_axes(sample, progress)
        sample = sample @ axes
        redraw = _kmeans_redraw(points[rows] @ axes, pool_weights, k, rng, progress)
    else:
        redraw = _other_redraw(points, k, rng, refit)
    again = [redraw().assign(sample, progress).labels for _ in range(_DRAWS)]
    return _agreement(labels[scored], again, weights)


@one_blas_thread()
def stability_by_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> dict[int, float]:
    """The overall stability of k-means from k = 2 up."""
    rows, weights = coreset(points, SAMPLE, seed)
    sample, found = main_directions(points[rows], progress), {}
    for k in range(2, min(k_max, len(distinct_rows(sample))) + 1):
        progress.report("Checking the stability", k / k_max)
        labels = quick_fit(sample, k, seed, weights=weights, progress=progress).labels
        redraw = _kmeans_redraw(sample, weights, k, np.random.default_rng(seed), progress)
        again = [redraw().assign(sample).labels for _ in range(_DRAWS_BY_K)]
        found[k] = _agreement(labels, again, weights).overall
    return found


def _kmeans_redraw(
    pool: Floats, weights: Floats, k: int, rng: np.random.Generator, progress: Progress
) -> Callable[[], Labeller]:
    def redraw() -> Labeller:
        drawn = rng.integers(len(pool), size=min(len(pool), SAMPLE))
        rows, times = np.unique(drawn, return_counts=True)
        seed = int(rng.integers(2**31))
        fit = quick_fit(pool[rows], k, seed, weights=weights[rows] * times, progress=progress)
        return NearestCenter(fit.centers)

    return redraw


def _other_redraw(
    points: Floats, k: int, rng: np.random.Generator, refit: Refit
) -> Callable[[], Labeller]:
    """Without repeats, which a mixture or a graph of neighbours would take for tight groups."""
    size = min(SAMPLE, round(_KEPT_BY_A_BOOTSTRAP * len(points)))

    def redraw() -> Labeller:
        seed = int(rng.integers(2**31))
        drawn = points[sample_rows(len(points), size, seed)]
        return refit(drawn, min(k, len(distinct_rows(drawn))), seed)

    return redraw


def _agreement(labels: Ints, again: list[Ints], weights: Floats) -> Stability:
    k = int(max(labels.max(), np.max(again))) + 1
    overlaps = []
    for other in again:
        both = np.bincount(labels.astype(np.intp) * k + other, weights, k * k).reshape(k, k)
        either = both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both
        overlaps.append((both / np.where(either > 0, either, 1)).max(axis=1))
    per_cluster = np.mean(overlaps, axis=0)
    overall = float(np.average(per_cluster[labels], weights=weights))
    return Stability(overall, tuple(per_cluster.tolist()))
