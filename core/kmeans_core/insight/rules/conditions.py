"""Yes-or-no questions about one column, in words that mean exactly what is computed."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.wording import listed

_SECONDS_A_DAY = 86_400
_DATE_UNITS = ("Y", "M", "D", "h", "m", "s")
_DATE_SLACK = 1e-9  # days; a time of day is no exact binary fraction


@dataclass(frozen=True, eq=False)
class Feature:
    """A column in its own units, for all rows of the table."""

    name: str
    values: np.ndarray  # numbers with NaN for a gap, or codes into `levels` with -1
    levels: tuple[str, ...] | None = None
    is_date: bool = False  # then the values count days since 1970


@dataclass(frozen=True)
class Limit:
    """A number above or at most `value`; a date from `value` on, or before it."""

    feature: Feature
    value: float
    above: bool
    or_missing: bool = False

    def holds(self, rows: Ints | slice) -> Mask:
        values = self.feature.values[rows]
        edge = self.value - _DATE_SLACK if self.feature.is_date else self.value
        if self.or_missing:  # a gap fails every comparison
            return ~(values <= edge if self.above else values > edge)
        return values > edge if self.above else values <= edge

    def opposite(self, has_gaps: bool) -> Self:
        return replace(self, above=not self.above, or_missing=has_gaps and not self.or_missing)

    @property
    def text(self) -> str:
        if self.feature.is_date:
            moment = str(np.datetime64(round(self.value * _SECONDS_A_DAY), "s"))
            value = moment.removesuffix("T00:00:00").removesuffix(":00").replace("T", " ")
            words = f"{'from' if self.above else 'before'} {value}"
        else:
            value = f"{self.value:z,}".removesuffix(".0")
            words = f"{'above' if self.above else 'at most'} {value}"
        words = f"{self.feature.name} {words}"
        return f"({words} or missing)" if self.or_missing else words


@dataclass(frozen=True)
class OneOf:
    """A category that is one of `codes`, or none of them. The code -1 is a gap."""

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
        names = listed([levels[code] for code in self.codes], len(self.codes), last)
        words = f"{self.feature.name} {verb} {names}"
        return f"({words})" if len(self.codes) > 1 else words


Condition = Limit | OneOf


def roundest(low: float, high: float, is_date: bool) -> float | None:
    """The limit with the fewest digits that parts `low` from `high`; None where none does."""
    middle = low / 2 + high / 2
    if is_date:
        moment = np.datetime64(round(middle * _SECONDS_A_DAY), "s")
        for unit in _DATE_UNITS:
            starts = moment.astype(f"M8[{unit}]") + np.arange(2)
            days: Floats = starts.astype("M8[s]").astype(np.int64) / _SECONDS_A_DAY
            for day in days.tolist():
                if low <= day - _DATE_SLACK < high:
                    return float(day)
        return None
    if low <= 0 < high:
        return 0.0
    first = -1 - math.floor(math.log10(max(abs(low), abs(high))))
    for decimals in range(first, min(first + 17, 300)):
        digit = 10.0**-decimals
        for step in (5 * digit, digit):  # fives are rounder than other digits: 25 before 23
            nearest = (round(middle / step), math.floor(middle / step), math.ceil(middle / step))
            for value in (round(count * step, decimals) for count in nearest):
                if low <= value < high:
                    return value
    return low
