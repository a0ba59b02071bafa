"""Offers another distance or method, where a trial on a sample shows that it would help."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress, Unreported
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.insight.verdict.misfit import find_misfit
from kmeans_core.insight.verdict.sample import VERDICT_ROWS
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.columns import Columns, Gaps
from kmeans_core.methods.fitting import refit
from kmeans_core.methods.kmeans_method import KMeans

_TILTED = "The groups look long and tilted, and round clusters cut across them."
_PROBLEMS = {
    "elliptical": "The groups differ in shape or spread, and round clusters misplace the borders.",
    "curved": "The groups look curved, and round clusters cut across them.",
}


@one_blas_thread()
def suggest_remedy(
    points: Floats,
    labels: Ints,
    seed: int,
    progress: Progress = SILENT,
    gaps: Gaps | None = None,
    columns: Columns = (),
) -> Notice | None:
    """`points` are as prepared, and `labels` those of k-means, in any distance.

    The fix also sets the k that it was tried with.
    """
    rows = sample_rows(len(points), VERDICT_ROWS, seed)
    if gaps:  # rows that share a donor would line up like a long group
        rows = np.setdiff1d(rows, gaps.rows)
    sample = points[rows]
    if not (misfit := find_misfit(sample, columns, labels[rows], seed, progress)):
        return None
    for fix, found in _trials(sample, columns, misfit.k, seed, progress):
        if misfit.is_mended_by(found):
            problem = _PROBLEMS[misfit.shape] if "method" in fix.changes else _TILTED
            text = f"{problem} Another setting finds {misfit.k} well separated groups."
            return Notice("remedy", text, (fix,))
    return None


def _trials(
    sample: Floats, columns: Columns, k: int, seed: int, progress: Progress
) -> Iterator[tuple[Fix, Ints]]:
    """Each button with the labels that it gives, the simplest first."""
    quiet = Unreported(progress)
    for label, distance in ("Decorrelate", "decorrelated"), ("Adapt the distance", "adapted"):
        fit = refit(KMeans, distance, sample, k, seed, quiet, columns=columns).fit
        yield Fix(label, "recipe", {"distance": distance, "k": k}), fit.assignment.labels
    for method in METHODS.values():
        # A method that lowers the cost draws round clusters too. Others may not keep to k.
        if not (method.lowers_cost or method.k_is_ceiling):
            changes = {"method": method.key, "distance": "plain", "k": k}
            fit = method(sample, seed, columns=columns).fit(k, quiet)
            yield Fix(f"Switch to {method.title}", "recipe", changes), fit.assignment.labels
