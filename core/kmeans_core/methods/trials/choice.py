"""Ranks trial clusterings of a sample. The best gives the automatic choice of distance and k."""

from collections.abc import Iterable, Sequence

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.k_scores import without_outlier_clusters
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.methods.trials.sample import HIGHEST_K, USUAL_K_MAX, Sample, leaves_for, sample_of
from kmeans_core.methods.trials.trial import Trial

# The weights of agreement and of the BIC in a clustering's score, whose unit is log likelihood per
# row. They were fitted for the highest adjusted Rand index on the tuning tables of
# docs/accuracy.md, and lie on a plateau.
_AGREEMENT_WEIGHT, _BIC_WEIGHT = 1.0, 0.75
_PRICE_OF_A_CLUSTER, _PRICE_OF_SMALLNESS = 0.05, 0.15
TIE = 0.02  # scores this close count as a tie; the value is a judgement
# For k above 10: how many values are tried first, and the most steps taken onward from them.
_SHORTLIST, _MOST_STEPS = 3, 5


def trials_at(
    sample: Sample, ks: Iterable[int], distances: Sequence[bool], progress: Progress
) -> list[Trial]:
    """Return a trial clustering for each feasible k and each distance (True means adapted)."""
    found = (sample.trial(k, adapted, progress) for k in ks for adapted in distances)
    return [trial for trial in found if trial]


def rank_trials(sample: Sample, trials: list[Trial], progress: Progress) -> dict[Trial, float]:
    """Return the score of each of `trials`, best first, without those that isolate outliers."""
    usable = without_outlier_clusters(trials)
    # Compare each clustering with those at other k and in both distances. A real border recurs in
    # them, while a cut through a group moves.
    panel = trials_at(sample, range(2, USUAL_K_MAX + 1), (False, True), progress)
    everyone = list(dict.fromkeys(panel + usable))
    indices = agreement_matrix([trial.labels for trial in everyone], sample.views.weights)
    agreement = dict(
        zip(everyone, indices[:, : len(panel) or 1].mean(axis=1).tolist(), strict=True)
    )
    scores = {trial: _score(trial, agreement[trial]) for trial in usable}
    return dict(sorted(scores.items(), key=lambda entry: -entry[1]))


def any_shows_groups(trials: Iterable[Trial]) -> bool:
    """Return whether any trial clustering shows real groups, testing the strongest first."""
    return any(t.shows_groups for t in sorted(trials, key=lambda trial: -trial.evidence))


def _score(trial: Trial, agreement: float) -> float:
    """Return the penalised likelihood, plus agreement, less a price for the clusters.

    Finer cuts fit any real table better. So each cluster has a price, which is higher for a small
    one, and falls to nothing as its borders empty.
    """
    smallness = np.log(trial.sizes.mean() / trial.sizes).clip(0)
    prices = _PRICE_OF_A_CLUSTER * (1 - 1 / trial.k) + _PRICE_OF_SMALLNESS * smallness
    price = float(trial.overlaps @ prices)
    penalty = _BIC_WEIGHT * trial.bic_penalty
    # Correct for overfitting: each fitted parameter of the distance raises the log-likelihood by
    # about a half, even on noise (Akaike 1974).
    if trial.adapted:
        penalty += trial.parameters_per_row / 2
    return trial.likelihood - penalty - price + _AGREEMENT_WEIGHT * agreement


def trials_above_ten(sample: Sample, k_max: int, adapted: bool, progress: Progress) -> list[Trial]:
    """Return trial clusterings for promising k above 10.

    It starts where Ward's merge cost jumps, and tries neighbouring k while the silhouette rises.
    """
    ks = range(USUAL_K_MAX + 1, min(k_max, sample.most_k) + 1)
    if not ks:
        return []
    jumps = {k: sample.tree(adapted, leaves_for(k), progress).jump(k) for k in ks}
    wanted = {ks[-1], *sorted(ks, key=lambda k: -jumps[k])[:_SHORTLIST]}
    for _ in range(_MOST_STEPS):
        trials = trials_at(sample, sorted(wanted), [adapted], progress)
        top = max(trials, key=lambda trial: trial.silhouette).k if trials else 0
        neighbours = {k for k in (top - 1, top + 1) if k in ks}
        if neighbours <= wanted:
            break
        wanted |= neighbours
    return trials


def best_above_ten(few: Sequence[Trial], many: Sequence[Trial]) -> Trial | None:
    """Return the clustering with k above 10 that has the best silhouette, or None.

    It must beat all with fewer clusters, and the density must dip between its clusters, since ever
    finer cuts raise the silhouette of any long or lumpy table. The score of `rank_trials` would
    never favour many clusters that touch.
    """
    best = max((t for t in many if t.groups == t.k), key=lambda t: t.silhouette, default=None)
    if best is None or any(trial.silhouette >= best.silhouette for trial in few):
        return None
    is_real = best.value_likelihood > best.bic_penalty and best.is_set_apart(best.mean_border)
    return best if is_real else None


@one_blas_thread()
def adapted_metric(
    points: Floats, k: int, seed: int, progress: Progress = SILENT, columns: Columns = ()
) -> Floats:
    """Return a matrix (d, d') such that the trial's k clusters are round in `points @ matrix`."""
    progress.report("Adapting the distance")
    sample = sample_of(points, seed, progress, columns)
    trial = sample.trial(int(np.clip(k, 2, HIGHEST_K)), True, progress)
    whitening = sample.views.whitening[sample.column_places]
    return whitening @ trial.metric if trial else whitening
