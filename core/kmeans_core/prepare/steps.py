"""Scales or encodes one column of a table for clustering. The exported SQL does the same."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.prepare.ground import Ground
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.parse import level_key

# The level of an empty cell in a tick column, which holds only a mark such as "Y". It means no.
UNMARKED = ""
_UNSEEN, _NO_VALUE = -2, -1
_MOST_UNSEEN_NAMED = 50

# A function that writes the prepared values of some rows of a column into an array.
Writer = Callable[[Ints | slice, Floats], None]


@dataclass(frozen=True)
class NumberStep:
    """Turns a number or date x into `(form(x / log_unit) - center) * factor`, within `limits`."""

    name: str
    form: str  # the name of the column's transform, a key of FORMS
    center: float
    factor: float
    fill: float | None = None  # the value that fills gaps, in the column's units; None fills none
    is_date: bool = False  # whether the values are dates, as days since 1970
    limits: tuple[float, float] | None = None  # the range to which transformed values are clipped
    # What values are divided by before the transform, so that log(1+x) suits any unit.
    log_unit: float = 1.0
    # The globe on which a longitude column is measured, or None for other columns. `Preparation`
    # turns the longitude into kilometres east and of depth, and its latitude into kilometres north,
    # before they are scaled.
    ground: Ground | None = None

    @property
    def form_label(self) -> str:
        """Return the transform as a formula, such as "log(1+x/20)"."""
        label = FORMS[self.form].label
        return label if self.log_unit == 1 else f"{label.removesuffix(')')}/{self.log_unit:g})"

    def transform(self, values: Floats) -> Floats:
        return FORMS[self.form].apply(values if self.log_unit == 1 else values / self.log_unit)

    @property
    def width(self) -> int:
        return 2 if self.ground else 1

    def obstacles(self, column: Column) -> list[tuple[Mask, str]]:
        """Return the rows whose values cannot be prepared, as pairs of a mask and the reason."""
        if self.form not in ("log", "log1p", "sqrt"):
            return []
        low = numbers_of(column) <= 0 if self.form == "log" else numbers_of(column) < 0
        return [(low, f"{self.name} is too low for {FORMS[self.form].label}")]

    def remarks(self, column: Column) -> list[tuple[Mask, str]]:
        """Return the rows whose missing value is filled in, as pairs of a mask and a note."""
        if not column.missing or self.fill is None:
            return []
        return [(np.isnan(numbers_of(column)), f"{self.name} filled with the median")]

    def writer(self, column: Column) -> Writer:
        """Return a function that writes the prepared values of some of the column's rows."""
        numbers, fill = numbers_of(column), self.fill if column.missing else None

        def write(rows: Ints | slice, out: Floats) -> None:
            values = numbers[rows]
            if fill is not None:
                values = np.where(np.isnan(values), fill, values)
            values = self.transform(values)
            if self.limits:
                values = values.clip(*self.limits, out=out[:, 0])
            np.subtract(values, self.center, out=out[:, 0])
            out *= self.factor

        return write

    def in_own_units(self, prepared: Floats) -> Floats:
        """Return prepared values converted back to the column's own units."""
        return FORMS[self.form].inverse(prepared / self.factor + self.center) * self.log_unit


@dataclass(frozen=True)
class CategoryStep:
    """Turns a category into a column `(indicator - share) * factor` for each level.

    An unseen level is all zeros, which is the average row.
    """

    name: str
    levels: tuple[str, ...]  # the levels that get a prepared column of their own
    pooled: tuple[str, ...]  # rare levels; they share one more prepared column
    # The share of the rows in each level, and then in the pooled rare levels, if any.
    shares: tuple[float, ...]
    factor: float
    fill: str | None = None  # the level that fills missing values; None leaves them missing

    @property
    def width(self) -> int:
        return len(self.shares)

    def slots(self, column: Column) -> Ints:
        """Return the index of each row's indicator column, negative if missing or never seen."""
        return self.slots_of_levels(column.categories()[1])[column.categories()[0]]

    def slots_of_levels(self, levels: tuple[str, ...]) -> Ints:
        """Return the index of each level's indicator column, and lastly a missing value's."""
        known = {level_key(level): slot for slot, level in enumerate(self.levels)}
        known |= dict.fromkeys(map(level_key, self.pooled), len(self.levels))
        gap = _NO_VALUE if self.fill is None else known[level_key(self.fill)]
        return np.array([*(known.get(level_key(level), _UNSEEN) for level in levels), gap])

    def obstacles(self, column: Column) -> list[tuple[Mask, str]]:
        """Return the rows whose values cannot be prepared, as pairs of a mask and the reason."""
        return []

    def remarks(self, column: Column) -> list[tuple[Mask, str]]:
        """Return the rows that are encoded on an assumption, as pairs of a mask and a note."""
        codes, levels = column.categories()
        unseen = (self.slots_of_levels(levels) == _UNSEEN)[codes]
        found = [
            (codes == code, f'{self.name} "{levels[code]}" was not seen in the fit')
            for code in np.unique(codes[unseen])[:_MOST_UNSEEN_NAMED]
        ]
        found.append((unseen, f"This {self.name} was not seen in the fit"))
        if self.fill:
            found.append((codes < 0, f"{self.name} filled with its commonest value"))
        return found

    def writer(self, column: Column) -> Writer:
        """Return a function that writes the prepared values of some of the column's rows."""
        codes, levels = column.categories()
        slots = self.slots_of_levels(levels)
        # The prepared values, in shape (prepared columns, levels).
        values = (slots == np.arange(self.width)[:, None]) - np.array(self.shares)[:, None]
        values *= self.factor
        values[:, slots == _UNSEEN] = 0
        values[:, slots == _NO_VALUE] = np.nan

        def write(rows: Ints | slice, out: Floats) -> None:
            # A missing value has the code -1, which "wrap" maps to the last entry of `values`.
            values.take(codes[rows], axis=1, out=out.T, mode="wrap")

        return write


ColumnStep = NumberStep | CategoryStep
