"""Converts a new file's numbers to the unit of the fit, or refuses if it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.run.model_columns import typical_size
from kmeans_core.tables.values.numerals import unit_key

DURATION_UNIT = "a duration"  # the unit name for cells like 1:07:45, which are read as seconds
# If only the fit or only the new file names a unit, the other's unit is inferred from the size of
# its numbers. That needs `_FEWEST_VALUES` values, and a conversion that brings their typical size
# within a factor `_NEAR` of the fit's. Candidate conversions differ by a factor of 24 or more, so
# at most one passes.
_FEWEST_VALUES, _NEAR = 10, 3.0


class _Unit(NamedTuple):
    quantity: str
    size: float  # the unit's size, in the base unit of its quantity
    zero: float = 0.0


def _units(quantity: str, sizes: dict[str, float]) -> dict[str, _Unit]:
    return {
        unit_key(name): _Unit(quantity, size)
        for names, size in sizes.items()
        for name in names.split(",")
    }


# The units that can be converted. Ambiguous ones are left out: "m" may be metres, minutes or
# millions.
_KNOWN = {
    **_units("share", {"%": 0.01, "‰": 0.001}),
    **_units("mass", {"g": 1, "kg": 1e3, "lb": 453.59237, "oz": 28.349523125}),
    **_units("length", {"mm": 1e-3, "cm": 0.01, "km": 1e3, "in": 0.0254, "ft": 0.3048}),
    **_units("length", {"mi": 1609.344}),
    **_units("volume", {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1}),
    **_units("speed", {"km/h": 1, "mph": 1.609344, "m/s": 3.6}),
    **_units("time", {"ms": 1e-3, f"s,sec,second,{DURATION_UNIT}": 1, "min,minute": 60}),
    **_units("time", {"h,hr,hour": 3_600, "day": SECONDS_PER_DAY, "week": 604_800}),
    "°c": _Unit("temperature", 1),
    "°f": _Unit("temperature", 5 / 9, zero=32),
}
_METRES = _Unit("length", 1)
# For each unit, the units that a number written without one may be in: 39% may be written as 39 or
# as 0.39.
_BARE = {
    "%": (_Unit("share", 0.01), _Unit("share", 1)),
    "‰": (_Unit("share", 0.001), _Unit("share", 1)),
    DURATION_UNIT: tuple(_Unit("time", size) for size in (1, 60, 3_600, SECONDS_PER_DAY)),
}


@dataclass(frozen=True)
class Conversion:
    """Converts a new file's number x to the fit's unit, as `x * factor + shift`."""

    factor: float = 1.0
    shift: float = 0.0

    def __call__(self, values: Floats) -> Floats:
        return values * self.factor + self.shift


AS_IT_IS = Conversion()


def conversion(name: str, unit: str, values: Floats, old: str, old_size: float) -> Conversion:
    """Return the conversion from a new file's `unit` to the fit's unit `old`, or refuse.

    Either unit may be empty. The `values` are then compared with `old_size`, the fit's typical
    size.
    """
    if unit_key(old) == unit_key(unit):
        return AS_IT_IS
    if old and unit:
        return _between_named(name, unit, old)
    named = old or unit
    # Where only one file names its unit, assume the same for both: signs such as $ or kg are often
    # left off.
    if named not in _BARE:
        return AS_IT_IS
    known = _KNOWN[unit_key(named)]
    readings = [_between(bare, known) if old else _between(known, bare) for bare in _BARE[named]]
    if found := _reading_that_fits(readings, values, old_size):
        return found
    example = "1:07:45" if named == DURATION_UNIT else f"39{named}"
    way = f"as in {example}" if old else "as plain numbers in the fit's unit"
    raise UserError(
        f"{change_in_words(name, old, unit)}, and its numbers do not show how to convert "
        f"them. Write them {way}, or fit again."
    )


def change_in_words(name: str, old: str, new: str) -> str:
    """Return a clause such as "Weight was in kg in the fit and is in lb here"."""
    before, now = (
        unit if unit == DURATION_UNIT else f"in {unit}" if unit else "without a unit"
        for unit in (old, new)
    )
    return f"{name} was {before} in the fit and is {now} here"


def _between_named(name: str, unit: str, old: str) -> Conversion:
    # Read "m" as metres, which succeeds only if the other unit is a length too.
    source, target = (
        _METRES if each == "m" else _KNOWN.get(unit_key(each)) for each in (unit, old)
    )
    if source and target and source.quantity == target.quantity:
        return _between(source, target)
    raise UserError(
        f"{change_in_words(name, old, unit)}, and the app knows no rate between them. "
        "Convert the column, or fit again."
    )


def _between(source: _Unit, target: _Unit) -> Conversion:
    factor = source.size / target.size
    return Conversion(factor, target.zero - source.zero * factor)


def _reading_that_fits(
    readings: Sequence[Conversion], values: Floats, fitted_size: float
) -> Conversion | None:
    size = typical_size(values)
    if size == 0:  # a column of only zeros and gaps needs no conversion
        return AS_IT_IS
    if not fitted_size or np.count_nonzero(np.nan_to_num(values)) < _FEWEST_VALUES:
        return None
    near = (each for each in readings if 1 / _NEAR <= size * each.factor / fitted_size <= _NEAR)
    return next(near, None)
