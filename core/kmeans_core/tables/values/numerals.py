"""Reads numbers as people write them: 1.250,5 and ($45.00) and 12 %."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats
from kmeans_core.tables.values.arrow_buffers import (
    from_bytes,
    from_texts,
    to_bytes,
    to_floats,
    to_numpy,
)

CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[£¥¢€₹₽₩₺₪₫₴₦₱฿￥円元]|zł|Kč|kr\.?|Rs\.?|Fr\.|Ft|lei|Rp\.?"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|TRY)"
)
# Matches R or RM, for rand or ringgit, but only before an amount with cents: "R 101" is probably a
# room.
_LETTERS = r"RM?(?= ?[\d ,]+[.,]\d\d\b)"
UNIT = (
    r"(?:[%‰]|°[CF]?|[kmµμn]?g|[kcmµμn]m|m|[mdc]?[lL]|lbs?|oz|ft|in|mi|km/h|mph|m/s|[kMG]?Wh?"
    r"|[kMGT]B|[kMG]?Hz|k?cal|k?Pa|mmHg|bpm|ppm|ms|sec|min|h|hrs?|yrs?|(?:day|week|month|year)s?)"
)
# Matches digits that would be lost as a number: leading zeros as in 00731 or '00731, or over 15
# digits.
NOT_AN_AMOUNT = r"^\s*'?0\d|^[^\d.,]*\d{16}"
_FULL_WIDTH = 0xEF  # the first UTF-8 byte of East Asian full-width digits
_MINUS = "-−–"
_GROUP_MARKS = " \u00a0\u202f\u2009'’"
_SIGNS = {"eur": "€", "usd": "$", "us$": "$", "gbp": "£", "inr": "₹"}
OTHER_MARK = {".": ",", ",": "."}


def _grammar(decimal: str) -> re.Pattern[str]:
    point, marks = re.escape(decimal), OTHER_MARK[decimal] + _GROUP_MARKS
    # Also allow India's groups of two digits, as in 12,34,567.
    middle = "(?:[0-9]{3}(?P=mark))*|(?:[0-9]{2},)+" if decimal == "." else "(?:[0-9]{3}(?P=mark))*"
    grouped = f"[1-9][0-9]{{0,2}}(?P<mark>[{marks}])(?:{middle})[0-9]{{3}}"
    fraction = f"{point}(?![{_MINUS}—])[0-9]*"
    digits = f"(?:(?:{grouped}|[0-9]+)(?:{fraction})?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    no_cents = f"(?:(?<=[0-9]){point}[{_MINUS}—]{{1,2}})?"  # 476,- means 476.00, not -476
    opening, closing = f"[{_MINUS}+(]", f"[{_MINUS})]"
    return re.compile(
        rf"\s*'?(?:(?P<sign>{opening})\s*)?(?:(?P<prefix>(?:{CURRENCY}|{_LETTERS})\s*)(?P<inner>{opening})?)?"
        rf"(?P<digits>{digits}){no_cents}(?P<early>{closing})?"
        rf"(?P<suffix>\s*(?:{CURRENCY}|{UNIT})|\s[^\W\d][\w/%]{{0,11}})?"
        rf"(?:\s*(?P<late>{closing}))?\s*"
    )


_ACCOUNTING_ZERO = re.compile(rf"\s*(?:({CURRENCY})\s*[{_MINUS}]|[{_MINUS}](\s*{CURRENCY}))\s*")
_GRAMMARS = {decimal: _grammar(decimal) for decimal in OTHER_MARK}


class Numeral(NamedTuple):
    """Holds the parts of a written number, such as its sign, currency and digits."""

    # The number's digits with separators and exponent; empty for the accounting zero "$ -".
    digits: str
    start: int  # the index of the first digit in the cell
    negative: bool
    group_mark: str
    prefix: str
    suffix: str

    def value(self, decimal: str) -> float:
        plain = self.digits.replace(self.group_mark, "").replace(decimal, ".")
        return -float(plain) if self.negative else float(plain or 0)


def numeral(text: str, decimal: str) -> Numeral | None:
    """Split a written number into its parts, or return None if the text is not a number."""
    found = _GRAMMARS[decimal].fullmatch(text)
    if found is None:
        zero = _ACCOUNTING_ZERO.fullmatch(text)
        return Numeral("", 0, False, "", zero[1] or "", zero[2] or "") if zero else None
    sign, prefix, inner, digits, mark, early, suffix, late = found.groups("")
    signs = sign + inner + early + late
    if signs not in ("", "+", "()", *_MINUS):
        return None
    return Numeral(digits, found.start("digits"), signs not in ("", "+"), mark, prefix, suffix)


def digit_patterns(texts: pa.Array) -> pa.DictionaryArray:
    """Return the cells with each digit as 1, so that millions share a few dozen patterns."""
    offsets, data = to_bytes(texts)
    digit = data - np.uint8(ord("0"))
    ones = data - (digit - np.uint8(1)) * (digit < 10)
    return from_bytes(offsets, ones).dictionary_encode()


def unit_key(affix: str) -> str:
    """Return one key for all spellings of a unit, such as "day" and "Days", or € and EUR."""
    key = re.sub(r"(?<=\w\w)s$", "", re.sub(r"\d", "1", normalize("NFKC", affix).strip().lower()))
    return _SIGNS.get(key, key)


def find_affixes(texts: pa.Array, n_cells: int) -> tuple[str, str]:
    """Return the prefix and suffix (a currency or unit) that the column's numbers have."""
    shapes = digit_patterns(texts)
    counts = np.bincount(to_numpy(shapes.indices))
    prefixes, suffixes = Counter[str](), Counter[str]()
    for shape, count in zip(shapes.dictionary.to_pylist(), counts.tolist(), strict=True):
        if found := numeral(shape, ".") or numeral(shape, ","):
            prefixes[found.prefix] += count
            suffixes[found.suffix] += count

    def commonest(seen: Counter[str]) -> str:
        affix = next((affix for affix, _ in seen.most_common() if affix), "")
        uses = sum(count for other, count in seen.items() if unit_key(other) == unit_key(affix))
        # Accept a currency sign on a few cells, but another unit only on most: one "5 lbs" among
        # plain numbers may be on another scale.
        return affix if uses > n_cells / 2 or re.fullmatch(CURRENCY, affix.strip()) else ""

    suffix = commonest(suffixes)
    if "1" in suffix:  # digits were masked as 1, so get a unit such as "m2" from the cells
        cells = (numeral(text, ".") or numeral(text, ",") for text in texts.to_pylist())
        suffix = next(f.suffix for f in cells if f and unit_key(f.suffix) == unit_key(suffix))
    return commonest(prefixes), suffix


