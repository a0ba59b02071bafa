"""Offers another distance or method, where a trial on a sample shows that it would help."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.insight.verdict.misfit import find_misfit
from kmeans_core.insight.verdict.sample import ROWS
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.kmeans.learned_distance import learn_metric
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.numerics.covariance import decorrelating_matrix
from kmeans_core.prepare.preparation import Gaps

_TILTED = "The groups look long and tilted, and round clusters cut across them."
_PROBLEMS = {
    "elliptical": "The groups differ in shape or spread, and round clusters misplace the borders.",
    "curved": "The groups look curved, and round clusters cut across them.",
}


@one_blas_thread()
def suggest_remedy(
    points: Floats, labels: Ints, seed: int, progress: Progress = SILENT, gaps: Gaps | None = None
) -> Notice | None:
    """`points` are as prepared, and `labels` those of k-means, in any distance.

    The fix also sets the k that it was tried with.
    """
    rows = sample_rows(len(points), ROWS, seed)
    if gaps:  # rows that share a donor would line up like a long group
        rows = np.setdiff1d(rows, gaps.rows)
    sample = points[rows]
    if not (misfit := find_misfit(sample, labels[rows], seed, progress)):
        return None
    for fix, found in _trials(sample, misfit.k, seed, progress):
        if misfit.is_mended_by(found):
            problem = _PROBLEMS[misfit.shape] if "method" in fix.changes else _TILTED
            text = f"{problem} Another setting finds {misfit.k} well separated groups."
            return Notice("remedy", text, (fix,))
    return None


def _trials(sample: Floats, k: int, seed: int, progress: Progress) -> Iterator[tuple[Fix, Ints]]:
    """Each button with the labels that it gives, the simplest first."""
    quiet = _Unseen(progress)

    def by_distance(label: str, distance: str, matrix: Floats) -> tuple[Fix, Ints]:
        fit = KMeans(sample @ matrix, seed).fit(k, quiet)
        return Fix(label, "recipe", {"distance": distance, "k": k}), fit.assignment.labels

    matrix = decorrelating_matrix(sample, quiet)
    yield by_distance("Decorrelate", "decorrelated", matrix)
    yield by_distance("Learn the distance", "learned", learn_metric(sample, k, seed, matrix, quiet))
    for method in METHODS.values():
        # A method that lowers the cost draws round clusters too. Others may not keep to k.
        if not (method.lowers_cost or method.k_is_ceiling):
            changes = {"method": method.key, "distance": "plain", "k": k}
            fit = method(sample, seed).fit(k, quiet)
            yield Fix(f"Switch to {method.title}", "recipe", changes), fit.assignment.labels


class _Unseen(Progress):
    """Cancels with its job, but keeps a trial's steps and frames off the screen."""

    def __init__(self, job: Progress) -> None:
        self._job = job

    def check(self) -> None:
        self._job.check()
