"""The scores of each number of clusters, for a table of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.cluster_indices import cluster_indices
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.numerics.weights import unweighted
from kmeans_core.run.findings import Findings


@dataclass(frozen=True)
class KScores:
    """NaN stands for a score that this k or this method does not have."""

    k: int
    curve: float  # the elbow's height: the cost, or a mixture's BIC
    separation: float
    stability: float
    calinski_harabasz: float
    davies_bouldin: float


def scores_by_k(findings: Findings, progress: Progress = SILENT) -> Iterator[KScores]:
    """The first three are those of the plot. The indices are of the very fit that each k gives."""
    clusterer = findings.clusterer(progress)
    separations = (findings.result.suggestion or clusterer.suggestion(progress)).silhouettes
    stabilities, weights = clusterer.stability_by_k(progress), clusterer.prepared.weights
    for k, height in clusterer.curve(progress):
        progress.report("Scoring each number of clusters", k / clusterer.recipe.k_max)
        indices = np.nan, np.nan
        if k > 1:
            model, fit = clusterer.fit(k, progress)
            points = unweighted(apply_metric(clusterer.prepared.points, model.metric), weights)
            indices = cluster_indices(points, unweighted(fit.assignment.labels, weights), progress)
        yield KScores(k, height, separations.get(k, np.nan), stabilities.get(k, np.nan), *indices)
