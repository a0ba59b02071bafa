"""Finds the numbers and the levels that are codes for a gap, such as 99 or "NA".

A "plain" code is read as a gap from the start. A "likely" one may be a true value, so a notice
only offers to read it as a gap. The limits are judgements, and none was fitted to data.
"""

import re

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.prepare.columns import gaps, known_values
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.cells import GAP_MARKS, yes_or_no
from kmeans_core.vocabulary.columns import PLACE_WORDS
from kmeans_core.vocabulary.folding import words_in

_ON_SCALES = (-999, -99, -9, -8, -7, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999)
_OFFERED = {0, -1, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 8))}
# Matches codes for "missing" such as 99, 9998, 999.9, 777, and the -999.25 of well logs.
_NINES = re.compile(r"9+[6-9](\.9+|\.25)?|9\.9{2,}|([678])\2{2,}")
# Matches more codes for "missing" below zero: -1, -200, -666666666, and the lowest 16-bit and
# 32-bit integers.
_NEGATIVE = re.compile(r"[1-9]0*|([1-9])\1+|3276[78]|214748364[78]")
# The most codes for "missing" at one end of a column's range: refused, don't know, not asked, not
# applicable.
_MOST_CODES = 4
# Zeros in more than this share of the rows are more likely true values than codes for "missing".
_STRAY = 0.1
_ONE_SCALE = 2  # columns whose medians are within this factor may share a scale
# The fewest other distinct values that a column needs before an extreme one can count as a code for
# "missing".
_FEWEST_OTHERS = 5
# The most missing cells of a column that are read to see how the file writes them.
_GAPS_LOOKED_AT = 100


def certain_codes(column: Column) -> tuple[str, ...]:
    """Return the sure codes for "missing", such as 99 among ratings of 1 to 5.

    They are read as missing even where the user has given all settings.
    """
    if column.kind != "number" or column.style.computed:
        return ()
    values = known_values(column, sample_rows(len(column.cells), 20_000))
    return tuple(map(_written, _codes_on_a_scale(values)))


def plain_codes(values: Floats) -> tuple[str, ...]:
    """Return the codes for a gap: 99 among ratings of 1 to 5, -1 among ages, -200 among degrees."""
    if not (looks_coded(values.min()) or looks_coded(values.max()) or values.max() == 9):
        return ()
    codes = _codes_on_a_scale(values)
    if not codes:
        distinct, counts = np.unique(values, return_counts=True)
        codes = _codes_below(distinct, counts)
        codes += _codes_above(distinct[len(codes) :], counts[len(codes) :])
    return tuple(map(_written, codes))


def _written(value: float) -> str:
    return f"{value:.15g}"


def looks_coded(value: float) -> bool:
    """Return whether the number is one that is customary for a gap, such as 999 or -1."""
    digits = _written(abs(value))
    is_code = _NINES.fullmatch(digits) or (value < 0 and _NEGATIVE.fullmatch(digits))
    return bool(is_code) or value in (77, 88)


def _codes_on_a_scale(values: Floats) -> list[float]:
    """Return the customary codes, such as 99, if all other values are steps of a rating scale."""
    coded = np.isin(values, _ON_SCALES)
    if (values == 10).any() or (values == 8).any():
        # In a column that also holds 8 or 10, a 9 is an ordinary answer and not a code for
        # "missing".
        coded &= values != 9
    if not coded.any() or coded.mean() > 0.5:
        return []
    steps, counts = np.unique(values[~coded], return_counts=True)
    if not _is_scale(steps):
        return []
    # A 9 may be a true value if the column looks like a count, whose highest values are rare.
    may_be_count = counts[-1] < 0.03 * len(values) or np.count_nonzero(values == 9) < 3
    return [code for code in np.unique(values[coded]).tolist() if code != 9 or not may_be_count]


def _is_scale(steps: Floats) -> bool:
    return bool(2 <= len(steps) <= 11 and steps[0] in (0, 1) and (np.diff(steps) == 1).all())


def _codes_below(distinct: Floats, counts: Ints) -> list[float]:
    """Return the lowest values that are negative codes, and are set apart from the rest."""
    if len(distinct) > 3 and distinct[:2].tolist() == [-1, 1] and _is_scale(distinct[1:]):
        return [-1]
    for taken in range(min(_MOST_CODES, len(distinct) - _FEWEST_OTHERS), 0, -1):
        codes, rest = distinct[:taken], distinct[taken:]
        if codes[-1] >= 0 or not all(map(looks_coded, codes)):
            continue
        # A value that occurs once, such as a refund of -100, means "missing" only if it looks like
        # -999.
        if not all(_NINES.fullmatch(_written(-code)) for code in codes[counts[:taken] == 1]):
            continue
        distance = rest[0] - codes[-1]
        if rest[0] < 0:
            if distance > rest[-1] - rest[0]:
                return codes.tolist()
        # If no other value is negative, a clear step up to the other values is enough to mark a
        # code for "missing".
        elif distance > 4 * np.median(np.diff(rest[:10])) or codes[-1] <= -99:
            return codes.tolist()
    return []


