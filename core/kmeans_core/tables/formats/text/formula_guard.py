"""Keeps a spreadsheet from running a text cell as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kmeans_core.base.arrays import Ints
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    scalar,
    to_bytes,
    to_numpy,
)
from kmeans_core.tables.values.numerals import CURRENCY, UNIT, digit_patterns

_STARTS_A_FORMULA = r"^\s*[-+=@]"
_GAP = r"[ \x{a0}\x{202f}\x{2009}]"
_NUMBER = (
    rf"[-+]{_GAP}?(?:{CURRENCY}{_GAP}?)?[.,]?\d(?:[\d.,'’]|{_GAP})*(?:[eE][-+]?\d+)?"
    rf"(?:{_GAP}?(?:{CURRENCY}|{UNIT}))?|[-+](?i:inf|infinity|nan)"
)
_PHONE = r"\+[ (]*(?:\d[-. ()/]*){7,}(?:(?:x|ext\.?) ?\d+)?"
_HARMLESS = rf"^\s*(?:{_NUMBER}|{_PHONE}|-[\d.,]*|-+|[+=@])\s*$"
_SUSPECT_FIRST_BYTE = np.isin(np.arange(256), list(b"-+=@ \t\r\n\f"))


def guard_cells(texts: pa.Array) -> tuple[pa.Array, int]:
    """Put ' before each cell that a spreadsheet would run as a formula, and count those cells."""
    offsets, data = to_bytes(texts)
    if not len(data) or _only_plain_numbers(offsets, data):
        return texts, 0
    # Screen the cells by their first byte. An empty cell may be flagged wrongly here, which the
    # full test below corrects.
    runs = _SUSPECT_FIRST_BYTE.take(data.take(offsets[:-1], mode="clip"))
    if runs.any():
        shapes = digit_patterns(texts.filter(from_numpy(runs)))
        verdicts = matches_pattern(shapes.dictionary, _STARTS_A_FORMULA)
        verdicts = verdicts & ~matches_pattern(shapes.dictionary, _HARMLESS)
        runs[runs] = verdicts[to_numpy(shapes.indices)]
    if not runs.any():
        return texts, 0
    guarded = pc.binary_join_element_wise(scalar("'"), texts, scalar(""))
    return pc.if_else(from_numpy(runs), guarded, texts), int(runs.sum())


def guard_text(text: str) -> str:
    """Return the text with a leading ' if a spreadsheet would run it as a formula."""
    return "'" + text if guard_cells(from_texts([text]))[1] else text


def _only_plain_numbers(offsets: Ints, data: NDArray[np.uint8]) -> bool:
    """Return whether the cells are all plain numbers, a quick test that rules out formulas."""
    if data.min() < ord(",") or data.max() > ord("9") or (data == ord("/")).any():
        return False
    minus = np.append(data == ord("-"), False)
    minus[offsets] = False
    return not minus.any()
