"""Applies learned scaling and encoding, to turn any table with the same columns into points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.methods.columns import Columns, Gaps
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.prepare.columns import gaps
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.place import Place
from kmeans_core.prepare.steps import UNMARKED, ColumnStep, NumberStep, Writer
from kmeans_core.tables.table import Column, Table, numbers_of

TOO_MANY_GAPS = "fewer than half of the columns are known"
NO_DATA = "no data in the columns used"
ONE_ANSWER_NOTE = "the same answer to every rating"


@dataclass(frozen=True, eq=False)
class Prepared:
    """Holds the rows of a table that can be clustered, as points."""

    # The prepared rows, shape (len(rows), width), in Fortran order. A missing value is replaced by
    # a finite stand-in.
    points: Floats
    rows: Ints  # each point's row number in the table, in rising order
    notes: RowNotes  # the notes on all rows of the table, including those left out
    gaps: Gaps | None = None
    weights: Floats | None = None  # each point's weight; None counts each once
    # Each prepared column's kind and levels; set only for points that will be fitted.
    columns: Columns = ()

    @property
    def table_weights(self) -> Floats | None:
        """Return a weight for every row of the table, with 0 for the rows left out."""
        return None if self.weights is None else self.for_all_rows(self.weights, 0)

    def for_all_rows(self, values: np.ndarray, gap: float) -> np.ndarray:
        """Return the points' values by table row, with `gap` for the rows left out."""
        if len(self.rows) == len(self.notes.codes):
            return values
        spread = np.full(len(self.notes.codes), gap, values.dtype)
        spread[self.rows] = values
        return spread

    def without(self, dropped: Mask, reason: str) -> "Prepared":
        """Return a copy in which the `dropped` points are left out too, for this reason."""
        in_table, kept = self.for_all_rows(dropped, False), ~dropped
        notes = self.notes.cleared(in_table)
        notes.leave_out(in_table, reason)
        gaps = self.gaps and self.gaps.of_subset(np.flatnonzero(kept))
        weights = None if self.weights is None else self.weights[kept]
        points = np.asfortranarray(self.points[kept])
        return Prepared(points, self.rows[kept], notes, gaps, weights, self.columns)


@dataclass(frozen=True)
class RowRules:
    """Holds the settings that act on a whole row, such as how many values it must have.

    The defaults are those of files saved in format 1.
    """

    keeps_gaps: bool = False  # whether a row with an unfilled missing value is still clustered
    # A row with fewer values than this is left out. Tick columns, where blank means no, do not
    # count.
    least_known: int = 0
    # The names of number columns that share a rating scale.
    batteries: tuple[tuple[str, ...], ...] = ()
    without_level: bool = False  # whether each row's mean rating is subtracted from its ratings
    without_one_answer: bool = False  # whether rows with one answer to all ratings are left out
    # The names of number columns that form a series over time.
    series: tuple[tuple[str, ...], ...] = ()
    by_shape: bool = False  # whether a row's mean is subtracted within each series

    @property
    def centred_sets(self) -> tuple[tuple[str, ...], ...]:
        """Return the sets of ratings and time series from which each row's mean is subtracted."""
        return self.batteries * self.without_level + self.series * self.by_shape


