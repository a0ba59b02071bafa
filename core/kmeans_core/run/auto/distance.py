"""Chooses between the plain and the adapted distance, and whether to look beyond 10 clusters."""

from typing import Any

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.trials.choice import (
    STRONG_EVIDENCE,
    best_by_k,
    best_of_few,
    beyond_ten,
    has_real_gaps,
    many_clusters,
)
from kmeans_core.methods.trials.sample import FEW, MANY, Sample, sample_of, tier_for
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.numerics.contingency import cross_table
from kmeans_core.numerics.valleys import VALLEY
from kmeans_core.recipe.recipe import Recipe

_SAME = 0.99  # with this share of the rows placed alike, the simpler distance is as good
_LUMP = 0.8  # of the rows, in one cluster; a judgement
_RATINGS_IN_SURVEY = 1 / 3  # of the columns
_NEAR_THE_END = 9  # clusters
_JUMP = 1.8  # in the cost of Ward's merges; it is seldom reached inside a group

_REASONS = {
    "plain": "Straight-line distance separates the rows as well as an adapted one.",
    "adapted": (
        "The groups stand out more clearly when the directions in which they are narrow count for "
        "more, and columns that move together count once."
    ),
}


def choose_distance(
    points: Floats, columns: Columns, recipe: Recipe, fixed: frozenset[str], progress: Progress
) -> tuple[dict[str, Any], dict[str, str]]:
    """The changes to `recipe`, and their reasons."""
    # An adapted distance would undo the user's weights, the ratings' one scale or the own units.
    is_survey = sum(map(len, recipe.batteries)) >= _RATINGS_IN_SURVEY * len(recipe.used)
    is_open = not (fixed & {"distance", "weights"} or is_survey or recipe.scale == "none")
    may_extend = recipe.k is None and "k_max" not in fixed
    if not (is_open or (may_extend and recipe.distance in _REASONS)):
        return {}, {}
    distances = [False, True] if is_open else [recipe.distance == "adapted"]
    sample = sample_of(points, tier_for(recipe.k or 2), recipe.seed, progress, columns)
    ks = [recipe.k] if recipe.k else FEW.ks[: recipe.k_max - 1]
    tried = [best_by_k(sample, ks, adapted, progress) for adapted in distances]
    if not all(tried):
        return {}, {}
    best = _simplest([best_of_few(trials) for trials in tried], tried[0])

    k_max, few = recipe.k_max, [trial for trials in tried for trial in trials]
    if may_extend and _hints_at_more(sample, few, progress):
        k_max = max(k_max, MANY[0].ks[-1])
    if recipe.k is None and k_max > FEW.ks[-1]:
        found = (
            many_clusters(points, k_max, recipe.seed, each, progress, columns) for each in distances
        )
        if higher := [trial for many in found if (trial := beyond_ten(few, many))]:
            best = _simplest(higher, higher[:1])

    changes: dict[str, Any] = {}
    reasons = {}
    if is_open:
        changes["distance"] = "adapted" if best.adapted else "plain"
        reasons["distance"] = _REASONS[changes["distance"]]
    if may_extend and best.k > recipe.k_max:
        changes["k_max"] = min(k_max, (best.k // 5 + 1) * 5)  # so that the plot shows the peak
        reasons["k_max"] = f"The rows fall into more than {recipe.k_max} groups."
    return changes, reasons


def _simplest(finalists: list[Trial], plain: list[Trial]) -> Trial:
    """The first, unless the other is more convincing and owes that to its adapted distance."""
    first, best = finalists[0], best_of_few(finalists)
    peer = next((trial for trial in plain if trial.k == best.k), first)
    # It was fitted for likelihood, so it gains half a unit a parameter by chance (Akaike 1974).
    is_luck = best.likelihood - peer.likelihood < best.parameters_a_row / 2
    if is_luck or _share_alike(first, best) >= _SAME:
        return first
    # It can always open a gap between a pile of zeros and the few other rows.
    is_lump = best.sizes.max() > _LUMP * best.sizes.sum()
    has_gaps = has_real_gaps(best, VALLEY) and not is_lump
    return best if has_gaps or best.evidence > max(STRONG_EVIDENCE, peer.evidence) else first


def _share_alike(one: Trial, other: Trial) -> float:
    if one.k != other.k:
        return 0.0
    pairs = cross_table(one.labels, one.k, other.labels, other.k, one.views.weights)
    return float(pairs.max(axis=1).sum() / pairs.sum())


def _hints_at_more(sample: Sample, few: list[Trial], progress: Progress) -> bool:
    """Trying more clusters doubles the time, so it needs a cause."""
    best = max(few, key=lambda trial: trial.likelihood)
    tree = sample.tree(best.adapted, progress)
    return best.k >= _NEAR_THE_END or any(tree.jump(k) > _JUMP for k in MANY[0].ks)
