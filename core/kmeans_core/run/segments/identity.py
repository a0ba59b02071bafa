"""Keeps each cluster's number, and the analyst's edits, through a rerun on the same rows.

The outcome is a recipe with a `Renumber` in it, so every other way of running it agrees.
"""

from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.agreement import CLEAR_MATCH, tallied
from kmeans_core.numerics.contingency import jaccard
from kmeans_core.recipe.edits import Renumber, in_order, then_renumbered
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer, by_falling_size
from kmeans_core.run.result import Result

# The Jaccard index above which a cluster keeps its number. The largest piece of a cluster that
# falls into three has more.
LIKENESS = 0.3
_FRAME_ROWS = 20_000


def match_clusters(labels: Ints, earlier: Ints, least: float = LIKENESS) -> dict[int, int]:
    """For each cluster that has one, its counterpart in `earlier`. The likest pairs go first."""
    counts = tallied(labels, int(labels.max()) + 1, earlier, int(earlier.max()) + 1)
    likeness = jaccard(counts)[1:, 1:]
    pairs, found = np.argwhere(likeness >= least), dict[int, int]()
    for now, then in pairs[np.argsort(-likeness[likeness >= least], kind="stable")].tolist():
        if now not in found and then not in found.values():
            found[now] = then
    return found


def order_like(labels: Ints, k: int, earlier: Ints) -> list[int]:
    """The order that gives clusters their counterparts' numbers. The others fill the gaps."""
    at = {then: now for now, then in match_clusters(labels, earlier).items() if then < k}
    others = iter(sorted({*range(k)} - {*at.values()}))
    return [at[number] if number in at else next(others) for number in range(k)]


def numbered_like(labels: Ints, earlier: Result | None) -> Ints:
    """The labels of a fit in mid-flight, numbered as `following` would number them."""
    rows, k = sample_rows(len(labels), _FRAME_ROWS), int(labels.max()) + 1
    some = labels[rows]
    order = by_falling_size(some[some >= 0], k) if some.max() >= 0 else np.arange(k)
    if earlier:
        order = order[order_like(_renumbered(some, order), k, earlier.labels[rows])]
    return _renumbered(labels, order)


def _renumbered(labels: Ints, order: Ints) -> Ints:
    return np.append(np.argsort(order), -1).astype(labels.dtype)[labels]


def following(
    clusterer: Clusterer, recipe: Recipe, earlier: Result, progress: Progress = SILENT
) -> Result:
    """The result of `recipe`, with the numbers of `earlier`.

    Its edits are those of `earlier`. They stay if they give clusters that clearly are the same
    again, and otherwise they are dropped.
    """
    _, model, fit = clusterer.before_edits(recipe, progress)
    labels = clusterer.prepared.for_all_rows(fit.assignment.labels, -1)
    made = recipe.in_effect("edits")
    is_edited = made and made == earlier.recipe.in_effect("edits") and model.k == earlier.fitted_k
    if is_edited and (again := _with_edits(clusterer, recipe, labels, earlier, progress)):
        return again
    edits = then_renumbered((), order_like(labels, model.k, earlier.labels))
    return clusterer.result(replace(recipe, edits=edits), progress)


def _with_edits(
    clusterer: Clusterer, recipe: Recipe, labels: Ints, earlier: Result, progress: Progress
) -> Result | None:
    k, edits = earlier.fitted_k, earlier.recipe.edits
    found = earlier.model.labeller.assign(earlier.points, progress).labels
    parts = replace(earlier.model, part_map=None).parts(earlier.prepared, found, progress)
    start = then_renumbered((), order_like(labels, k, earlier.prepared.for_all_rows(parts, -1)))
    if isinstance(first := edits[0], Renumber):
        start, edits = then_renumbered(start, in_order(first.clusters, k)), edits[1:]
    try:
        result = clusterer.result(replace(recipe, edits=(*start, *edits)), progress)
    except UserError:  # a cluster has become too alike to split
        return None
    same = match_clusters(result.labels, earlier.labels, CLEAR_MATCH)
    if len(same) < earlier.k:
        return None
    # The halves of a split change numbers if the smaller has become the larger.
    edits = then_renumbered(result.recipe.edits, sorted(same, key=same.__getitem__))
    if edits == result.recipe.edits:
        return result
    return clusterer.result(replace(recipe, edits=edits), progress)
