"""Keeps a spreadsheet from running a text cell as a formula."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.tables.bridge import from_numpy, from_texts, matches, scalar, to_bytes
from kmeans_core.tables.numerals import CURRENCY, UNIT, plain_numbers

_STARTS_A_FORMULA = r"^\s*[-+=@]"
_GAP = r"[ \x{a0}\x{202f}\x{2009}]"
_NUMBER = (
    rf"[-+]{_GAP}?(?:{CURRENCY}{_GAP}?)?[.,]?\d(?:[\d.,'’]|{_GAP})*(?:[eE][-+]?\d+)?"
    rf"(?:{_GAP}?(?:{CURRENCY}|{UNIT}))?|[-+](?i:inf|infinity|nan)"
)
_PHONE = r"\+[ (]*(?:\d[-. ()/]*){7,}(?:(?:x|ext\.?) ?\d+)?"
_HARMLESS = rf"^\s*(?:{_NUMBER}|{_PHONE}|-+|[+=@])\s*$"
_SUSPECT_FIRST_BYTE = np.isin(np.arange(256), list(b"-+=@ \t\r\n\f"))


def guard(texts: pa.Array) -> tuple[pa.Array, int]:
    """The cells with a ' before each that a spreadsheet would run, and how many those are."""
    offsets, data = to_bytes(texts)
    if not len(data):
        return texts, 0
    # An empty cell shows the next one's first byte, which only makes it a suspect.
    suspect = _SUSPECT_FIRST_BYTE.take(data.take(offsets[:-1], mode="clip"))
    if not suspect.any():
        return texts, 0
    suspects = texts.filter(from_numpy(suspect))
    if plain_numbers(suspects) is not None:
        return texts, 0
    runs = ~matches(suspects, _HARMLESS)
    if runs.any():
        runs &= matches(suspects, _STARTS_A_FORMULA)
    if not runs.any():
        return texts, 0
    suspect[suspect] = runs
    guarded = pc.binary_join_element_wise(scalar("'"), texts, scalar(""))
    return pc.if_else(from_numpy(suspect), guarded, texts), int(runs.sum())


def guard_text(text: str) -> str:
    return "'" + text if guard(from_texts([text]))[1] else text
