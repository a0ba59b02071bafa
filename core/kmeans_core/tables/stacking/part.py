"""Describes one of several stacked files, and uses the others to settle its ambiguous cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.survey import Survey, SurveyedColumn
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import as_text
from kmeans_core.tables.values.parse import read_values


@dataclass(frozen=True)
class Part:
    """Holds what is known of one file or sheet after reading it alone."""

    label: str  # the name of this file or sheet in the stacked table's column "Source"
    table: Table  # the file's column names, styles and cell types; the rows may be left out
    samples: tuple[pa.Array, ...]  # some of each column's cells that are not missing
    n_rows: int
    is_sheet: bool = False  # whether this sheet came with "all sheets", and was not picked by name
    # Whether the way this file was read must not change, because a project already rests on it.
    is_settled: bool = False

    @classmethod
    def of(cls, label: str, table: Table, *, is_settled: bool = False) -> "Part":
        """Describe a table that is already in memory as one of the stacked files."""
        survey = Survey([column.name for column in table.columns])
        survey.add(grid_of([column.cells for column in table.columns]))
        samples = samples_of(survey, range(len(table.columns)))
        return cls(label, table, samples, table.n_rows, is_settled=is_settled)


def samples_of(survey: Survey, places: Sequence[int]) -> tuple[pa.Array, ...]:
    draw = survey.draw.grid()
    return tuple(SurveyedColumn(survey, draw, place).non_missing() for place in places)


@dataclass(frozen=True)
class _Doubt:
    """An ambiguity that a file's cells may leave open, such as decimal point or decimal comma."""

    field: str  # the name of the setting in doubt, in both `Style` and `ReadOptions`
    readings: tuple[Any, Any]
    kind: str  # the kind of column whose cells can settle the doubt
    notice: str

    def _columns(self, part: Part) -> list[tuple[Column, pa.Array]]:
        pairs = zip(part.table.columns, part.samples, strict=True)
        return [(column, cells) for column, cells in pairs if column.kind == self.kind]

    def proven_in(self, part: Part) -> set[Any]:
        """Return each notation that parses more of some column in this file than its rival."""
        proven = set()
        for column, cells in self._columns(part):
            styles = (replace(column.style, loose=False, **{self.field: r}) for r in self.readings)
            first, second = (np.isfinite(read_values(cells, style)).sum() for style in styles)
            if first != second:
                proven.add(self.readings[int(second > first)])
        return proven

    def habit_of(self, part: Part) -> tuple[str | None, str]:
        """Return a file's cell separator and date separator, which files from one system share."""
        cells = self._columns(part)[:1] if self.kind == "date" else []
        dates = [text for _, some in cells for text in as_text(some[:1]).to_pylist()]
        return part.table.reading.separator, re.sub(r"\d", "", "".join(dates))[:1]

    def settle(self, part: Part, reading: Any) -> Part:
        change, table = {self.field: reading}, part.table
        columns = tuple(replace(c, style=replace(c.style, **change)) for c in table.columns)
        notices = tuple(notice for notice in table.notices if notice.name != self.notice)
        found = replace(table.reading, **change)
        return replace(part, table=replace(table, columns=columns, reading=found, notices=notices))


_DOUBTS = (
    _Doubt("decimal", (".", ","), "number", "decimal-mark"),
    _Doubt("day_first", (True, False), "date", "date-order"),
)


def with_doubts_settled(parts: Sequence[Part], options: ReadOptions) -> list[Part]:
    """Return the stacked files with cells such as 1,250 and 03/04/2024 read as the others show.

    A file whose own cells prove a notation keeps it. Any other takes the user's choice, or else the
    notation that all files written like it prove.
    """
    settled = list(parts)
    for doubt in _DOUBTS:
        proofs, habits = [*map(doubt.proven_in, settled)], [*map(doubt.habit_of, settled)]
        by_habit: dict[object, set[Any]] = {}
        for habit, proven in zip(habits, proofs, strict=True):
            by_habit.setdefault(habit, set()).update(proven)
        asked = getattr(options, doubt.field)
        for at, part in enumerate(settled):
            readings = by_habit[habits[at]] if asked is None else {asked}
            if len(readings) == 1 and not (proofs[at] or part.is_settled):
                settled[at] = doubt.settle(part, *readings)
    return settled
