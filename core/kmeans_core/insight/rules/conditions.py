"""Defines the yes-or-no conditions that rules are made of, and their exact wording."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.base.wording import join_names, level_label
from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.tables.table import Column

_DATE_UNITS = ("Y", "M", "D", "h", "m", "s")
_CLOCK_STEPS = (3_600, 1_800, 600, 300, 60, 30, 10)  # round durations in seconds, roundest first
_DATE_SLACK = 1e-9  # this fraction of a day absorbs floating-point error in a time of day
_SIDES = {"latitude": ("south of", "north of"), "longitude": ("west of", "east of")}


@dataclass(frozen=True, eq=False)
class Feature:
    """Holds a column that rules may test, in its own units and for all rows of the table."""

    name: str
    # Each row's number (NaN if missing), or its index into `levels` (-1 if missing).
    values: np.ndarray
    levels: tuple[str, ...] | None = None
    is_date: bool = False  # whether the values are dates, as days since 1970
    column: Column | None = None  # the source column, whose unit is used to write a limit

    @property
    def is_duration(self) -> bool:
        return bool(self.column and self.column.style.duration)


@dataclass(frozen=True)
class Limit:
    """Tests whether a number is above `value` or at most that, or a date is from it or before."""

    feature: Feature
    value: float
    above: bool
    or_missing: bool = False

    def holds(self, rows: Ints | slice) -> Mask:
        values = self.feature.values[rows]
        edge = self.value - _DATE_SLACK if self.feature.is_date else self.value
        # NaN fails every comparison, so negating the opposite test includes missing values.
        if self.or_missing:
            return ~(values <= edge if self.above else values > edge)
        return values > edge if self.above else values <= edge

    def opposite(self, has_gaps: bool) -> Self:
        return replace(self, above=not self.above, or_missing=has_gaps and not self.or_missing)

    @property
    def text(self) -> str:
        if self.feature.is_date:
            words = f"{'from' if self.above else 'before'} {_moment_text(self.value)}"
        elif self.feature.column and (order := self.feature.column.style.order):
            words = _rating_text(order, self.value, self.above)
        else:
            value = _exact_text(self.value, self.feature.column)
            kind = self.feature.column.format.kind if self.feature.column else ""
            words = f"{_SIDES.get(kind, ('at most', 'above'))[self.above]} {value}"
        words = f"{self.feature.name} {words}"
        return f"({words} or missing)" if self.or_missing else words


@dataclass(frozen=True)
class OneOf:
    """Tests whether a category is one of `codes` or, unless `inside`, none. A gap has code -1."""

    feature: Feature
    codes: tuple[int, ...]
    inside: bool

    def holds(self, rows: Ints | slice) -> Mask:
        chosen = np.full(len(self.feature.levels or ()) + 1, not self.inside)
        chosen[list(self.codes)] = self.inside
        return chosen[self.feature.values[rows]]

    @property
    def text(self) -> str:
        levels = (*(self.feature.levels or ()), "missing")
        verb, last = "is" if self.inside else "is not", "or"
        if not self.inside and len(self.codes) > 1:
            verb, last = "is neither", "nor"
        names = join_names([levels[code] for code in self.codes], len(self.codes), last)
        words = f"{self.feature.name} {verb} {names}"
        if len(self.codes) > 1:
            return f"({words})"
        speaks_for_itself = self.inside and level_label(self.feature.name, names) == names
        return names if speaks_for_itself else words


Condition = Limit | OneOf


def _rating_text(order: tuple[str, ...], limit: float, above: bool) -> str:
    """Word a limit on ratings numbered from 1, as in 'is "Agree" or higher'."""
    steps = order[math.floor(limit) :] if above else order[: math.floor(limit)][::-1]
    further = f" or {'higher' if above else 'lower'}" if len(steps) > 1 else ""
    return f'is "{steps[0]}"{further}'


def _moment_text(days: float) -> str:
    seconds = round(days * SECONDS_PER_DAY)
    unit = "s" if seconds % 60 else "m" if seconds % SECONDS_PER_DAY else "D"
    return str(np.datetime64(seconds, "s").astype(f"M8[{unit}]")).replace("T", " ")


def _exact_text(value: float, column: Column | None) -> str:
    """Format a limit without rounding it, in the column's own style where that is possible."""
    decimals = len(np.format_float_positional(value).partition(".")[2])
    most = 3 if column and column.style.duration else 8  # the decimals that `value_text` keeps
    if decimals > most or abs(value) >= 1e15:
        return f"{value:z,}"
    return value_text(column, value, decimals) if column else f"{value:z,.{decimals}f}"


def roundest_between(
    low: float, high: float, is_date: bool, is_duration: bool = False
) -> float | None:
    """Return the roundest value from `low` up to but not including `high`, or None."""
    middle = low / 2 + high / 2
    if is_date:
        moment = np.datetime64(round(middle * SECONDS_PER_DAY), "s")
        for unit in _DATE_UNITS:
            starts = moment.astype(f"M8[{unit}]") + np.arange(2)
            days: Floats = starts.astype("M8[s]").astype(np.int64) / SECONDS_PER_DAY
            for day in days.tolist():
                if low <= day - _DATE_SLACK < high:
                    return float(day)
        return None
    if low <= 0 < high:
        return 0.0
    for seconds in _CLOCK_STEPS if is_duration else ():
        for count in (round(middle / seconds), math.ceil(low / seconds)):
            if low <= count * seconds < high:
                return float(count * seconds)
    first = -1 - math.floor(math.log10(max(abs(low), abs(high))))
    for decimals in range(first, min(first + 17, 300)):
        digit = 10.0**-decimals
        for step in (5 * digit, digit):  # try multiples of five first: 25 is rounder than 23
            nearest = (round(middle / step), math.floor(middle / step), math.ceil(middle / step))
            for value in (round(count * step, decimals) for count in nearest):
                if low <= value < high:
                    return value
    return low
