"""Reads endings that change or annotate a number: 361K, 45.00 CR, 79.9 p and the bound 2,500-.

The notation is decided for a whole column, since one cell is ambiguous: 12B may be a seat, and 45-
a debt.
"""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    to_bytes,
    to_numpy,
)
from kmeans_core.tables.values.numerals import CURRENCY, find_affixes, read_numbers
from kmeans_core.vocabulary.cells import CREDIT_WORDS, DEBIT_WORDS, FLAG_LETTERS, SHORT_SCALES

# How amounts are written. In "credits" those marked CR are negative, and in "debits" those marked
# DR.
Notation = Literal["", "short", "credits", "debits", "flags", "bounds"]

_FLAG = rf" [{FLAG_LETTERS}]{{1,3}}| ?(?:[*†‡]+|[¹²³⁴⁵⁶⁷⁸⁹]\)?|\([a-z]\)|(?:\[\w{{1,3}}\])+)"
_SIDES = rf"\s?(?i:({'|'.join(CREDIT_WORDS + DEBIT_WORDS)}))\.?"
_SCALES = rf"\s?(?i:({'|'.join(SHORT_SCALES)}))\.?"
_MONEY = rf"(?:\s?{CURRENCY})?"
# For each way of writing amounts, a pattern that captures the end of the number, the ending such as
# K or CR, and any text after it.
_PATTERNS = {
    "short": rf"(\d){_SCALES}({_MONEY})\s*$",
    "credits": rf"(\d{_MONEY}){_SIDES}()\s*$",
    "debits": rf"(\d{_MONEY}){_SIDES}()\s*$",
    "flags": rf"([\d%])({_FLAG})()\s*$",
    "bounds": r"(\d)([-+])()\s*$",
}
_FACTORS: dict[str, dict[str, float]] = {
    "short": SHORT_SCALES,
    "credits": dict.fromkeys(CREDIT_WORDS, -1),
    "debits": dict.fromkeys(DEBIT_WORDS, -1),
}
ANY_ENDING = "|".join(_PATTERNS[name] for name in ("short", "debits", "flags"))
# The distinct amounts needed to read K as thousands. Fewer may be races (5K) or screens (4K).
_FEWEST_THOUSANDS = 8


def split_endings(texts: pa.Array, notation: Notation) -> tuple[pa.Array, Floats | float]:
    """Return the cells without their endings, and what each ending multiplies its number by."""
    if not notation:
        return texts, 1.0
    pattern = _PATTERNS[notation]
    bare = pc.replace_substring_regex(texts, pattern, r"\1\3")
    if notation not in _FACTORS:
        return bare, 1.0
    factors = _FACTORS[notation]
    endings = pc.utf8_lower(pc.replace_substring_regex(texts, f"^.*{pattern}", r"\2"))
    place = to_numpy(pc.index_in(endings, from_texts(list(factors))), -1)
    return bare, np.array([*factors.values(), 1.0])[place]


def without_flags(texts: pa.Array) -> pa.Array:
    """Return the cells with Eurostat's flagged missing marks, such as ": c", reduced to ":"."""
    if not (to_bytes(texts)[1] == ord(":")).any():
        return texts
    return pc.replace_substring_regex(texts, rf"^:(?:{_FLAG})$", ":")


def find_notation(texts: pa.Array, n_cells: int) -> Notation:
    """Return which endings, such as K or CR, explain cells that are not plain numbers, or ""."""
    if not matches_pattern(texts, ANY_ENDING).any():
        return ""
    unread = int((~_are_numbers(texts, n_cells)).sum())
    notations: tuple[Notation, ...] = ("debits", "short", "flags")
    for notation in notations:
        marked = texts.filter(from_numpy(matches_pattern(texts, _PATTERNS[notation])))
        if not len(marked):
            continue
        still = ~_are_numbers(split_endings(texts, notation)[0], n_cells)
        # Count the endings that this way of writing amounts cannot explain. Next to 12A and 12C,
        # for example, 12B is a code and not billions.
        unexplained = int(
            matches_pattern(texts.filter(from_numpy(still)), r"^\d+ ?\pL{1,3}$").sum()
        )
        gained = unread - int(still.sum())
        if notation == "debits" and len(marked) < n_cells:
            gained = len(marked)  # CR (credit) among plain amounts is a sign, never a unit
        if gained <= 10 * unexplained or (notation == "short" and not _are_short(marked, n_cells)):
            continue
        only_credits = not matches_pattern(marked, f"(?i){'|'.join(DEBIT_WORDS)}").any()
        return "credits" if notation == "debits" and only_credits else notation
    return ""


def has_bottom_code(cells: pa.Array, decimal: str) -> bool:
    """Return whether "2,500-" means "2,500 or less", as in census tables, and not a debt.

    It must be the only such value and the lowest, and either repeat or have a top code beside it.
    """
    if cells.type != pa.string():
        return False
    offsets, data = to_bytes(cells)
    if not len(data) or not (data.take(offsets[1:] - 1, mode="clip") == ord("-")).any():
        return False
    bottom = matches_pattern(cells, r"\d-$")
    if not bottom.any():
        return False
    prefix, suffix = find_affixes(cells[:1_000], len(cells[:1_000]))
    values = read_numbers(split_endings(cells, "bounds")[0], decimal, prefix, suffix)
    bound = values[bottom][0]
    if (values[bottom] != bound).any() or (values[~bottom] < bound).any():
        return False
    tops = values[matches_pattern(cells, r"\d\+$")]
    if len(tops):
        return bool((tops == np.nanmax(values)).all())
    has_cents = matches_pattern(cells, rf"{re.escape(decimal)}\d*-$").any()
    return bool(bottom.sum() >= 3 and not has_cents and not (values[~bottom] == bound).any())


def _are_numbers(texts: pa.Array, n_cells: int) -> Mask:
    prefix, suffix = find_affixes(texts, n_cells)
    point, comma = (read_numbers(texts, mark, prefix, suffix) for mark in ".,")
    return ~(np.isnan(point) & np.isnan(comma))


def _are_short(marked: pa.Array, n_cells: int) -> bool:
    """Return whether endings such as K and M mean thousands and millions, not months or seats."""
    if matches_pattern(marked, rf"{CURRENCY}|\d\s?\pL\pL").any():
        return True
    thousands = matches_pattern(marked, r"(?i)\d\s?k")
    with_decimals = matches_pattern(marked, r"\d[.,]\d")
    if thousands.all():
        varied = len(pc.unique(marked)) >= _FEWEST_THOUSANDS
        return bool(with_decimals.any() or varied or len(marked) < n_cells)
    capitals = matches_pattern(marked, r"\d\s?[MB]")
    if thousands.any():
        return bool((capitals | (with_decimals & ~thousands)).any())
    return bool((capitals & with_decimals).any())