def _codes_above(distinct: Floats, counts: Ints) -> list[float]:
    """Return the highest values that look like codes, and lie far above the rest."""
    for taken in range(min(_MOST_CODES, len(distinct) - _FEWEST_OTHERS), 0, -1):
        rest, codes = distinct[:-taken], distinct[-taken:]
        if codes[0] <= 0 or not all(map(looks_coded, codes)):
            continue
        like_prices = np.mean(np.floor(rest) % 10 == 9) > 0.5
        is_far = codes[0] - rest[-1] > 2 * (rest[-1] - rest[0])
        used = counts[-taken:].sum()
        if is_far and not like_prices and (used > 1 or codes[0] >= 999) and used < counts.sum() / 2:
            return codes.tolist()
    return []


def likely_code(values: Floats) -> int | None:
    """Return a value that may be a code for a gap, such as a blood pressure of 0, or None."""
    for code in sorted(_OFFERED & {values.min(initial=np.inf), values.max(initial=-np.inf)}):
        rest = values[values != code]
        too_few = len(values) - len(rest) < 3 and abs(code) < 999
        if too_few or len(np.unique(rest)) < 20:
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            spread = rest.std()
            if abs(rest.mean() - code) > 3.5 * spread and np.abs(rest - code).min() > spread:
                return int(code)
    return None


def zeros_for_unknown(columns: dict[str, Floats]) -> list[str]:
    """Return the columns in which 0 means "not measured". All hold the same rows.

    That takes several unlike measurements with a few far-off zeros, mostly in different rows.
    Zeros may be true if only one column has them, if they fill whole rows as an idle machine's do,
    or if the columns are marks.
    """
    stray = {
        name: values == 0
        for name, values in columns.items()
        if np.fmin.reduce(values) == 0
        and (values == 0).mean() < _STRAY
        and likely_code(values[~np.isnan(values)]) == 0
    }
    if len(stray) < 2 or _may_be_marks([columns[name] for name in stray]):
        return []
    times = np.sum([*stray.values()], axis=0)
    if (times == len(stray)).sum() > (times > 0).sum() / 2:
        return []
    return [n for n, values in columns.items() if n in stray or _has_zeros_too(values, times > 0)]


def _may_be_marks(columns: list[Floats]) -> bool:
    """Return whether the columns could be scores, on which work that was not done earns a true 0.

    Scores share one scale, or else each stops at its full marks. A column that reaches further
    above its median than 0 lies below it shows no such ceiling.
    """
    medians = np.array([np.median(values[values > 0]) for values in columns])
    tops = np.array([np.nanmax(values) for values in columns])
    return bool(medians.max() < _ONE_SCALE * medians.min() or (tops <= 2 * medians).all())


def _has_zeros_too(values: Floats, unmeasured: Mask) -> bool:
    """Return whether a column's zeros lie far below its other values, in unmeasured rows.

    `unmeasured` marks the rows in which other columns use 0 for "not measured".
    """
    zeros, rest = values == 0, np.unique(values[values > 0])
    if len(rest) < 20 or not zeros.any() or (values < 0).any():
        return False
    cut_off = rest[0] > 3 * np.median(np.diff(rest[:20]))
    return bool(cut_off and zeros[unmeasured].mean() > (1 + zeros.mean()) / 2)


def gap_levels(table: Table) -> dict[str, tuple[str, ...]]:
    """Return each category's levels, such as NA, that the table also uses for gaps in numbers."""
    categories = (column for column in table.columns if column.kind == "category")
    suspects = {column.name: found for column in categories if (found := _like_gaps(column))}
    if not suspects:
        return {}
    written: set[str] = set()
    for column in table.columns:
        if column.kind in ("number", "date") and column.missing:
            written.update(column.texts(np.flatnonzero(gaps(column))[:_GAPS_LOOKED_AT]))
    written = {text.strip() for text in written}
    return {name: tuple(x for x in found if x in written) for name, found in suspects.items()}


def _like_gaps(column: Column) -> list[str]:
    """Return the levels that look like gaps. Among places or short codes, NA may be Namibia."""
    levels = column.categories()[1]
    found = [level for level in levels if level.lower() in GAP_MARKS]
    if "NA" in found and (
        PLACE_WORDS.intersection(words_in(column.name))
        or any(_is_code_or_place(level) for level in levels if level not in found)
    ):
        found.remove("NA")
    return found


def _is_code_or_place(level: str) -> bool:
    is_code = re.fullmatch("[A-Z]{2,3}", level) and yes_or_no(level) is None
    return bool(is_code or PLACE_WORDS.intersection(words_in(level)))
