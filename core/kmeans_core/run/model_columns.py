"""Records how a fit read its columns, so that a new file or a query can read them alike."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.sql_dialects import SqlType
from kmeans_core.prepare.steps import ColumnStep, NumberStep
from kmeans_core.run.spellings import Spellings, spellings_in
from kmeans_core.run.usual_range import usual_range
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.lookup import GROUP_KEY, Lookup
from kmeans_core.tables.options import Kind, ReadOptions
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.dates import depends_on_day_order, zone_offset
from kmeans_core.tables.values.durations import DurationForm
from kmeans_core.tables.values.notations import Notation
from kmeans_core.tables.values.parse import Style

_ROWS_FOR_A_SIZE = 10_000

Writing = Literal["plain", "loose", "yes_no", "numbers"]


@dataclass(frozen=True)
class ModelColumn:
    """Records how a column was read for the fit, so that a new file can be read the same way."""

    name: str
    kind: Kind
    missing_values: tuple[str, ...]
    missing_ranges: tuple[tuple[float, float], ...]
    numeric_codes: bool  # whether the column is a category of numbers: "NA" is a gap, "1.0" is "1"
    unit: str
    written_as: Writing
    spellings: Spellings
    header: str = ""  # the file's own heading, if it differs from `name` in its spaces
    duration: DurationForm = ""
    # The median size of the column's numbers, to infer a new file's unit.
    typical: float | None = None
    order: tuple[str, ...] = ()  # ratings from low to high, which are read as 1, 2 and so on
    notation: Notation = ""
    last_short_year: int | None = None  # the latest year that a two-digit year can mean
    in_utc: bool = False
    # The fitted times' offset from UTC in minutes; None if they differ.
    zone_offset: int | None = 0
    # Answers such as "more than 4", with their values.
    open_ends: tuple[tuple[str, float], ...] = ()
    # The usual range of the fitted values, to warn when a new file's lie outside it.
    usual_range: tuple[float, float] | None = None
    sql_type: SqlType | None = None  # the column's type, if it was read from a database server

    @classmethod
    def of(cls, column: Column) -> Self:
        """Describe a column of the fitted table."""
        style = column.style
        return cls(
            column.name,
            column.kind,
            style.missing_values,
            style.missing_ranges,
            style.otherwise_numbers,
            unit_of(style),
            _writing(style),
            spellings_in(column),
            _header(column),
            style.duration if column.kind == "number" and not style.order else "",
            typical_size(numbers_of(column)) if column.kind == "number" else None,
            style.order,
            style.notation if column.kind == "number" else "",
            style.last_short_year,
            style.in_utc,
            zone_offset(column.cells) if column.kind == "date" and not style.in_utc else 0,
            open_ends=_open_ends(style),
            usual_range=usual_range(column),
            sql_type=style.sql_type,
        )

    @classmethod
    def for_steps(cls, column: Column) -> Self:
        """Describe a column that steps read, without storing any of its text.

        It may hold ids or names, so spellings are kept only for codes with value labels.
        """
        if column.numbers is None and not column.style.labels:
            column = replace(column, cells=column.cells[:0])
        return replace(cls.of(column), usual_range=None)

    @property
    def source_name(self) -> str:
        """Return the column's name in a database table that was loaded from the fitted file."""
        return self.header or self.name

    def levels_under(self, step: ColumnStep | None) -> tuple[str, ...]:
        """Return the category levels or rating words that the model knows for this column."""
        if step is None:
            return self.order or tuple(dict.fromkeys(level for _, level in self.spellings))
        return self.order if isinstance(step, NumberStep) else (*step.levels, *step.pooled)

    def typical_under(self, step: ColumnStep | None) -> float:
        """Return the typical size of the column's numbers.

        Format 1 did not store it, so it is then estimated from the step's centre and scale.
        """
        if self.typical is not None or not isinstance(step, NumberStep):
            return self.typical or 0.0
        return float(np.abs(step.in_own_units(np.array([-0.5, 0.5]))).max())


