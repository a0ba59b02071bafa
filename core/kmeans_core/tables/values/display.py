"""Writes a computed value, such as a mean, in the way that its column writes its cells."""

import math
from datetime import date, timedelta

from kmeans_core.base import wording
from kmeans_core.tables.values.durations import duration_text
from kmeans_core.tables.values.parse import Style


def day_text(days: float) -> str:
    """Format days since 1970 as a date such as 2024-04-03."""
    return (date(1970, 1, 1) + timedelta(days=math.floor(days))).isoformat()


def styled_text(
    style: Style, value: float, decimals: int | None = None, *, grouped: bool = True
) -> str:
    """Return a value as a date, 1:07:45, $1,200 or 13%. ReadPass `grouped=False` for a year."""
    if math.isnan(value):
        return "–"
    if style.kind == "date":
        return day_text(value)
    if style.duration:
        places = min(wording.decimals_for(value) if decimals is None else decimals, 3)
        return duration_text(value, style.duration, places)
    digits = wording.number(value, decimals)
    if not grouped:
        digits = digits.replace(",", "")
    if style.kind != "number":
        return digits
    sign = "-" if digits.startswith("-") else ""
    return f"{sign}{style.prefix}{digits.removeprefix('-')}{style.suffix}"
