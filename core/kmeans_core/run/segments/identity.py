"""Keeps each cluster's number, and the user's edits and moves, through a new fit.

The new order is saved in the settings as a `Renumber`, so a command or a project repeats it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.agreement import CLEAR_MATCH, count_pairs
from kmeans_core.numerics.contingency import jaccard
from kmeans_core.recipe.edits import Renumber, in_order, then_renumbered
from kmeans_core.recipe.hand_moves import renumber_moves
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer, by_falling_size
from kmeans_core.run.result import Result
from kmeans_core.run.row_map import RowMap
from kmeans_core.shape.working import Working

# The Jaccard index from which a cluster keeps its number. It is below a third, so that the largest
# piece of a cluster that falls into three still does.
SAME_NUMBER_JACCARD = 0.3
_FRAME_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Guide:
    """Holds the result that was on screen, for a new fit to take its numbers from."""

    result: Result
    rows: RowMap | None = None  # maps the earlier rows to the new fit's table, if that differs

    @classmethod
    def towards(cls, result: Result, working: Working) -> Self | None:
        """Return the earlier result matched to a new table's rows, or None if none match."""
        if result.working is working:
            return cls(result)
        guide = cls(result, RowMap.between(result.working, working))
        return guide if (guide.labels >= 0).any() else None

    @cached_property
    def labels(self) -> Ints:
        """Return the earlier cluster of each row of the new table, or -1."""
        return self.in_new_table(self.result.labels)

    @cached_property
    def has_new_rows(self) -> bool:
        return bool(self.rows and self.rows.is_new.any())

    def in_new_table(self, labels: Ints) -> Ints:
        """Return labels of the earlier table's rows in the order of the new table's."""
        return self.rows.moved(labels) if self.rows else labels

    def on_shared_rows(self, labels: Ints) -> Ints:
        """Return the new labels with -1 for new rows, which say nothing about a match."""
        return np.where(self.rows.is_new, -1, labels) if self.rows and self.has_new_rows else labels


def match_clusters(
    labels: Ints, earlier: Ints, least: float = SAME_NUMBER_JACCARD
) -> dict[int, int]:
    """Pair clusters with earlier ones whose Jaccard index is at least `least`, the best first."""
    counts = count_pairs(labels, int(labels.max()) + 1, earlier, int(earlier.max()) + 1)
    likeness = jaccard(counts)[1:, 1:]
    pairs, found = np.argwhere(likeness >= least), dict[int, int]()
    for now, then in pairs[np.argsort(-likeness[likeness >= least], kind="stable")].tolist():
        if now not in found and then not in found.values():
            found[now] = then
    return found


def order_like(labels: Ints, k: int, earlier: Ints) -> list[int]:
    """Return the order that gives matched clusters their earlier numbers. Others fill the gaps."""
    at = {then: now for now, then in match_clusters(labels, earlier).items() if then < k}
    others = iter(sorted({*range(k)} - {*at.values()}))
    return [at[number] if number in at else next(others) for number in range(k)]


def number_like_result(labels: Ints, earlier: Result | None) -> Ints:
    """Renumber an unfinished fit's labels as the final result will be: by size, or as before."""
    rows, k = sample_rows(len(labels), _FRAME_ROWS), int(labels.max()) + 1
    some = labels[rows]
    order = by_falling_size(some[some >= 0], k) if some.max() >= 0 else np.arange(k)
    if earlier:
        order = order[order_like(_renumbered(some, order), k, earlier.labels[rows])]
    return _renumbered(labels, order)


def _renumbered(labels: Ints, order: Ints) -> Ints:
    return np.append(np.argsort(order), -1).astype(labels.dtype)[labels]


def fit_like_guide(
    clusterer: Clusterer, recipe: Recipe, guide: Guide, progress: Progress = SILENT
) -> Result:
    """Fit the clusters, and number them like the matching clusters of the previous result.

    The user's edits stay if they clearly give the same clusters again. A row that was moved by hand
    stays moved if its cluster has a match.
    """
    result = _numbered(clusterer, replace(recipe, moves=()), guide, progress)
    if not recipe.moves:
        return result
    pairs = match_clusters(guide.on_shared_rows(result.labels), guide.labels)
    moves = renumber_moves(recipe.moves, {then: now for now, then in pairs.items()})
    try:
        return clusterer.result(replace(result.recipe, moves=moves), progress)
    except UserError:  # drop the moves by hand if they would empty a cluster
        return result


def _numbered(clusterer: Clusterer, recipe: Recipe, guide: Guide, progress: Progress) -> Result:
    _, model, fit = clusterer.before_edits(recipe, progress)
    labels = guide.on_shared_rows(clusterer.prepared.for_all_rows(fit.assignment.labels, -1))
    made, earlier = recipe.in_effect("edits"), guide.result
    is_edited = made and made == earlier.recipe.in_effect("edits") and model.k == earlier.fitted_k
    if is_edited and (again := _with_edits(clusterer, recipe, labels, guide, progress)):
        return again
    edits = then_renumbered((), order_like(labels, model.k, guide.labels))
    return clusterer.result(replace(recipe, edits=edits), progress)


def _with_edits(
    clusterer: Clusterer, recipe: Recipe, labels: Ints, guide: Guide, progress: Progress
) -> Result | None:
    """Return the new fit with the earlier run's edits, or None if they now give other clusters."""
    earlier = guide.result
    k, edits = earlier.fitted_k, earlier.recipe.edits
    found = earlier.model.labeller.assign(earlier.points, progress).labels
    parts = replace(earlier.model, part_map=None).parts(earlier.prepared, found, progress)
    parts = guide.in_new_table(earlier.prepared.for_all_rows(parts, -1))
    start = then_renumbered((), order_like(labels, k, parts))
    if isinstance(first := edits[0], Renumber):
        start, edits = then_renumbered(start, in_order(first.clusters, k)), edits[1:]
    try:
        result = clusterer.result(replace(recipe, edits=(*start, *edits)), progress)
    except UserError:  # a cluster has become too alike to split
        return None
    same = match_clusters(guide.on_shared_rows(result.labels), guide.labels, CLEAR_MATCH)
    if len(same) < earlier.k:
        return None
    # Renumber the clusters to match the earlier run, since the halves of a split swap if the
    # smaller has become the larger.
    edits = then_renumbered(result.recipe.edits, sorted(same, key=same.__getitem__))
    if edits == result.recipe.edits:
        return result
    return clusterer.result(replace(recipe, edits=edits), progress)
