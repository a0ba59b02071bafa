"""Suggests a number of clusters for k-means."""

from itertools import groupby

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.k_scores import (
    SILHOUETTE,
    Criterion,
    KScore,
    Suggestion,
    without_outlier_clusters,
)
from kmeans_core.methods.trials.choice import (
    any_shows_groups,
    best_above_ten,
    rank_trials,
    trials_above_ten,
    trials_at,
)
from kmeans_core.methods.trials.sample import USUAL_K_MAX, sample_of
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.numerics.silhouette import row_silhouettes

# The sample sizes for silhouettes, which compare all pairs of rows. Trials in the plain distance
# share one pass over the pairs. Each trial in an adapted distance needs its own, and so gets fewer
# rows.
_ROWS_FOR_SILHOUETTES, _ROWS_IN_OWN_DISTANCE, _ROWS_A_CLUSTER = 1_200, 500, 15

_SCORE = Criterion(
    "a score that joins a penalised classification likelihood (Biernacki et al. 2000), the "
    "clusters' separation and the agreement among solutions",
    ("Biernacki",),
)
_ELBOW = Criterion("the elbow of the within-cluster sum of squares")
_SIMPLEST = Criterion("parsimony, since every solution only set a few outliers apart")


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
    """Return the k of the best trial clustering or, if none shows groups, the elbow of the cost."""
    progress.report("Choosing the number of clusters")
    sample, ks = sample_of(points, seed, progress, columns), range(2, min(k_max, USUAL_K_MAX) + 1)
    plain = trials_at(sample, ks, [False], progress)
    if not plain:
        return Suggestion(1, "There are too few different rows to split.", {}, 0)
    few = trials_at(sample, ks, [adapted], progress) or plain
    many = trials_above_ten(sample, k_max, adapted, progress)
    options, scores = _with_silhouettes(few, progress), rank_trials(sample, few, progress)
    best, criterion = next(iter(scores)), _SCORE
    if higher := best_above_ten(few, many):
        k, reason = higher.k, f"The best split is into {higher.k} clusters."
        criterion = SILHOUETTE
    elif best.groups < 2:
        k, reason = 2, "Every number of clusters only sets a few rows apart, and 2 is the simplest."
        criterion = _SIMPLEST
    elif best.groups < best.k:
        k = best.k
        reason = f"Far outliers take a cluster at every number. With {k}, other rows are split too."
    elif any_shows_groups(scores):
        k, reason = best.k, f"The best split is into {best.k} clusters."
    else:
        (k, reason), criterion = _elbow(plain), _ELBOW
    if k == k_max > 2:
        reason += " More may do better."
    silhouettes = {o.k: o.silhouette for o in options + _with_silhouettes(many, progress)}
    return Suggestion(k, reason, silhouettes, len(sample), criterion)


def _elbow(trials: list[Trial]) -> tuple[int, str]:
    """Return the k at which the variance between the centres bends most, and a reason.

    That is where it lies furthest above the straight line from k = 1 to the last trial.
    """
    usable, slope = without_outlier_clusters(trials), trials[-1].between / (trials[-1].k - 1)
    k = max(usable, key=lambda trial: trial.between - slope * trial.k).k
    if any(trial.k == k + 1 and trial not in usable for trial in trials):
        return k, f"No number stands out, and {k + 1} would give a few outliers a cluster."
    return k, f"No number stands out, but after {k} each further cluster adds less."


def _with_silhouettes(trials: list[Trial], progress: Progress) -> list[KScore]:
    """Return each trial clustering's silhouettes, measured in the distance it was fitted with."""
    options = []
    for _, sharing in groupby(trials, lambda trial: trial if trial.adapted else trial.views):
        together = list(sharing)
        first = together[0]
        limit = _ROWS_IN_OWN_DISTANCE if first.adapted else _ROWS_FOR_SILHOUETTES
        rows = sample_rows(len(first.labels), max(limit, _ROWS_A_CLUSTER * together[-1].k))
        points, weights = first.points, first.views.weights[rows]
        labels = [trial.labels[rows] for trial in together]
        widths = row_silhouettes(points[rows], labels, weights, progress)
        options += [
            KScore(trial.k, points[rows], weights, own, trial.centers_in(points), width)
            for trial, own, width in zip(together, labels, widths, strict=True)
        ]
    return options
