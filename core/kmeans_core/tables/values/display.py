"""Defines `ColumnFormat`, which writes a column's figures, such as its means, for people."""

import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Self

from kmeans_core.base import wording
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.values.dates import EXCEL_1970
from kmeans_core.tables.values.durations import DurationForm, duration_text
from kmeans_core.tables.values.numerals import CURRENCY
from kmeans_core.tables.values.parse import Style

# The formats that a recipe can give a column, besides a currency's sign or code.
FORMAT_TITLES = {
    "number": "Plain number",
    "share": "Percent (0.72 is 72%)",
    "%": "Percent (72 is 72%)",
    "currency": "Money without a sign",
}
DATE_FORMAT, DURATION_FORMAT = "yyyy-mm-dd", "[h]:mm:ss"

# The lowest date and duration that a spreadsheet can show: 1 March 1900 (day 61), and zero.
LOWEST_IN_A_SHEET = {DATE_FORMAT: 61, DURATION_FORMAT: 0}
_SIGNS_AFTER = ("zł", "Kč", "kr", "kr.", "Ft", "lei", "円", "元", "₫", "₽")
_COMPASS = {"latitude": "NS", "longitude": "EW"}
_YEARS = 1800, 2100


def day_text(days: float) -> str:
    """Format days since 1970 as a date such as 2024-04-03."""
    return (date(1970, 1, 1) + timedelta(days=math.floor(days))).isoformat()


def is_currency_sign(text: str) -> bool:
    """Return whether the text is a currency's sign, or three capitals such as an ISO 4217 code."""
    return re.fullmatch(rf"{CURRENCY}|RM?|[A-Z]{{3}}", text) is not None


def is_money(chosen: str) -> bool:
    """Return whether a column's chosen format is one for money."""
    return chosen == "currency" or is_currency_sign(chosen)


def format_title(chosen: str) -> str:
    """Return a column's chosen format in words, such as "Money in £"."""
    return FORMAT_TITLES.get(chosen) or (
        chosen.capitalize() if chosen in _COMPASS else f"Money in {chosen}"
    )


@dataclass(frozen=True)
class ColumnFormat:
    """Says how a column's figures are written, as text and in a spreadsheet.

    Values and decimals are always given in the column's own units: 0.72 with two decimals is 72%.
    """

    kind: Literal["number", "percent", "money", "date", "duration", "latitude", "longitude"] = (
        "number"
    )
    prefix: str = ""
    suffix: str = ""
    shift: int = 0  # how many places the decimal point moves to the right: 2 for shares of 1
    duration: DurationForm = ""
    may_be_year: bool = False  # whether 2024 is written without a comma

    @classmethod
    def of(cls, style: Style, chosen: str = "", *, may_be_year: bool = False) -> Self:
        """Return the format that was chosen for a column, or else the one that its cells are in."""
        if style.kind != "number":
            return cls("date" if style.kind == "date" else "number")
        if chosen and not style.order:
            return cls._chosen(chosen)
        if style.duration:
            return cls("duration", duration=style.duration)
        unit = (style.prefix + style.suffix).strip()
        if unit == "%":
            return cls("percent", style.prefix, style.suffix)
        if re.fullmatch(rf"{CURRENCY}|RM?", unit):
            return cls("money", style.prefix, style.suffix)
        return cls("number", style.prefix, style.suffix, may_be_year=may_be_year)

    @classmethod
    def _chosen(cls, chosen: str) -> Self:
        if chosen in ("share", "%"):
            return cls("percent", suffix="%", shift=2 * (chosen == "share"))
        if chosen in ("latitude", "longitude"):
            return cls("latitude" if chosen == "latitude" else "longitude")
        if chosen in FORMAT_TITLES:
            return cls("money" if chosen == "currency" else "number")
        if chosen in _SIGNS_AFTER:
            return cls("money", suffix=f" {chosen}")
        return cls("money", chosen + " " * (len(chosen) > 1 and not chosen.endswith("$")))

    @property
    def is_plain(self) -> bool:
        """Return whether figures are written as numbers without a unit."""
        return self.kind == "number" and not (self.prefix or self.suffix)

    @property
    def sign(self) -> str:
        """Return the currency's sign or code, or "" if there is none."""
        return (self.prefix + self.suffix).strip() if self.kind == "money" else ""

    def text(self, value: float, decimals: int | None = None) -> str:
        """Return a value as a date, 1:07:45, $1,200 or 13%, by default with about three figures."""
        if math.isnan(value):
            return "–"
        if self.kind == "date":
            return day_text(value)
        if self.kind == "duration":
            places = min(wording.decimals_for(value) if decimals is None else decimals, 3)
            return duration_text(value, self.duration, places)
        if self.kind in _COMPASS:
            value = self._within_180(value)
            digits = wording.number(abs(value), 2 if decimals is None else decimals)
            return f"{digits}°{_COMPASS[self.kind][int(value < 0)]}"
        if decimals is None and self.kind == "money":
            decimals = wording.decimals_for(value) if abs(value) < 0.1 or value % 1 else 0
        shown = None if decimals is None else self._shown_decimals(decimals)
        digits = wording.number(value * 10**self.shift, shown)
        if self._is_year(value):
            digits = digits.replace(",", "")
        sign = "-" if digits.startswith("-") else ""
        suffix = " day" if (digits, self.suffix) == ("1", " days") else self.suffix
        return f"{sign}{self.prefix}{digits.removeprefix('-')}{suffix}"

    def spreadsheet_cell(self, value: float, decimals: int) -> tuple[float, str]:
        """Return the number and format code that show a value this way in a spreadsheet."""
        if self.kind == "date":
            return value - value % 1 + EXCEL_1970, DATE_FORMAT
        if self.kind == "duration":
            return value / SECONDS_PER_DAY, DURATION_FORMAT
        digits = digits_code(self._shown_decimals(decimals), grouped=not self._is_year(value))
        if self.kind in _COMPASS:
            code = ";".join(f'{digits}"°{side}"' for side in _COMPASS[self.kind])
            return self._within_180(value), code
        if self.kind == "percent":
            return value / 10 ** (2 - self.shift), digits + "%"
        return value, literal_code(self.prefix) + digits + literal_code(self.suffix)

    def _shown_decimals(self, decimals: int) -> int:
        return 2 if self.kind == "money" and decimals == 1 else max(0, decimals - self.shift)

    def _within_180(self, value: float) -> float:
        return value if self.kind == "latitude" or abs(value) <= 180 else (value + 180) % 360 - 180

    def _is_year(self, value: float) -> bool:
        return self.may_be_year and _YEARS[0] <= value <= _YEARS[1]


def digits_code(decimals: int, *, grouped: bool = True) -> str:
    """Return a spreadsheet's format code for a number with fixed decimals."""
    return ("#,##0" if grouped else "0") + ("." + "0" * decimals if decimals else "")


def literal_code(unit: str) -> str:
    """Return the part of a spreadsheet's format code that prints this text."""
    return '"' + unit.replace('"', '"\\""') + '"' if unit else ""
