"""Suggests a number of clusters, for each method in its own way."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.insight.outcome import outcome_by_k
from kmeans_core.insight.silhouette import row_silhouettes
from kmeans_core.methods.coreset import coreset
from kmeans_core.methods.graph import embedded_clusters
from kmeans_core.methods.kmeans import quick_fit
from kmeans_core.methods.learned import learn
from kmeans_core.methods.mixture import bic_by_k
from kmeans_core.methods.mixture_search import SEARCH_ROWS
from kmeans_core.methods.spectral import choose_landmarks, embed
from kmeans_core.methods.spread import distinct_rows, main_directions
from kmeans_core.parallel import one_blas_thread
from kmeans_core.progress import SILENT, Progress

__all__ = [
    "Suggestion",
    "outcome_by_k",
    "suggest_k",
    "suggest_learned_k",
    "suggest_mixture_k",
    "suggest_spectral_k",
]

SAMPLE = 2_000
_ELBOW_END = 10  # the bend of a smooth curve moves with its end, so the end is fixed
_HIGH_SILHOUETTE = 0.5


@dataclass(frozen=True)
class Suggestion:
    k: int
    reason: str
    silhouettes: dict[int, float]
    sample_size: int


@dataclass(frozen=True)
class _Option:
    """What one k gives."""

    k: int
    cost: float
    silhouette: float
    by_cluster: float  # the silhouette when each cluster counts alike
    groups: int  # the clusters that are more than a few outliers


_ONE = Suggestion(1, "There are too few different rows to split.", {}, 0)


@one_blas_thread()
def suggest_k(points: Floats, k_max: int, seed: int, progress: Progress = SILENT) -> Suggestion:
    """The k with a distinct peak in the silhouette, or else the elbow of the cost."""
    progress.report("Choosing the number of clusters")
    # A coreset keeps the far rows, so it shows at which k they would take a cluster.
    rows, weights = coreset(points, SAMPLE, seed)
    sample = main_directions(points[rows], progress)
    ks = _ks(sample, k_max)
    if not ks:
        return _ONE
    fits = [quick_fit(sample, k, seed, weights=weights, progress=progress) for k in ks]
    widths = row_silhouettes(sample, [fit.labels for fit in fits], weights, progress)
    options = [
        _option(k, fit.cost, fit.labels, width, weights)
        for k, fit, width in zip(ks, fits, widths, strict=True)
    ]
    spread = weights @ (sample - np.average(sample, axis=0, weights=weights)) ** 2
    k, reason = _choose(options, float(spread.sum()), k_max)
    return Suggestion(k, reason, {option.k: option.silhouette for option in options}, len(rows))


def suggest_mixture_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> Suggestion:
    curve = dict(bic_by_k(points, k_max, seed, progress))
    best = min(curve, key=curve.__getitem__)
    reason = f"The BIC, which weighs fit against complexity, is lowest at {best}."
    if best == 1 < len(curve):
        best, reason = 2, "One Gaussian fits best by BIC, so 2 is just the simplest split."
    return Suggestion(best, reason, {}, min(len(points), SEARCH_ROWS))


@one_blas_thread()
def suggest_spectral_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> Suggestion:
    """The k after which one more cut through the links between neighbours gets much dearer."""
    progress.report("Choosing the number of clusters")
    landmarks = choose_landmarks(points, seed)
    most = min(k_max, len(landmarks) // 4)
    if most < 2:
        return suggest_k(points, k_max, seed, progress)
    embedding, roughness = embed(landmarks, most + 1, seed, progress)
    # Below about one link's worth, all cuts are equally free.
    jumps = np.diff(np.log(roughness + 0.2 / len(landmarks)))

    def merit(k: int) -> tuple[bool, float]:
        sizes = np.bincount(embedded_clusters(embedding, k, seed, progress))
        return _groups(sizes) == k, jumps[k - 1]

    k = max(range(2, most + 1), key=merit)
    reason = f"{k} clusters part the fewest neighbouring rows for their number."
    return Suggestion(k, reason, {}, len(landmarks))


@one_blas_thread()
def suggest_learned_k(
    points: Floats, k_max: int, seed: int, start_matrix: Floats, progress: Progress = SILENT
) -> Suggestion:
    """The k whose clusters, all of one learned shape, describe the rows in the fewest words."""
    progress.report("Choosing the number of clusters")
    sample = points[sample_rows(len(points), SAMPLE, seed)]
    n, silhouettes, merits = len(sample), {}, {}
    for k in _ks(sample, k_max):
        learned = learn(sample, k, seed, start_matrix, 1, progress)
        (widths,) = row_silhouettes(sample @ learned.matrix, [learned.labels], np.ones(n), progress)
        silhouettes[k] = float(widths.mean())
        sizes = np.bincount(learned.labels)
        # The integrated classification likelihood: a BIC in which naming a row's cluster costs too.
        fit = np.log(sizes[learned.labels] / n).sum() - n * learned.log_volume / 2
        merits[k] = _groups(sizes) == k, fit - k * (learned.matrix.shape[1] + 1) * np.log(n) / 2
    if not merits:
        return _ONE
    k = max(merits, key=merits.__getitem__)
    return Suggestion(k, f"{k} clusters of one shape fit best for their number.", silhouettes, n)


def _ks(sample: Floats, k_max: int) -> range:
    return range(2, min(k_max, len(distinct_rows(sample)), max(2, len(sample) // 2)) + 1)


def _groups(sizes: np.ndarray) -> int:
    """How many clusters are more than a few outliers."""
    total = sizes.sum()
    return int((sizes > min(max(12, total / 1_000), max(1, total / 50))).sum())


def _option(k: int, cost: float, labels: Ints, widths: Floats, weights: Floats) -> _Option:
    sizes = np.bincount(labels, weights)
    means = np.bincount(labels, widths * weights)[sizes > 0] / sizes[sizes > 0]
    overall = float(np.average(widths, weights=weights))
    return _Option(k, cost, overall, float(means.mean()), _groups(sizes))


def _choose(options: list[_Option], spread: float, k_max: int) -> tuple[int, str]:
    # Where outliers take a cluster at every k, the other rows should still be split.
    usable = [o for o in options if o.groups == o.k] or [o for o in options if o.groups > 1]
    if not usable:
        return 2, "Every split sets a few far rows apart, and 2 is the simplest."
    best = max(usable, key=lambda option: option.silhouette)
    if _is_peak(best, usable[0], at_end=best.k >= k_max - 1):
        more = " More may do better still." if best.k == k_max else ""
        return best.k, f"{best.k} clusters are the best separated.{more}"

    end = options[: _ELBOW_END - 1][-1]

    def bend(option: _Option) -> float:
        """How far the cost lies under the straight line from k = 1 to the end."""
        return spread + (end.cost - spread) * (option.k - 1) / (end.k - 1) - option.cost

    k = max([o for o in usable if o.k <= end.k] or usable[:1], key=bend).k
    if any(option.k == k + 1 and option not in usable for option in options):
        return k, f"No number stands out, and {k + 1} would give a few outliers a cluster."
    return k, f"No number stands out, but after {k} each further cluster adds less."


def _is_peak(best: _Option, first: _Option, at_end: bool) -> bool:
    if best.by_cluster < 0.75 * best.silhouette:  # a tail cut off a lump scores high too
        return False
    # Ever finer splits of any lumpy table score a little higher, so the range's end proves less.
    high, rise = (0.6, 1.5) if at_end else (_HIGH_SILHOUETTE, 1.15)
    return best.silhouette >= min(high, rise * first.silhouette)
