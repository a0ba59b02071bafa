"""Interprets and displays a spreadsheet's number formats, such as `0.0%` and `"$"#,##0.00`.

The codes are those of ECMA-376, part 1, 18.8.31. Formats that this module cannot show (fractions,
exponents, conditions, scaling to thousands) leave a cell as its plain number.
"""

import re
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts
from kmeans_core.tables.values.cells import CellType, as_text, cell_types, format_places
from kmeans_core.tables.values.durations import DurationForm, duration_text, read_durations
from kmeans_core.tables.values.parse import Style

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|AM/PM|A/P|(.)\1*', re.I | re.S)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_ANY_SIZE = Context(prec=400, rounding=ROUND_HALF_UP)  # enough digits for the largest float


@dataclass(frozen=True)
class NumberFormat:
    """Says what a spreadsheet's format code means, and writes values in it.

    The kind "code" is a whole number padded with zeros, and "month" a date shown without its day.
    """

    kind: Literal["other", "amount", "code", "date", "month", "clock", "duration"] = "other"
    prefix: str = ""
    suffix: str = ""
    percent: bool = False
    grouped: bool = False
    decimals: tuple[int, int] = (0, 0)  # the fewest and the most decimals shown
    duration: DurationForm = ""
    tokens: tuple[str, ...] = ()

    @property
    def has_unit(self) -> bool:
        return bool(self.prefix or self.suffix)

    def style_fields(self) -> dict[str, Any]:
        """Return the settings for parsing numbers in this format, such as their unit."""
        if self.kind == "duration":
            return {"kind": "number", "duration": self.duration, "multiplier": SECONDS_PER_DAY}
        if self.kind == "amount" and self.has_unit:
            multiplier = 100 if self.percent else 1
            return {"prefix": self.prefix, "suffix": self.suffix, "multiplier": multiplier}
        return {}

    def amount_text(self, number: str, *, exact: bool) -> str:
        """Return the number as this format shows it. With `exact`, nothing is rounded away."""
        value = Decimal(f"{float(number):.15g}").scaleb(2 * self.percent)
        if not value.is_finite():
            return number
        fewest, most = self.decimals
        if not exact:
            value = value.quantize(Decimal(1).scaleb(-most), context=_ANY_SIZE)
        whole, _, fraction = format(abs(value), ",f" if self.grouped else "f").partition(".")
        digits = f"{whole}.{fraction.rstrip('0').ljust(fewest, '0')}".removesuffix(".")
        return f"{'-' * (value < 0)}{self.prefix}{digits}{self.suffix}"

    def code_text(self, number: int) -> str:
        """Return the number padded by a format such as 000-0000, filling zeros from the right."""
        digits, parts = str(number).zfill(_zeros(self.tokens)), []
        for token in reversed(self.tokens):
            if token[0] == "0":
                digits, token = digits[: -len(token)], digits[-len(token) :]
            parts.append(_literal(token))
        return digits + "".join(reversed(parts))

    def month_text(self, day: date) -> str:
        name = _MONTHS[day.month - 1]
        months = (str(day.month), f"{day.month:02}", name[:3], name)

        def spell(token: str) -> str:
            if token[0] in "yY":
                return str(day.year)[-2 if len(token) <= 2 else 0 :]
            return months[min(len(token), 4) - 1] if token[0] in "mM" else _literal(token)

        return "".join(map(spell, self.tokens))


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat:
    """Return the meaning of a format code's first section, the one for positive numbers."""
    every = [found[0] for found in _TOKEN.finditer(code)]
    end = next((place for place, token in enumerate(every) if token[0] == ";"), len(every))
    tokens = tuple(every[:end])
    if any(re.match(r"\[[<>=]", token) for token in tokens):
        return NumberFormat()
    elapsed = [token[1].lower() for token in tokens if re.fullmatch(r"(?i)\[(h+|m+|s+)\]", token)]
    letters = {t[0].lower() for t in tokens if re.fullmatch(r"(?i)y+|m+|d+|h+|s+", t)}
    if elapsed or letters:
        return _time_format(tokens, letters.union(elapsed), bool(elapsed))
    return _amount_format(tokens)


