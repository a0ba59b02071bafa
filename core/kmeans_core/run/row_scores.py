"""Scores how firmly each row sits in its cluster, and finds its second-nearest cluster."""

from weakref import WeakKeyDictionary

import numpy as np

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.row_scores import RowScores, row_scores
from kmeans_core.run.result import Result

# A row with a lower silhouette is borderline: the next cluster is at most about a tenth further
# than its own.
NEAR_THE_BORDER = 0.1

# Caches the scores by assignment, which stays the same when a cluster is renamed.
_known = WeakKeyDictionary[Assignment, RowScores]()


def scores_of_rows(result: Result, progress: Progress = SILENT) -> RowScores:
    """Return each table row's scores: NaN and -1 if it was left out or there is one cluster."""
    if (scores := _known.get(result.assignment)) is None:
        prepared, labels, seed = result.prepared, result.assignment.labels, result.recipe.seed
        progress.report("Scoring each row")
        found = row_scores(result.points, labels, prepared.weights, seed, progress)
        separation = np.where(found.second < 0, np.nan, found.separation)
        scores = _known[result.assignment] = RowScores(
            prepared.for_all_rows(separation, np.nan), prepared.for_all_rows(found.second, -1)
        )
    return scores
