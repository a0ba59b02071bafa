"""Chooses between Euclidean distance and one learned from the clusters, and how high k may go."""

from typing import Any

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns
from kmeans_core.methods.trials.choice import (
    any_shows_groups,
    best_above_ten,
    rank_trials,
    trials_above_ten,
    trials_at,
)
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.methods.trials.sample import USUAL_K_MAX, Sample, leaves_for, sample_of
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.recipe.recipe import Recipe

_EXTENDED_K_MAX = 30
# Two clusterings count as the same from this adjusted Rand index, at which about 1% of rows differ.
_SAME_CLUSTERS = 0.97
_RATINGS_IN_SURVEY = 1 / 3  # a table is a survey if this share of its columns are ratings
# Auto tries higher k if a well separated trial has this many clusters or more.
_NEAR_THE_END = 9
_NEARLY = 0.95  # a silhouette at this share of the highest counts as nearly as good
# A jump of this factor in the cost of Ward's merges suggests separate groups; it is seldom reached
# inside one.
_JUMP = 1.8

_REASONS = {
    "plain": "Straight-line distance separates the rows as well as an adapted one.",
    "adapted": (
        "The groups stand out more clearly when the directions in which they are narrow count for "
        "more, and columns that move together count once."
    ),
}


def may_adapt(recipe: Recipe) -> bool:
    """Return whether a distance can be learned without undoing a shared scale or raw units."""
    is_survey = sum(map(len, recipe.batteries)) >= _RATINGS_IN_SURVEY * len(recipe.used)
    has_series = any(recipe.choice(name).used for names in recipe.series for name in names)
    return (
        not (is_survey or has_series or recipe.in_effect("coordinates")) and recipe.scale != "none"
    )


def choose_distance(
    points: Floats, columns: Columns, recipe: Recipe, fixed: frozenset[str], progress: Progress
) -> tuple[dict[str, Any], dict[str, str]]:
    """Choose the distance and the highest k to try. Return changed settings and reasons."""
    is_open = may_adapt(recipe) and not fixed & {"distance", "weights"}
    may_extend = recipe.k is None and "k_max" not in fixed
    if not (is_open or (may_extend and recipe.distance in _REASONS)):
        return {}, {}
    distances = [False, True] if is_open else [recipe.distance == "adapted"]
    sample = sample_of(points, recipe.seed, progress, columns)
    ks = [recipe.k] if recipe.k else range(2, min(recipe.k_max, USUAL_K_MAX) + 1)
    few = trials_at(sample, ks, distances, progress)
    if not few:
        return {}, {}
    ranked = list(rank_trials(sample, few, progress))
    k, adapted = ranked[0].k, _needs_adapting(ranked) and any_shows_groups(ranked)

    k_max = recipe.k_max
    if may_extend and _hints_at_more(sample, few, progress):
        k_max = max(k_max, _EXTENDED_K_MAX)
    if recipe.k is None:
        found = (trials_above_ten(sample, k_max, each, progress) for each in distances)
        if higher := [trial for many in found if (trial := best_above_ten(few, many))]:
            ranked = list(rank_trials(sample, higher, progress))
            k, adapted = ranked[0].k, _needs_adapting(ranked)

    changes: dict[str, Any] = {}
    reasons = {}
    if is_open:
        changes["distance"] = "adapted" if adapted else "plain"
        reasons["distance"] = _REASONS[changes["distance"]]
    if may_extend and k > recipe.k_max:
        # Raise the highest k tried, so that the plot shows the peak.
        changes["k_max"] = min(k_max, (k // 5 + 1) * 5)
        reasons["k_max"] = f"The rows fall into more than {recipe.k_max} groups."
    return changes, reasons


def _needs_adapting(ranked: list[Trial]) -> bool:
    """Return whether a learned distance wins, with clusters that Euclidean distance misses."""
    best, plain = ranked[0], next((trial for trial in ranked if not trial.adapted), None)
    if plain is None:
        return True
    agreement = agreement_matrix([best.labels, plain.labels], best.views.weights)[0, 1]
    return bool(best.adapted and (best.k != plain.k or agreement < _SAME_CLUSTERS))


def _hints_at_more(sample: Sample, few: list[Trial], progress: Progress) -> bool:
    """Return whether more than 10 clusters are worth trying, which doubles the time."""
    likeliest = max(few, key=lambda trial: trial.value_likelihood - trial.bic_penalty)
    highest = max(trial.silhouette for trial in few)
    if any(trial.k >= _NEAR_THE_END and trial.silhouette >= _NEARLY * highest for trial in few):
        return True
    tree = sample.tree(likeliest.adapted, leaves_for(USUAL_K_MAX), progress)
    return any(tree.jump(k) > _JUMP for k in range(USUAL_K_MAX + 1, _EXTENDED_K_MAX + 1))