def shown(cells: pa.Array, style: Style, *, exact: bool = False) -> pa.Array:
    """Return each cell's text as its workbook shows it.

    With `exact`, for a file that will be read again, nothing is rounded, and a format is applied
    only where it says what the number means.
    """
    texts = as_text(cells)
    if not (style.number_format or style.other_formats):
        return texts
    places, types = format_places(cells), cell_types(cells)
    for place, code in enumerate((style.number_format, *style.other_formats)):
        form = number_format(code)
        if form.kind == "amount" and (form.has_unit or not exact):
            suited = types == CellType.NUMBER
        elif form.kind == "month":
            suited = np.isin(types, (CellType.DATE, CellType.MOMENT))
        elif form.kind in ("clock", "duration"):
            suited = types == CellType.TIME
        else:
            continue
        where = from_numpy(suited & (places == place))
        distinct = texts.filter(where).dictionary_encode()
        spelled = from_texts(_spelled(distinct.dictionary, form, exact))
        texts = pc.replace_with_mask(texts, where, spelled.take(distinct.indices))
    return texts


def _spelled(texts: pa.Array, form: NumberFormat, exact: bool) -> list[str]:
    cells = texts.to_pylist()
    if form.kind == "amount":
        return [cell and form.amount_text(cell, exact=exact) for cell in cells]
    if form.kind == "month":
        return [cell and form.month_text(date.fromisoformat(cell[:10])) for cell in cells]
    seconds = read_durations(texts, "h:mm:ss")
    # Leave the cells unformatted if the format would hide seconds, or fractions of them.
    if (np.nan_to_num(seconds) % (60 if form.duration == "h:mm" else 1)).any():
        return cells
    pairs = zip(cells, seconds, strict=True)
    return [cell if np.isnan(s) else duration_text(s, form.duration) for cell, s in pairs]


def _time_format(tokens: tuple[str, ...], letters: set[str], elapsed: bool) -> NumberFormat:
    if letters == {"y", "m"}:
        return NumberFormat("month", tokens=tokens)
    if not elapsed and (letters & {"y", "d"} or letters == {"m"}):
        return NumberFormat("date")
    form: DurationForm = "m:ss" if "h" not in letters else "h:mm:ss" if "s" in letters else "h:mm"
    return NumberFormat("duration" if elapsed or form == "m:ss" else "clock", duration=form)


def _amount_format(tokens: tuple[str, ...]) -> NumberFormat:
    places = [place for place, token in enumerate(tokens) if token[0] in "0#?"]
    if not places:
        return NumberFormat()
    first, last = places[0], places[-1] + 1
    first -= first > 0 and tokens[first - 1] == "."
    digits, after = "".join(tokens[first:last]), tokens[last:]
    if _zeros(tokens) >= 2 and re.fullmatch(r'0[-0 \\()"]*', digits) and "%" not in tokens:
        units = "".join(map(_literal, (*tokens[:first], *after)))
        if not units.strip("() "):
            return NumberFormat("code", tokens=tokens)
    if not re.fullmatch(r"[0#?,]*(\.[0#?]*)?", digits) or any(t[0] == "," for t in after[:1]):
        return NumberFormat()
    whole, _, fraction = digits.partition(".")
    prefix, suffix = ("".join(map(_literal, part)) for part in (tokens[:first], after))
    decimals = fraction.count("0"), len(fraction)
    return NumberFormat(
        "amount", prefix.lstrip(" +"), suffix.rstrip(), "%" in tokens, "," in whole, decimals
    )


def _zeros(tokens: tuple[str, ...]) -> int:
    return sum(len(token) for token in tokens if token[0] == "0")


def _literal(token: str) -> str:
    """Return what a token prints: nothing for padding or a colour, and € for `[$€-407]`."""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