def _open_ends(style: Style) -> tuple[tuple[str, float], ...]:
    """Return answers such as "more than 4" with their values, except those marked as missing."""
    marks = {mark.strip().lower() for mark in style.missing_values}
    return tuple(end for end in style.open_ends if style.kind == "number" and end[0] not in marks)


def typical_size(values: Floats) -> float:
    """Return the median absolute value of the non-zero numbers, or 0 if there are none.

    It is rounded to one significant figure, so that it does not reveal a row's value.
    """
    sizes = np.abs(values[:: max(1, len(values) // _ROWS_FOR_A_SIZE)])
    sizes = sizes[sizes > 0] if (sizes > 0).any() else np.abs(values[np.abs(values) > 0])
    return float(f"{np.median(sizes):.1g}") if len(sizes) else 0.0


def _header(column: Column) -> str:
    header = column.header.replace("\ufeff", "")
    return header if header != column.name and " ".join(header.split()) == column.name else ""


def _writing(style: Style) -> Writing:
    if style.kind == "date":
        return "numbers" if style.from_numbers else "plain"
    if style.kind != "number" or style.order:
        return "plain"
    return "yes_no" if style.yes_no else "loose" if style.loose else "plain"


def unit_of(style: Style) -> str:
    """Return a number column's unit, such as "$" or "kg", or "" if it has none."""
    return (style.prefix + style.suffix).strip() if style.kind == "number" else ""


@dataclass(frozen=True)
class JoinedSource:
    """Records how a joined table was read for the fit."""

    # The joined table's keys, and the columns that its summary reads.
    inputs: tuple[ModelColumn, ...]
    added: tuple[ModelColumn, ...]  # the columns that the join adds, under their new names
    reading: ReadOptions

    @classmethod
    def of(cls, lookup: Lookup) -> Self:
        summary, keys = lookup.shaping.summary, [key.theirs for key in lookup.step.on]
        names = dict.fromkeys([*keys, *(each.name for each in summary.fields)] if summary else keys)
        inputs = [lookup.source.column(name) for name in names if name != GROUP_KEY]
        read = inputs if summary else [*inputs, *lookup.columns]
        added = [ModelColumn.for_steps(column) for column in lookup.columns]
        # Keep the joined columns' original headings, under which a database has them.
        if not summary:
            theirs = (lookup.source.column(each.theirs) for each in lookup.step.columns)
            pairs = zip(added, theirs, strict=True)
            added = [replace(new, header=_header(own) or own.name) for new, own in pairs]
        return cls(
            tuple(map(ModelColumn.for_steps, inputs)),
            tuple(added),
            shared_reading(read, lookup.source.reading.separator),
        )


@dataclass(frozen=True)
class StepsModel:
    """Holds steps with how their columns were read, which is all that writing their SQL needs."""

    shaping: Shaping
    source_columns: tuple[ModelColumn, ...]
    reading: ReadOptions
    joined: tuple[JoinedSource, ...] = ()

    def of_joined(self, place: int) -> "StepsModel":
        """Return what is needed to write a joined table's SQL: its columns and any grouping."""
        source, summary = self.joined[place], self.shaping.joins[place].summary
        return StepsModel(summary or Shaping(), source.inputs, source.reading)


def shared_reading(columns: list[Column], separator: str | None = None) -> ReadOptions:
    """Return the options that hold the decimal mark and order of dates which the columns share."""
    return ReadOptions(
        separator=separator, decimal=_decimal(columns), day_first=_day_first(columns)
    )


def _decimal(columns: list[Column]) -> str | None:
    """Return the decimal mark that all number columns share, or None."""
    marks = {column.style.decimal for column in columns if column.kind == "number"}
    return marks.pop() if len(marks) == 1 else None


def _day_first(columns: list[Column]) -> bool | None:
    """Return whether the dates put the day first, or None if all are like 2024-04-03."""
    dates = (column for column in columns if column.kind == "date")
    ordered = (column for column in dates if depends_on_day_order(column.cells))
    return next((column.style.day_first for column in ordered), None)
