"""Formats a profile's numbers as `NumberCell`s: display text plus a spreadsheet format."""

import numpy as np

from kmeans_core.base import wording
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.present.grid import NumberCell
from kmeans_core.tables.values.display import digits_code, literal_code
from kmeans_core.vocabulary.folding import fold

QUARTILES = ("median", "lower quartile", "upper quartile")
# With more clusters than this, ratings are shown without their words, which would make the table
# too wide.
MOST_CLUSTERS_WITH_ANSWERS = 6
_LETTERS_FOR_ANSWERS = 85  # five times "Strongly disagree" fills a window that is 1366 pixels wide


def plain(value: float, decimals: int = 0, unit: str = "") -> NumberCell:
    """Format a number with fixed decimals, followed by an optional unit."""
    text = wording.number(value, decimals) + ("" if np.isnan(value) else unit)
    return NumberCell(text, float(value), digits_code(decimals) + literal_code(unit))


def share(value: float, decimals: int = 0) -> NumberCell:
    """Format a share as a percentage. Only exactly 0 and 1 are written 0% and 100%."""
    text, least = f"{value:.{decimals}%}", 10.0**-decimals
    if np.isnan(value):
        text = "–"
    elif 0 < value < 1 and float(text[:-1]) in (0, 100):
        text = f"<{least:g}%" if value < 0.5 else f">{100 - least:g}%"
    return NumberCell(text, float(value), digits_code(decimals, grouped=False) + "%")


def share_decimals(shares: np.ndarray) -> int:
    """Return the decimals for a row of percentages: 1 if all are under 20%, else 0."""
    return int(np.nan_to_num(shares).max(initial=0) < 0.2)


def in_units(found: NumberProfile, value: float, decimals: int | None = None) -> NumberCell:
    """Format a value in the column's unit, by default with the decimals of its means."""
    written, decimals = found.column.format, found.decimals if decimals is None else decimals
    return NumberCell(
        written.text(value, decimals), *written.spreadsheet_cell(float(value), decimals)
    )


def totals(found: NumberProfile) -> tuple[NumberCell, ...]:
    """Format each cluster's total of a column, and then that of all rows."""
    sums = found.means * found.masses
    return tuple(in_units(found, total, wording.decimals_for(sums[-1], 4)) for total in sums)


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
    k, scale = len(found.means) - 1, range(1, len(found.column.style.order) + 1)
    longest = max((len(short_answer(found, point)) for point in scale), default=0)
    has_room = k <= MOST_CLUSTERS_WITH_ANSWERS and k * longest <= _LETTERS_FOR_ANSWERS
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


def share_label(found: CategoryProfile, label: str, level: int) -> str:
    """Return the label for a category level's share: only the column's label for a tick or a 1."""
    words = found.levels[level]
    is_plain = level == found.outcome and (words == "1" or is_mark(found.column))
    return label if is_plain else wording.level_label(label, words)


def telling_level(found: CategoryProfile) -> int:
    """Return the index of the level that means yes, or else in which clusters differ most."""
    if found.outcome is not None:
        return found.outcome
    if len(found.levels) == 2:
        return 1  # of two levels, show the rarer, since either implies the other
    differences = np.nan_to_num(found.shares[:-1] - found.shares[-1])
    return int((found.masses[:-1].sum(axis=1) @ differences**2).argmax())
