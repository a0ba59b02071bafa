"""Suggests a number of clusters for k-means."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.k_scores import (
    Option,
    Suggestion,
    best_separated,
    elbow,
    has_peak,
    rests_on_steps,
    without_outlier_clusters,
)
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.kmeans.fit import Clustering, quick_fit
from kmeans_core.methods.kmeans.learned_distance import learn
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.pca import main_directions
from kmeans_core.numerics.silhouette import row_silhouettes

SAMPLE = 2_000
_HANDFUL = 5
_MANY, _CLOSE, _RIVALS = 10, 0.02, 5
_FINAL_SAMPLE, _FINAL_STARTS = 5_000, 4


_ONE = Suggestion(1, "There are too few different rows to split.", {}, 0)


@one_blas_thread()
def suggest_k(points: Floats, k_max: int, seed: int, progress: Progress = SILENT) -> Suggestion:
    """The k with a distinct peak in the silhouette, or else the elbow of the cost."""
    progress.report("Choosing the number of clusters")
    options = _options(points, range(2, k_max + 1), SAMPLE, 1, seed, progress)
    if not options:
        return _ONE
    usable = without_outlier_clusters(options)
    k, reason = best_separated(usable)
    # A handful of kinds of row are worth a cluster each; a cluster for every shoe size is not.
    if not has_peak(usable, k_max) or (
        k > _HANDFUL and rests_on_steps(options[k - 2], seed, progress)
    ):
        k, reason = elbow(options, usable)
    silhouettes = {option.k: option.silhouette for option in options}
    if k > _MANY:
        # One cluster more or less then hardly shows, so the closest rivals get a closer look.
        close = [option.k for option in usable if option.silhouette > silhouettes[k] - _CLOSE]
        rivals = sorted(sorted(close, key=lambda rival: abs(rival - k))[:_RIVALS])
        finalists = _options(points, rivals, _FINAL_SAMPLE, _FINAL_STARTS, seed, progress)
        k, reason = best_separated(without_outlier_clusters(finalists))
        silhouettes |= {option.k: option.silhouette for option in finalists}
    if usable[0].groups < 2:
        reason = "Every number of clusters only sets a few rows apart, and 2 is the simplest."
    elif usable[0].groups < usable[0].k:
        reason = f"Far outliers take a cluster at every number. With {k}, other rows are split too."
    elif k == k_max > 2:
        reason += " More may do better."
    return Suggestion(k, reason, silhouettes, len(options[0].points))


def _options(
    points: Floats, ks: Sequence[int], size: int, starts: int, seed: int, progress: Progress
) -> list[Option]:
    # A coreset keeps the far rows, so it shows at which k they would take a cluster.
    rows, weights = coreset(points, size, seed)
    sample = main_directions(points[rows], progress)

    def best_fit(k: int) -> Clustering:
        seeds = range(seed, seed + starts)
        fits = (quick_fit(sample, k, each, weights=weights, progress=progress) for each in seeds)
        return min(fits, key=lambda fit: fit.cost)

    most = _most_k(sample)
    fits = [best_fit(k) for k in ks if k <= most]
    if not fits:
        return []
    widths = row_silhouettes(sample, [fit.labels for fit in fits], weights, progress)
    return [
        Option(len(fit.centers), sample, weights, fit.labels, fit.centers, width)
        for fit, width in zip(fits, widths, strict=True)
    ]


@one_blas_thread()
def suggest_learned_k(
    points: Floats, k_max: int, seed: int, start_matrix: Floats, progress: Progress = SILENT
) -> Suggestion:
    """The k whose clusters are best separated, each k in the distance learned for it."""
    progress.report("Choosing the number of clusters")
    sample = points[sample_rows(len(points), SAMPLE, seed)]
    weights, options = np.ones(len(sample)), []
    for k in range(2, min(k_max, _most_k(sample)) + 1):
        learned = learn(sample, k, seed, start_matrix, 2, progress)
        measured, labels = sample @ learned.matrix, learned.labels
        (widths,) = row_silhouettes(measured, [labels], weights, progress)
        centers = cluster_centers(measured, labels)
        options.append(Option(k, measured, weights, labels, centers, widths))
    if not options:
        return _ONE
    k, reason = best_separated(without_outlier_clusters(options))
    return Suggestion(k, reason, {option.k: option.silhouette for option in options}, len(sample))


def _most_k(sample: Floats) -> int:
    return min(len(distinct_rows(sample)), max(2, len(sample) // 2))
