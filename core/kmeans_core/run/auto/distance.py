"""Chooses between the plain and the adapted distance, and whether to look beyond 10 clusters."""

from typing import Any

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.trials.choice import (
    STRONG_EVIDENCE,
    best_by_k,
    best_of_few,
    beyond_ten,
    many_clusters,
)
from kmeans_core.methods.trials.sample import FEW, MANY, Sample, sample_of, tier_for
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.numerics.contingency import cross_table
from kmeans_core.numerics.valleys import VALLEY
from kmeans_core.recipe.recipe import Recipe

_SAME = 0.99  # with this share of the rows placed alike, the simpler distance is as good
_FEWER_LINKS, _LUMP = 0.05, 0.8  # in modularity, and of the rows; both are judgements
_RATINGS_IN_SURVEY = 1 / 3  # of the columns
_NEAR_THE_END = 8  # clusters
_JUMP = 1.8  # in the cost of Ward's merges; it is seldom reached inside a group

_REASONS = {
    "plain": "Straight-line distance separates the rows as well as an adapted one.",
    "adapted": (
        "The groups stand out more clearly when the directions in which they are narrow count for "
        "more, and columns that move together count once."
    ),
}


def choose_distance(
    points: Floats, recipe: Recipe, fixed: frozenset[str], progress: Progress
) -> tuple[dict[str, Any], dict[str, str]]:
    """The changes to `recipe`, and their reasons."""
    # An adapted distance would undo the user's weights, the ratings' one scale or the own units.
    is_survey = sum(map(len, recipe.batteries)) >= _RATINGS_IN_SURVEY * len(recipe.used)
    is_open = not (fixed & {"distance", "weights"} or is_survey or recipe.scale == "none")
    may_extend = recipe.k is None and "k_max" not in fixed
    if not (is_open or (may_extend and recipe.distance in _REASONS)):
        return {}, {}
    distances = [False, True] if is_open else [recipe.distance == "adapted"]
    sample = sample_of(points, tier_for(recipe.k or 2), recipe.seed, progress)
    ks = [recipe.k] if recipe.k else FEW.ks[: recipe.k_max - 1]
    tried = [best_by_k(sample, ks, adapted, progress) for adapted in distances]
    if not all(tried):
        return {}, {}
    best = _simplest([best_of_few(trials) for trials in tried])

    k_max, few = recipe.k_max, [trial for trials in tried for trial in trials]
    if may_extend and _hints_at_more(sample, few, progress):
        k_max = max(k_max, MANY[0].ks[-1])
    if recipe.k is None and k_max > FEW.ks[-1]:
        found = (many_clusters(points, k_max, recipe.seed, each, progress) for each in distances)
        if higher := [trial for many in found if (trial := beyond_ten(few, many))]:
            best = _simplest(higher)

    changes: dict[str, Any] = {}
    reasons = {}
    if is_open:
        changes["distance"] = "adapted" if best.adapted else "plain"
        reasons["distance"] = _REASONS[changes["distance"]]
    if may_extend and best.k > recipe.k_max:
        changes["k_max"] = min(k_max, (best.k // 5 + 1) * 5)  # so that the plot shows the peak
        reasons["k_max"] = f"The rows fall into more than {recipe.k_max} groups."
    return changes, reasons


def _simplest(trials: list[Trial]) -> Trial:
    """The first, unless another is more convincing, differs, and has the ranks on its side.

    An adapted distance can always make a valley of one column's steps or pile of zeros.
    """
    first, best = trials[0], best_of_few(trials)
    pays = (
        best.evidence > max(STRONG_EVIDENCE, first.evidence) and _share_alike(first, best) < _SAME
    )
    return best if pays and not _only_trims(best, first) else first


def _only_trims(trial: Trial, plain: Trial) -> bool:
    """Whether it cuts the odd rows of a few columns off one lump, which describes little."""
    if trial.modularity >= plain.modularity - _FEWER_LINKS:
        return False
    return bool(trial.sizes.max() > _LUMP * trial.sizes.sum()) or not trial.has_valleys(VALLEY)


def _share_alike(one: Trial, other: Trial) -> float:
    if one.k != other.k:
        return 0.0
    pairs = cross_table(one.labels, one.k, other.labels, other.k, one.views.weights)
    return float(pairs.max(axis=1).sum() / pairs.sum())


def _hints_at_more(sample: Sample, few: list[Trial], progress: Progress) -> bool:
    """Trying more clusters doubles the time, so it needs a cause."""
    best = max(few, key=lambda trial: trial.merit)
    tree = sample.tree(best.adapted, progress)
    return best.k >= _NEAR_THE_END or any(tree.jump(k) > _JUMP for k in MANY[0].ks)
