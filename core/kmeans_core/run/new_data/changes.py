"""Compares a result with the previous file: who changed cluster, and which columns drifted."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import join_names, percent
from kmeans_core.insight.agreement import count_pairs
from kmeans_core.insight.drift import Drift, drift
from kmeans_core.insight.moves import ABSENT, Moves, matched_rows
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.numerics.weights import mean_and_deviation
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.run.segments.identity import order_like
from kmeans_core.run.working_table import names_of
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Column, Table, numbers_of

FIND_AGAIN = Fix("Find them again", "recipe", {"kept_from": ""})

# New rows fit worse if their mean squared distance to the centres is this many times the fitted
# rows'.
_WORSE_FIT = 1.25
_STANDARD_ERRORS = 3
_SHRUNK = 0.25  # a cluster has shrunk if it has under this fraction of its expected rows
_FEWEST_EXPECTED = 20  # a cluster that is expected to have fewer rows can shrink by chance

# Caches the matching of ids, which is slow and is the same for every run on one working table.
_places = WeakKeyDictionary[Earlier, WeakKeyDictionary[Column, dict[IdRule, Ints]]]()


@dataclass(frozen=True, eq=False)
class Changes:
    earlier: Earlier
    result: Result
    moves: Moves | None  # how rows moved between clusters; None if rows have no ids
    same: Mask  # whether each earlier cluster is the same as each present one
    drifts: list[Drift]  # how each clustered column has shifted, the largest shift first
    weights: tuple[Floats, Floats] | None = None  # the earlier and the present rows' weights

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """Return each earlier and each present cluster's share of its file's clustered rows."""
        before, now = self.weights or (None, None)
        return (
            Groups(self.earlier.labels, self.earlier.model.k, before).shares[:-1],
            Groups(self.result.labels, self.result.k, now).shares[:-1],
        )

    def masses(self, moves: Moves) -> Floats:
        """Return the weighted counts of moves between clusters, using each row's latest weight."""
        if self.weights is None:
            return moves.counts.astype(float)
        masses, gone = np.zeros(moves.counts.shape), moves.gone_rows
        np.add.at(masses, (moves.previous, moves.current), self.weights[1])
        np.add.at(masses[:, ABSENT], moves.earlier[gone], self.weights[0][gone])
        return masses

    @property
    def reasons_to_refit(self) -> list[str]:
        """Return why the previous file's locked clusters no longer suit the rows, if so."""
        if not self.result.recipe.kept_from or self.result.recipe.locked_on:
            return []
        shifted = [each.column.name for each in self.drifts if each.level == "large"]
        reasons = [f"{join_names(shifted)} changed a lot"] if shifted else []
        if self.result.recipe.edits == self.earlier.recipe.edits:
            reasons += filter(None, [self._worse_fit(), self._shrunk_clusters()])
        return reasons

    @property
    def notices(self) -> list[Notice]:
        if not (reasons := self.reasons_to_refit):
            return []
        text = f"It is time to find the clusters again: {'; '.join(reasons)}."
        return [Notice("time-to-refit", text, (FIND_AGAIN,))]

    def _worse_fit(self) -> str:
        squares, usual = self.result.assignment.squared_distances, self.earlier.usual_cost
        weights = self.result.prepared.weights
        mean, deviation = mean_and_deviation(squares, weights)
        rows = len(squares) if weights is None else weights.sum() ** 2 / (weights @ weights)
        doubt = deviation * ((1 + len(squares) / len(self.earlier.labels)) / rows) ** 0.5
        if not usual or mean < max(_WORSE_FIT * usual, usual + _STANDARD_ERRORS * doubt):
            return ""
        return f"rows lie {percent((mean / usual) ** 0.5 - 1)} further from their centres"

    def _shrunk_clusters(self) -> str:
        expected, now = (shares * self.result.rows_used for shares in self.shares)
        shrunk = np.flatnonzero((expected >= _FEWEST_EXPECTED) & (now < _SHRUNK * expected))
        numbers = join_names([str(cluster + 1) for cluster in shrunk])
        return f"few rows are left in cluster{'s' * (len(shrunk) > 1)} {numbers}" if numbers else ""


def changes_of(result: Result, progress: Progress = SILENT) -> Changes:
    """Return the moves and the drift of a result that follows a previous file."""
    earlier = result.earlier
    assert earlier is not None
    shared = set(names_of(result.table)).intersection(names_of(earlier.table))

    weights = _weights_of_both(earlier, result)

    def measure(name: str) -> Drift | None:
        progress.check()
        # The column of row weights is never weighted by itself.
        own = None if name == result.recipe.row_weight else weights
        return drift(earlier.table.column(name), result.table.column(name), own)

    drifts = parallel_map(measure, [n for n in earlier.model.preparation.spans if n in shared])
    ranked = sorted(filter(None, drifts), key=lambda each: -each.index)
    moves = moves_of(result)
    same = moves.stays[:ABSENT, :ABSENT] if moves else _same_clusters(earlier, result)
    return Changes(earlier, result, moves, same, ranked, weights)


def _weights_of_both(earlier: Earlier, result: Result) -> tuple[Floats, Floats] | None:
    """Return both files' row weights, or None unless the earlier file was weighted alike."""
    name = result.recipe.row_weight
    if not (name and name == earlier.recipe.row_weight and name in names_of(earlier.table)):
        return None
    # A row that was set aside may have a missing or a negative weight.
    before, now = (np.fmax(numbers_of(t.column(name)), 0) for t in (earlier.table, result.table))
    return before, now


def moves_of(result: Result) -> Moves | None:
    """Return who changed cluster, or None without an id. A repeated id raises `UserError`."""
    earlier = result.earlier
    if not (earlier and (name := earlier.id_column) and name in names_of(result.table)):
        return None
    known, ids = _places.setdefault(earlier, WeakKeyDictionary()), result.table.column(name)
    by_rule, rule = known.setdefault(ids, {}), result.recipe.match_ids
    if (places := by_rule.get(rule)) is None:
        places = by_rule[rule] = matched_rows(earlier.table, result.table, name, rule)
    return Moves.of(places, earlier.labels, result.labels, _same_clusters(earlier, result))


def _same_clusters(earlier: Earlier, result: Result) -> Mask:
    """Return which earlier cluster is which present one, as a matrix of booleans.

    Edits may have changed the numbers, and rows may have moved. So the present clusters are
    compared with those in which the earlier model puts the present rows.
    """
    model, recipe = earlier.model, result.recipe
    same = np.eye(model.k, result.k, dtype=bool)
    is_as_kept = recipe.kept_from and not recipe.locked_on and recipe.edits == earlier.recipe.edits
    if is_as_kept or not _can_place(model, result.table):
        return same
    prepared, placed = model.place(model.preparation.apply(result.table))
    labels = prepared.for_all_rows(placed.labels, -1)
    if result.k == model.k and recipe.in_effect("edits") == earlier.recipe.in_effect("edits"):
        return same[order_like(result.labels, result.k, labels)]
    counts = count_pairs(labels, model.k, result.labels, result.k)[1:, 1:]
    return (2 * counts > counts.sum(axis=0)) | (2 * counts > counts.sum(axis=1, keepdims=True))


def _can_place(model: Model, table: Table) -> bool:
    """Return whether the table still has the model's columns, each of the same kind."""
    return all(
        step.name in names_of(table)
        and isinstance(step, NumberStep) == (table.column(step.name).numbers is not None)
        for step in model.preparation.steps
    )