@dataclass(frozen=True)
class Preparation:
    """Holds all that turns a row into a point: each column's scaler or encoder, and row rules."""

    steps: tuple[ColumnStep, ...]
    rules: RowRules = field(default_factory=RowRules)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Return, for each table column, the slice of the prepared columns that it became."""
        ends = np.cumsum([step.width for step in self.steps]).tolist()
        return {s.name: slice(end - s.width, end) for s, end in zip(self.steps, ends, strict=True)}

    @property
    def width(self) -> int:
        return sum(step.width for step in self.steps)

    @cached_property
    def places(self) -> tuple[Place, ...]:
        """Return the scalers of the latitude and longitude pairs."""
        numbers = {step.name: step for step in self.steps if isinstance(step, NumberStep)}
        return tuple(
            Place(numbers[step.ground.latitude], step, step.ground)
            for step in numbers.values()
            if step.ground
        )

    def in_degrees(self, points: Floats) -> dict[str, Floats]:
        """Return the points' latitudes and longitudes in degrees, by column name."""
        found: dict[str, Floats] = {}
        for place in self.places:
            kilometres = points[:, place.indices(self.spans)] / place.factors + place.centers
            found |= dict(zip(place.names, place.ground.degrees(kilometres), strict=True))
        return found

    def apply(
        self, table: Table, left_out: RowNotes | None = None, progress: Progress = SILENT
    ) -> Prepared:
        """Turn a table's rows into points, except the unusable ones and those in `left_out`."""
        notes = left_out or RowNotes(table.n_rows)
        columns = [(step, table.column(step.name)) for step in self.steps]
        counted = [(step, column) for step, column in columns if step.fill != UNMARKED]
        unfilled = [column for step, column in counted if step.fill is None and column.missing]
        required = [] if self.rules.keeps_gaps else unfilled
        leave_out_unusable(notes, table, [column for _, column in counted], required, self.rules)
        for step, column in columns:
            progress.check()
            for blocked, reason in step.obstacles(column):
                notes.leave_out(blocked, reason)
        for place in self.places:
            for blocked, reason in place.obstacles(table):
                notes.leave_out(blocked, reason)
        rows = np.flatnonzero(notes.codes < 0).astype(np.int32)
        partly_known = unfilled if self.rules.keeps_gaps else []
        for column in partly_known:
            notes.add(gaps(column), f"Placed without {column.name}")
        for step, column in columns:
            for assumed, remark in step.remarks(column):
                notes.add(assumed, remark)

        points = self._points(table, rows, progress)
        if not partly_known:
            return Prepared(points, rows, notes)
        return Prepared(points, rows, notes, _zero_the_gaps(points, progress))

    def _points(self, table: Table, rows: Ints, progress: Progress) -> Floats:
        """Return the prepared values of these rows, with NaN in the gaps."""
        paired = {name for place in self.places for name in place.names}
        single = (step for step in self.steps if step.name not in paired)
        writers = [(s.writer(table.column(s.name)), self.spans[s.name]) for s in single]
        points = np.empty((len(rows), self.width), order="F")
        chosen = slice(None) if len(rows) == table.n_rows else rows.astype(np.intp)

        def write_column(pair: tuple[Writer, slice]) -> None:
            progress.check()
            write, span = pair
            write(chosen, points[:, span])

        parallel_map(write_column, writers)
        for place in self.places:
            points[:, place.indices(self.spans)] = place.prepared(table, chosen)
        for names in self.rules.centred_sets:
            remove_level(points, [self.spans[name].start for name in names])
        return points


def leave_out_unusable(
    notes: RowNotes,
    table: Table,
    counted: Sequence[Column],
    required: Sequence[Column],
    rules: RowRules,
) -> None:
    """Mark as left out the rows that cannot be given a cluster.

    Those have a gap in a `required` column, too few values among the `counted` columns or, if the
    rules say so, one answer to every rating.
    """
    for column in counted if len(counted) == rules.least_known else required:
        if column.missing:
            notes.leave_out(gaps(column), f"no {column.name}")
    gappy = [column for column in counted if column.missing]
    if len(counted) - len(gappy) < rules.least_known:
        known = np.full(table.n_rows, len(counted), np.int32)
        for column in gappy:
            known -= gaps(column)
        notes.leave_out(known == 0, NO_DATA)
        notes.leave_out(known < rules.least_known, TOO_MANY_GAPS)
    if rules.without_one_answer and rules.batteries:
        notes.leave_out(one_answer_rows(table, rules.batteries), ONE_ANSWER_NOTE)


def one_answer_rows(table: Table, batteries: Sequence[Sequence[str]]) -> Mask:
    """Return which rows answer over half of each set of ratings, with one answer throughout."""
    same = np.ones(table.n_rows, bool)
    for battery in batteries:
        answers = [numbers_of(table.column(name)) for name in battery]
        same &= reduce(np.fmin, answers) == reduce(np.fmax, answers)
        same &= sum(~np.isnan(column) for column in answers) > len(answers) / 2
    return same


def remove_level(points: Floats, places: list[int]) -> None:
    """Subtract from the given columns each row's mean over them, in place.

    For ratings this gives ipsative scores, and for a series its shape.
    """
    values = points[:, places]
    known = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    points[:, places] = values - (np.nansum(values, axis=1) / known)[:, None]


def _zero_the_gaps(points: Floats, progress: Progress) -> Gaps | None:
    """Replace each NaN by 0, in place, and return where they were."""

    def find(block: slice) -> tuple[Ints, Mask]:
        is_gap = np.isnan(points[block])
        np.copyto(points[block], 0, where=is_gap)
        rows = np.flatnonzero(is_gap.any(axis=1))
        return block.start + rows, is_gap[rows]

    parts = map_blocks(find, len(points), points.shape[1], progress)
    if not any(len(rows) for rows, _ in parts):
        return None
    return Gaps(*map(np.concatenate, zip(*parts, strict=True)))
