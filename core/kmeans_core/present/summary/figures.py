"""Formats a profile's numbers as `NumberCell`s: display text plus a spreadsheet format."""

import numpy as np

from kmeans_core.base import wording
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, value_text
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.present.grid import DATE_FORMAT, DURATION_FORMAT, NumberCell
from kmeans_core.vocabulary.folding import fold

QUARTILES = ("median", "lower quartile", "upper quartile")
_SERIAL_OF_1970 = 25_569  # the spreadsheet date number of 1 January 1970
MOST_CLUSTERS_WITH_ANSWERS = 6  # with more clusters, rating words make the table too wide


def plain(value: float, decimals: int = 0, unit: str = "") -> NumberCell:
    """Format a number with fixed decimals, followed by an optional unit."""
    text = wording.number(value, decimals) + ("" if np.isnan(value) else unit)
    return NumberCell(text, float(value), _digits(decimals) + _quoted(unit))


def share(value: float, decimals: int = 0) -> NumberCell:
    """Format a share as a percentage. Only exactly 0 and 1 are written 0% and 100%."""
    text, least = f"{value:.{decimals}%}", 10.0**-decimals
    if np.isnan(value):
        text = "–"
    elif 0 < value < 1 and float(text[:-1]) in (0, 100):
        text = f"<{least:g}%" if value < 0.5 else f">{100 - least:g}%"
    return NumberCell(text, float(value), _digits(decimals, grouped=False) + "%")


def share_decimals(shares: np.ndarray) -> int:
    """Return the decimals for a row of percentages: 1 if all are under 20%, else 0."""
    return int(np.nan_to_num(shares).max(initial=0) < 0.2)


def in_units(found: NumberProfile, value: float, decimals: int | None = None) -> NumberCell:
    """Format a value in the column's unit, by default with the decimals of its means."""
    column, decimals = found.column, found.decimals if decimals is None else decimals
    text = value_text(column, value, decimals)
    if column.kind == "date":
        return NumberCell(text, float(np.floor(value)) + _SERIAL_OF_1970, DATE_FORMAT)
    if column.style.duration:
        return NumberCell(text, float(value) / SECONDS_PER_DAY, DURATION_FORMAT)
    if column.suffix.strip() == "%":
        return NumberCell(text, float(value) / 100, _digits(decimals) + "%")
    is_year = abs(value) >= 1_000 and "," not in text
    digits = _digits(decimals, grouped=not is_year)
    return NumberCell(text, float(value), _quoted(column.prefix) + digits + _quoted(column.suffix))


def difference(found: NumberProfile, value: float) -> NumberCell:
    """Format a difference between two of the column's values. For dates it is in days."""
    return plain(value, 0, " days") if found.column.kind == "date" else in_units(found, value)


def p_value(value: float) -> NumberCell:
    text = "<0.001" if value < 0.001 else wording.number(value, 3)
    return NumberCell(text, value, '[<0.001]"<0.001";0.000')


def answer(found: NumberProfile, value: float) -> str:
    """Return the rating word nearest to a value, or "" if the column is not a rating."""
    order = found.column.style.order
    return order[int(value + 0.5) - 1] if order and not np.isnan(value) else ""


def short_answer(found: NumberProfile, value: float) -> str:
    """Return the rating word, with "Neither agree nor disagree" cut to "Neither"."""
    word = answer(found, value)
    opening = word.split(" ")[0]
    return opening if fold(opening) == "neither" else word


def with_answer(text: str, found: NumberProfile, value: float) -> str:
    """Put the rating word before a number's text, as in "Agree 4.2", if there is room."""
    has_room = len(found.means) - 1 <= MOST_CLUSTERS_WITH_ANSWERS
    return f"{word}  {text}" if has_room and (word := short_answer(found, value)) else text


def levels_in_order(found: CategoryProfile) -> list[int]:
    """Return the levels' indices from low to high if ordered, else in the column's order."""
    natural = found.column.style.order
    if not natural and found.column.numbers is None:
        natural = found.column.categories()[1]
        if order := order_of(natural):
            natural = (*order.levels, *order.off_scale)
    places = {level: place for place, level in enumerate(natural)}
    return sorted(range(len(found.levels)), key=lambda i: places.get(found.levels[i], len(places)))


def telling_level(found: CategoryProfile) -> int:
    """Return the index of the level that means yes, or else in which clusters differ most."""
    if found.outcome is not None:
        return found.outcome
    if len(found.levels) == 2:
        return 1  # of two levels, show the rarer; either implies the other
    differences = np.nan_to_num(found.shares[:-1] - found.shares[-1])
    return int((found.masses[:-1].sum(axis=1) @ differences**2).argmax())


def _digits(decimals: int, *, grouped: bool = True) -> str:
    return ("#,##0" if grouped else "0") + ("." + "0" * decimals if decimals else "")


def _quoted(unit: str) -> str:
    return '"' + unit.replace('"', '"\\""') + '"' if unit else ""
