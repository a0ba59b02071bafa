"""Scores each number of clusters, for the plot, the table and the reports."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight import stability
from kmeans_core.numerics.cluster_indices import cluster_indices
from kmeans_core.numerics.distances import apply_metric, distinct_rows
from kmeans_core.numerics.silhouette import silhouette
from kmeans_core.numerics.weights import unweighted
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.findings import Findings
from kmeans_core.run.segments.refitting import refitter

# Up to this many rows, fitting every k for its silhouette takes a second or two.
_MOST_ROWS_FITTED_AT_EACH_K = 20_000
# The number of resamples if each must fit its distance again, which takes longer than fitting the
# clusters.
_DRAWS_WITH_A_DISTANCE = 3


@dataclass(frozen=True)
class KScores:
    """Holds the scores of one k. NaN stands for a score that this k or method lacks."""

    k: int
    curve: float  # the elbow's height: the cost, or a mixture's BIC
    separation: float
    stability: float
    calinski_harabasz: float
    davies_bouldin: float


def scores_by_k(findings: Findings, progress: Progress = SILENT) -> Iterator[KScores]:
    """Yield each k's elbow value, silhouette, stability and cluster validity indices."""
    clusterer = findings.clusterer(progress)
    separations = separation_by_k(findings, progress)
    stabilities, weights = stability_by_k(findings, progress), clusterer.prepared.weights
    for k, height in clusterer.curve(progress):
        progress.report("Scoring each number of clusters", k / clusterer.recipe.k_max)
        indices = np.nan, np.nan
        if k > 1:
            model, fit = clusterer.fit(k, progress)
            points = unweighted(apply_metric(clusterer.prepared.points, model.metric), weights)
            indices = cluster_indices(points, unweighted(fit.assignment.labels, weights), progress)
        yield KScores(k, height, separations.get(k, np.nan), stabilities.get(k, np.nan), *indices)


def separation_by_k(findings: Findings, progress: Progress = SILENT) -> dict[int, float]:
    """Return the silhouette for each k. At the result's k, it is that of the result itself."""
    result, clusterer = findings.result, findings.clusterer(progress)
    scores = dict((result.suggestion or clusterer.suggestion(progress)).silhouettes)
    if len(clusterer.prepared.rows) <= _MOST_ROWS_FITTED_AT_EACH_K:
        scores = {k: _silhouette_of_fit(clusterer, k, progress) for k in scores}
    if result.k in scores and result.model.part_map is None:
        scores[result.k] = findings.silhouette(progress).overall
    return scores


def stability_by_k(findings: Findings, progress: Progress = SILENT) -> dict[int, float]:
    """Return the bootstrap stability for each k. At the result's k, it is the result's own.

    It is empty for a method other than k-means, whose refits would take too long.
    """
    result, scores = findings.result, dict(_stabilities(findings.clusterer(progress), progress))
    if result.k in scores and result.model.part_map is None:
        scores[result.k] = findings.stability(progress).overall
    return scores


@memoize
def _silhouette_of_fit(clusterer: Clusterer, k: int, progress: Progress) -> float:
    (model, fit), prepared = clusterer.fit(k, progress), clusterer.prepared
    points = unweighted(apply_metric(prepared.points, model.metric), prepared.weights)
    labels = unweighted(fit.assignment.labels, prepared.weights)
    return silhouette(points, labels, clusterer.recipe.seed, progress).overall


@memoize
def _stabilities(clusterer: Clusterer, progress: Progress) -> dict[int, float]:
    recipe, prepared, seed = clusterer.recipe, clusterer.prepared, clusterer.recipe.seed
    if not recipe.algorithm.by_nearest_center:
        return {}
    points = unweighted(prepared.points, prepared.weights)
    if recipe.distance_in_effect == "plain":
        return stability.kmeans_stability_by_k(points, recipe.k_max, seed, progress)
    sample = points[sample_rows(len(points), stability.STABILITY_ROWS, seed)]
    refit, scores = refitter(recipe, None, prepared.columns, progress), {}
    for k in range(2, min(recipe.k_max, len(distinct_rows(sample))) + 1):
        labels = refit(sample, k, seed).assign(sample, progress).labels
        found = stability.stability(sample, labels, seed, progress, refit, _DRAWS_WITH_A_DISTANCE)
        scores[k] = found.overall
    return scores
