"""Suggests a number of clusters for k-means."""

from itertools import groupby

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.k_scores import (
    Option,
    Suggestion,
    best_separated,
    elbow,
    has_peak,
    without_outlier_clusters,
)
from kmeans_core.methods.trials.choice import (
    best_by_k,
    best_of_few,
    beyond_ten,
    many_clusters,
    runner_up,
    shows_groups,
)
from kmeans_core.methods.trials.sample import FEW, sample_of
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.numerics.silhouette import row_silhouettes

_HANDFUL = 5
_ROWS_IN_OWN_DISTANCE, _ROWS_A_CLUSTER = 500, 15  # for silhouettes that are only shown

_ONE = Suggestion(1, "There are too few different rows to split.", {}, 0)


@one_blas_thread()
def suggest_k(
    points: Floats,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
    *,
    adapted: bool = False,
    columns: Columns = (),
) -> Suggestion:
    """The k of the most convincing trial or, where none shows groups, the elbow of the cost."""
    progress.report("Choosing the number of clusters")
    sample, ks = sample_of(points, FEW, seed, progress, columns), FEW.ks[: k_max - 1]
    few = best_by_k(sample, ks, adapted, progress)
    plain = best_by_k(sample, ks, False, progress)
    if not (few and plain):
        return _ONE
    many = many_clusters(points, k_max, seed, adapted, progress, columns)
    options, best = _measured(few, progress), beyond_ten(few, many) or best_of_few(few)
    if best.k > FEW.ks[-1] or (shows_groups(best) and best.groups == best.k):
        k, reason = best.k, f"The rows split best into {best.k} clusters."
        if second := runner_up(few, best):
            reason += f" {second.k} is nearly as good."
    else:
        k, reason = _without_clear_groups(plain, _measured(plain, progress) if adapted else options)
    (first, *_) = without_outlier_clusters(few)
    if first.groups < 2:
        k, reason = 2, "Every number of clusters only sets a few rows apart, and 2 is the simplest."
    elif first.groups < first.k:
        reason = f"Far outliers take a cluster at every number. With {k}, other rows are split too."
    elif k == k_max > 2:
        reason += " More may do better."
    silhouettes = {option.k: option.silhouette for option in options + _measured(many, progress)}
    return Suggestion(k, reason, silhouettes, len(sample))


def _without_clear_groups(trials: list[Trial], options: list[Option]) -> tuple[int, str]:
    """A distinct peak in the silhouette, or else the elbow."""
    usable = without_outlier_clusters(options)
    k, reason = best_separated(usable)
    chosen = next(trial for trial in trials if trial.k == k)
    # A handful of kinds of row are worth a cluster each; a cluster for every shoe size is not.
    if not has_peak(usable, FEW.ks[-1]) or (k > _HANDFUL and chosen.rests_on_steps):
        return elbow(options, usable)
    return k, reason


def _measured(trials: list[Trial], progress: Progress) -> list[Option]:
    """With the silhouettes that users see. Trials in the same distance share one pass."""
    options = []
    for _, sharing in groupby(trials, lambda trial: trial if trial.adapted else trial.views):
        together = list(sharing)
        first = together[0]
        limit = _ROWS_IN_OWN_DISTANCE if first.adapted else FEW.rows
        rows = sample_rows(len(first.labels), max(limit, _ROWS_A_CLUSTER * together[-1].k))
        points, weights = first.points, first.views.weights[rows]
        labels = [trial.labels[rows] for trial in together]
        widths = row_silhouettes(points[rows], labels, weights, progress)
        options += [
            Option(trial.k, points[rows], weights, own, trial.centers_in(points), width)
            for trial, own, width in zip(together, labels, widths, strict=True)
        ]
    return options
