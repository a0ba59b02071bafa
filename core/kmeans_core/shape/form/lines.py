"""Samples a table of transactions, and measures its columns so that their roles can be guessed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.shape.frame import Frame, View
from kmeans_core.tables.ids import rule_for_values
from kmeans_core.tables.table import Column
from kmeans_core.vocabulary.names import id_words

ROWS_LOOKED_AT = 100_000
MOST_MARKS = 40  # the most distinct values in a column of statuses, currencies or actions
_FEWEST_PEOPLE_DRAWN = 1_000
_STRETCHES = 50
# A column is constant within groups if this share of them has one value. A few customers move, or
# have a typo.
_CONSTANT_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class Sampled:
    """One column of a transaction table, in the sampled rows. `whole` has it in all rows."""

    column: Column
    whole: View
    progress: Progress

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def words(self) -> set[str]:
        return id_words(self.name)

    @cached_property
    def codes(self) -> Ints:
        """Return a number for each line's value, and -1 for a blank."""
        rule = "loose" if self.column.kind == "number" else rule_for_values(self.column)
        return View(self.column).ids(rule, self.progress)[0]

    @cached_property
    def numbers(self) -> Floats:
        return View(self.column).numbers(self.progress)

    @cached_property
    def known(self) -> Floats:
        return self.numbers[~np.isnan(self.numbers)]

    @cached_property
    def n_filled(self) -> int:
        return int(np.count_nonzero(self.codes >= 0))

    @cached_property
    def n_distinct(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes + 1)[1:]))

    @cached_property
    def value_counts(self) -> dict[str, int]:
        """Return a category's values with their numbers of lines, commonest first. "" is a blank.

        All lines are counted, since a rare status or currency matters too. The result is empty
        for a column with too many values to mark anything.
        """
        if self.column.kind != "category" or self.n_distinct > MOST_MARKS:
            return {}
        codes, levels = self.whole.levels()
        blanks, *counts = np.bincount(codes + 1, minlength=len(levels) + 1).tolist()
        found = sorted(zip(levels.to_pylist(), counts, strict=True), key=lambda pair: -pair[1])
        return {value: count for value, count in [*found, ("", blanks)] if count}

    @cached_property
    def is_whole(self) -> bool:
        return self.column.kind == "number" and not (self.known % 1).any()

    @cached_property
    def may_hold_ids(self) -> bool:
        """Return whether the values are words, or whole numbers that are not amounts of money."""
        if self.column.kind != "number":
            return self.column.kind != "date" and self.n_filled > 0
        has_unit = self.column.prefix.strip("# ") or self.column.suffix
        return self.is_whole and not has_unit and self.n_filled > 0 and self.known.min() >= 0


def sample_columns(frame: Frame, rows: Ints, progress: Progress) -> dict[str, Sampled]:
    """Return each column of the table in these sampled rows, by its name."""

    def sampled(view: View) -> Sampled:
        progress.check()
        if view.kept is None and len(rows) == frame.n_rows:
            return Sampled(view.column, view, progress)
        cells = pa.chunked_array([view.cells_at(rows)])
        return Sampled(replace(view.column, cells=cells), view, progress)

    return {name: sampled(view) for name, view in frame.views.items()}


def rows_of_some_people(people: Ints) -> Ints:
    """Return all rows of a sample of people. `people` numbers each row's person.

    The first rows would not do: in a file sorted by date, they hold one order of each person.
    """
    every = max(1, min(len(people) // ROWS_LOOKED_AT, (people.max() + 1) // _FEWEST_PEOPLE_DRAWN))
    rows = np.flatnonzero((people >= 0) & (people % every == 0))
    return rows[stretches_of_rows(len(rows))] if len(rows) > 2 * ROWS_LOOKED_AT else rows


def stretches_of_rows(n_rows: int) -> Ints:
    """Return runs of adjacent rows from all over a table. An order's lines are adjacent."""
    if n_rows <= ROWS_LOOKED_AT:
        return np.arange(n_rows)
    length = ROWS_LOOKED_AT // _STRETCHES
    starts = np.linspace(0, n_rows - length, _STRETCHES).astype(np.intp)
    return np.unique(starts[:, None] + np.arange(length))


def mixed_share(groups: Ints, codes: Ints) -> float:
    """Return the share of groups whose rows differ in value, among the groups with several rows."""
    known = (groups >= 0) & (codes >= 0)
    groups, codes = groups[known], codes[known]
    if not len(groups):
        return 0.0
    some_value = np.zeros(groups.max() + 1, codes.dtype)
    some_value[groups] = codes
    mixed = len(np.unique(groups[codes != some_value[groups]]))
    return mixed / max(1, int(np.count_nonzero(np.bincount(groups) > 1)))


def is_constant_within(groups: Ints, codes: Ints) -> bool:
    """Return whether nearly every group has the same value in all its rows."""
    return mixed_share(groups, codes) <= 1 - _CONSTANT_SHARE


def typical_span(groups: Ints, days: Floats) -> float:
    """Return the median time from first to last line, among the groups with several lines."""
    known = (groups >= 0) & ~np.isnan(days)
    groups, days = groups[known], days[known]
    sizes = np.bincount(groups)
    if not (sizes > 1).any():
        return 0.0
    first, last = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(first, groups, days)
    np.maximum.at(last, groups, days)
    return float(np.median((last - first)[sizes > 1]))