def plain_numbers(texts: pa.Array) -> Floats | None:
    """Return the values if every cell is empty or a bare number such as -1.5, or else None."""
    offsets, data = to_bytes(texts)
    empty = offsets[1:] == offsets[:-1]
    filled = from_bytes(offsets, data, empty) if empty.any() else texts
    try:
        # Try Arrow's number parser on a few cells first, since failing on a whole column is slow.
        filled[:256].cast(pa.float64())
        return to_floats(filled)
    except pa.ArrowInvalid:
        return None


def read_numbers(texts: pa.Array, decimal: str, prefix: str = "", suffix: str = "") -> Floats:
    """Return the cells' values, with NaN for a cell that is no number or has another unit."""
    offsets, data = to_bytes(texts)
    if (data == _FULL_WIDTH).any():
        offsets, data = to_bytes(texts := pc.utf8_normalize(texts, "NFKC"))
    if decimal == ",":  # swap commas and points, so that the rest handles only points
        swap = ((data == ord(",")) | (data == ord("."))) * np.uint8(ord(",") ^ ord("."))
        data = data ^ swap
    if (values := plain_numbers(from_bytes(offsets, data))) is not None:
        return values

    shapes = digit_patterns(texts)
    units = frozenset(map(unit_key, ("", prefix, suffix)))
    plans = (_parsing_plan(shape, decimal, units) for shape in shapes.dictionary.to_pylist())
    stencils, signs, are_grouped = zip(*plans, strict=True)
    which = to_numpy(shapes.indices).astype(np.intp)
    keep = to_bytes(from_texts(stencils).take(shapes.indices))[1]
    digits = (data * keep).tobytes().translate(None, b"\0")
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.array([each.count("\1") for each in stencils], np.int32)[which], out=offsets[1:])
    sign = np.array(signs, float)[which]
    if any(are_grouped):
        first = np.frombuffer(digits, np.uint8).take(offsets[:-1], mode="clip")
        # A number such as 0,375 has no thousands mark.
        sign[np.array(are_grouped)[which] & (first == ord("0"))] = 0
    bare = offsets[1:] == offsets[:-1]
    values = to_floats(from_bytes(offsets, digits, bare | (sign == 0))) * sign
    values[bare & (sign != 0)] = 0
    return values


def multiplied(values: Floats, factors: Floats | float) -> Floats:
    """Return the product rounded to a spreadsheet's 15 digits, so that 0.07 * 100 is 7."""
    if np.all(factors == 1):
        return values
    product = values * factors
    size = np.clip(np.abs(np.nan_to_num(product)), 1e-8, 1e14)
    shift = 10.0 ** (14 - np.floor(np.log10(size)))
    return np.where(np.abs(factors) == 1, product, np.round(product * shift) / shift)


@lru_cache(maxsize=4096)
def _parsing_plan(shape: str, decimal: str, units: frozenset[str]) -> tuple[str, int, bool]:
    """Return how to parse all cells of one pattern: (mask, sign, has thousands marks).

    The mask has a byte 1 for each byte of the number and 0 for the rest. Sign 0 means no number.
    """
    found = numeral(shape, decimal)
    size = len(shape.encode())
    if found is None or not units.issuperset(map(unit_key, (found.prefix, found.suffix))):
        return "\0" * size, 0, False
    stencil = "\0" * len(shape[: found.start].encode()) + "".join(
        "\0" * len(each.encode()) if each == found.group_mark else "\1" for each in found.digits
    )
    return stencil.ljust(size, "\0"), -1 if found.negative else 1, bool(found.group_mark)
