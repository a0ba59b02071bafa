"""Finds the answers in words, such as "More than 4", that stand at the ends of a number column."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts
from kmeans_core.tables.values.numerals import read_numbers
from kmeans_core.vocabulary import ratings
from kmeans_core.vocabulary.cells import NO_ANSWER
from kmeans_core.vocabulary.folding import fold

_ONE_NUMBER = re.compile(r"\D*?(-?\d(?:[\d.,]*\d)?)\D*")
_CODE = re.compile(r"[a-z]\d|\d[a-z]")  # a code such as 15a, which is not an amount
_FEWEST_CHOSEN = 5  # an answer must occur this often to count as an option of the question
# An answer's number is a code, as in "99 refused", if it lies beyond the other values by more than
# this share of their range.
_REACH = 0.1
_OF_A_BOUND = ratings.BELOW | ratings.ABOVE | ratings.RANGE_WORDS | ratings.JOINING_WORDS


def find_open_ends(texts: pa.Array, values: Floats, decimal: str) -> tuple[tuple[str, float], ...]:
    """Return the open-ended answers in a column of numbers, such as "More than 4", with values.

    Such an answer names a number at the column's edge, and counts as that number. If that whole
    number is also an answer of its own, it counts as the next: beside 4, "More than 4" is 5.
    """
    plain = values[~np.isnan(values)]
    if len(plain) == len(values) or len(np.unique(plain)) < 2:
        return ()
    low, high = float(plain.min()), float(plain.max())
    step = 0 if (plain % 1).any() else 1
    reach = max(step, _REACH * (high - low))
    ends = []
    for text, count in Counter(texts.filter(from_numpy(np.isnan(values))).to_pylist()).items():
        bound = _bound_in(text, decimal)
        if np.isnan(bound) or not (count >= _FEWEST_CHOSEN or names_a_bound(text)):
            continue
        if low < bound < high and not names_a_bound(text):
            return ()  # a mid-range number with words, such as "2 glasses", is not a bound
        if high <= bound <= high + reach:
            ends.append((text, bound + step * (bound == high)))
        elif low - reach <= bound <= low:
            ends.append((text, bound - step * (bound == low != 0)))
    return tuple(sorted(ends, key=lambda end: (end[1], end[0])))


def _bound_in(text: str, decimal: str) -> float:
    """Return the one number in an answer, or NaN. "6 - Don't know" has none."""
    found = _ONE_NUMBER.fullmatch(text)
    if not found or _CODE.search(text) or re.match(NO_ANSWER, text[found.end(1) :]):
        return np.nan
    return float(read_numbers(from_texts([found[1]]), decimal)[0])


def names_a_bound(text: str) -> bool:
    """Return whether an answer's wording marks it as a bound, as in "Over 65" or "5+"."""
    words = set(re.findall(r"[^\W\d]+", fold(text)))
    has_side = words & (ratings.BELOW | ratings.ABOVE) or re.search(r"[<>≤≥]|\d\+", text)
    return bool(has_side) and words <= _OF_A_BOUND
