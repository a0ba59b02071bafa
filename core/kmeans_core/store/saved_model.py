"""Bundles a model with what is needed to read a new table the way the fitted one was read."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.kmeans.fit import NearestCenter
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.steps import ColumnStep, NumberStep
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import source_for_steps
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.lookup import GROUP_KEY, Lookup
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.added_columns import free_stem
from kmeans_core.store.spellings import Spellings, spellings_in
from kmeans_core.store.usual_range import usual_range
from kmeans_core.tables.options import Kind, ReadOptions
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.dates import depends_on_day_order, zone_offset
from kmeans_core.tables.values.durations import DurationForm
from kmeans_core.tables.values.notations import Notation
from kmeans_core.tables.values.parse import Style

# A new row is "far" if its distance to the nearest centre exceeds `FAR_MULTIPLE` times the
# `FAR_QUANTILE` quantile of that distance among the fitted rows.
FAR_MULTIPLE = 1.5
FAR_QUANTILE = 0.99
_LARGEST_PREPARED = 1e120  # larger than any scaled value in a fit, yet safe to square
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


def largest_measurable(step: NumberStep) -> float:
    """Return the largest value, in the column's units, whose distance cannot overflow."""
    if step.limits:
        return np.inf
    with np.errstate(over="ignore"):
        return float(step.in_own_units(np.array(_LARGEST_PREPARED)))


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
        if not summary:  # a database has the columns under their own headings
            theirs = (lookup.source.column(each.theirs) for each in lookup.step.columns)
            pairs = zip(added, theirs, strict=True)
            added = [replace(new, header=_header(own) or own.name) for new, own in pairs]
        separator = lookup.source.reading.separator
        return cls(
            tuple(map(ModelColumn.for_steps, inputs)),
            tuple(added),
            ReadOptions(separator=separator, decimal=_decimal(read), day_first=_day_first(read)),
        )


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Holds a model, its steps, and how each of its columns was read."""

    model: Model
    method: str
    columns: tuple[ModelColumn, ...]  # a description of each clustered column
    reading: ReadOptions  # the fitted file's separator, decimal mark and order of dates
    far_distance: float
    label_column: str  # the name of the cluster column in an export of the fitted table
    shaping: Shaping = field(default_factory=Shaping)  # the steps that run before clustering
    source_columns: tuple[ModelColumn, ...] = ()  # a description of each column that the steps read
    joined: tuple[JoinedSource, ...] = ()  # a description of each table that the steps join

    @classmethod
    def of(cls, result: Result, progress: Progress = SILENT) -> Self:
        """Build the saved form of a result's model, with the cluster names that the user sees."""
        model = result.named_model
        columns = [result.table.column(name) for name in model.preparation.spans]
        found, shaping = result.table.reading, result.working.shaping
        source = source_for_steps(result.source, result.recipe)
        shaped = [source.column(each.name) for each in shaping.fields]
        made = {name for step in shaping.steps for name in step.new_columns()}
        read = [*shaped, *(column for column in columns if column.name not in made)]
        return cls(
            model,
            result.recipe.method,
            tuple(map(ModelColumn.of, columns)),
            ReadOptions(
                separator=found.separator, decimal=_decimal(read), day_first=_day_first(read)
            ),
            _far_distance(result, progress),
            free_stem(result.table),
            shaping,
            tuple(map(ModelColumn.for_steps, shaped)),
            tuple(map(JoinedSource.of, result.working.lookups)),
        )

    def of_joined(self, place: int) -> Self:
        """Return the model with one of its joined tables as the source, to read that table."""
        source, summary = self.joined[place], self.shaping.joins[place].summary
        return replace(
            self,
            reading=source.reading,
            shaping=summary or Shaping(),
            source_columns=source.inputs,
            joined=(),
        )

    def copied_columns(self) -> dict[str, ReadOptions]:
        """Return the final columns whose cells a join copies, each with its file's options."""
        steps = self.shaping.steps
        last = max((place for place, step in enumerate(steps) if step.group_key), default=-1)
        sources = self.joined[len(joins_in(steps[: last + 1])) :]
        return {
            name: source.reading
            for step, source in zip(joins_in(steps[last + 1 :]), sources, strict=True)
            for name in step.new_columns()
            if step.summaries is None
        }

    def far(self, points: Floats, assignment: Assignment) -> Mask:
        """Return a mask of the prepared points that lie far from every centre."""
        limit = self.far_distance**2
        far = assignment.squared_distances > limit
        if far.any() and not _goes_by_nearest_center(self.model, self.method):
            doubtful = apply_metric(points[far], self.model.metric)
            far[far] = NearestCenter(self.model.centers).assign(doubtful).squared_distances > limit
        return far


def _goes_by_nearest_center(model: Model, method: str) -> bool:
    return METHODS[method].by_nearest_center and model.part_map is None and model.prices is None


def _decimal(columns: list[Column]) -> str | None:
    """Return the decimal mark that all number columns share, or None."""
    marks = {column.style.decimal for column in columns if column.kind == "number"}
    return marks.pop() if len(marks) == 1 else None


def _day_first(columns: list[Column]) -> bool | None:
    """Return whether the dates put the day first, or None if all are like 2024-04-03."""
    dates = (column for column in columns if column.kind == "date")
    ordered = (column for column in dates if depends_on_day_order(column.cells))
    return next((column.style.day_first for column in ordered), None)


def _far_distance(result: Result, progress: Progress) -> float:
    centers = result.model.centers
    nearest = result.assignment
    if not _goes_by_nearest_center(result.model, result.recipe.method):
        nearest = NearestCenter(centers).assign(result.points, progress)
    usual = np.sqrt(np.quantile(nearest.squared_distances, FAR_QUANTILE))
    # Keep the limit above rounding error, for fits in which nearly all rows sit exactly on their
    # centres.
    distance = max(FAR_MULTIPLE * usual, 1e-6 * np.abs(centers).max())
    return float(f"{distance:.3g}")  # rounded, so as not to reveal one row's distance
