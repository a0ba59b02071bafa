"""A fitted preparation: it turns the rows of any table with the right columns into points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.parse import level_key

BLANK = ""  # the level of an empty cell in a column that holds only one mark or nothing
_UNSEEN, _NO_VALUE = -2, -1
_MOST_UNSEEN_NAMED = 50


class RowNotes:
    """At most one remark for each row: the first one made."""

    def __init__(self, n_rows: int) -> None:
        self.codes = np.full(n_rows, -1, np.int32)  # into `texts`
        self.texts: list[str] = []

    def add(self, rows: Mask, text: str) -> None:
        fresh = rows & (self.codes < 0) if rows.any() else rows
        if fresh.any():
            self.codes[fresh] = len(self.texts)
            self.texts.append(text)

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]] if self.codes[row] >= 0 else ""


@dataclass(frozen=True)
class NumberStep:
    """One number or date column becomes `(form(x) - center) * factor`."""

    name: str
    form: str  # a key of FORMS
    center: float
    factor: float
    fill: float | None = None  # in the column's own units; None leaves a row with a gap out
    is_date: bool = False  # then x counts days since 1970

    @property
    def width(self) -> int:
        return 1

    def obstacles(self, column: Column) -> list[tuple[Mask, str]]:
        """The rows that cannot be placed, with the reason."""
        found = []
        if column.missing and self.fill is None:
            found.append((np.isnan(numbers_of(column)), f"no {self.name}"))
        if self.form in ("log", "log1p", "sqrt"):
            low = numbers_of(column) <= 0 if self.form == "log" else numbers_of(column) < 0
            found.append((low, f"{self.name} is too low for {FORMS[self.form].label}"))
        return found

    def remarks(self, column: Column) -> list[tuple[Mask, str]]:
        """The rows that are placed on an assumption, with the assumption."""
        if not column.missing:
            return []
        return [(np.isnan(numbers_of(column)), f"{self.name} filled with the median")]

    def write(self, column: Column, rows: Ints | slice, out: Floats) -> None:
        values = numbers_of(column)[rows]
        if column.missing and self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        np.subtract(FORMS[self.form].apply(values), self.center, out=out[:, 0])
        out *= self.factor

    def in_own_units(self, prepared: Floats) -> Floats:
        return FORMS[self.form].inverse(prepared / self.factor + self.center)


@dataclass(frozen=True)
class CategoryStep:
    """One category column becomes `(is it this level - share) * factor` for each level.

    An unseen level is all zeros, which is the average row.
    """

    name: str
    levels: tuple[str, ...]  # each with a prepared column of its own
    pooled: tuple[str, ...]  # rare levels; they share one more prepared column
    shares: tuple[float, ...]  # one for each prepared column
    factor: float
    fill: str | None = None  # the level that a gap is read as; None leaves the row out

    @property
    def width(self) -> int:
        return len(self.shares)

    def slots(self, column: Column) -> Ints:
        """The prepared column that each row falls in, or a negative mark."""
        known = {level_key(level): slot for slot, level in enumerate(self.levels)}
        known |= dict.fromkeys(map(level_key, self.pooled), len(self.levels))
        codes, levels = column.categories()
        gap = _NO_VALUE if self.fill is None else known[level_key(self.fill)]
        return np.array([*(known.get(level_key(level), _UNSEEN) for level in levels), gap])[codes]

    def obstacles(self, column: Column) -> list[tuple[Mask, str]]:
        return [(column.categories()[0] < 0, f"no {self.name}")] if self.fill is None else []

    def remarks(self, column: Column) -> list[tuple[Mask, str]]:
        codes, levels = column.categories()
        unseen = self.slots(column) == _UNSEEN
        found = [
            (codes == code, f'{self.name} "{levels[code]}" was not seen in the fit')
            for code in np.unique(codes[unseen])[:_MOST_UNSEEN_NAMED]
        ]
        found.append((unseen, f"This {self.name} was not seen in the fit"))
        if self.fill:
            found.append((codes < 0, f"{self.name} filled with its commonest value"))
        return found

    def write(self, column: Column, rows: Ints | slice, out: Floats) -> None:
        slots = self.slots(column)[rows]
        for slot, share in enumerate(self.shares):
            out[:, slot] = ((slots == slot) - share) * self.factor
        out[slots == _UNSEEN] = 0


Step = NumberStep | CategoryStep


@dataclass(frozen=True, eq=False)
class Prepared:
    """The rows of a table that can be clustered, as points."""

    points: Floats  # (len(rows), width), in Fortran order
    rows: Ints  # their numbers in the table, rising
    notes: RowNotes  # for all rows of the table

    def for_all_rows(self, values: np.ndarray, gap: float) -> np.ndarray:
        """One value a point spread over the table's rows, with `gap` for the rows left out."""
        if len(self.rows) == len(self.notes.codes):
            return values
        spread = np.full(len(self.notes.codes), gap, values.dtype)
        spread[self.rows] = values
        return spread


@dataclass(frozen=True)
class Preparation:
    steps: tuple[Step, ...]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The prepared columns that each table column became."""
        ends = np.cumsum([step.width for step in self.steps]).tolist()
        return {s.name: slice(end - s.width, end) for s, end in zip(self.steps, ends, strict=True)}

    def apply(
        self, table: Table, left_out: RowNotes | None = None, progress: Progress = SILENT
    ) -> Prepared:
        """Prepare `table`, which has each step's column. Rows noted in `left_out` stay out."""
        notes = left_out or RowNotes(table.n_rows)
        columns = [(step, table.column(step.name)) for step in self.steps]
        for step, column in columns:
            progress.check()
            for blocked, reason in step.obstacles(column):
                notes.add(blocked, f"Left out: {reason}")
        rows = np.flatnonzero(notes.codes < 0)
        for step, column in columns:
            for assumed, remark in step.remarks(column):
                notes.add(assumed, remark)

        points = np.empty((len(rows), sum(step.width for step in self.steps)), order="F")
        selection = slice(None) if len(rows) == table.n_rows else rows

        def write(pair: tuple[Step, Column]) -> None:
            progress.check()
            step, column = pair
            step.write(column, selection, points[:, self.spans[step.name]])

        parallel_map(write, columns)
        return Prepared(points, rows, notes)
