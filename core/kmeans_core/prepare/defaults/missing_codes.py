"""Finds the numbers that stand for "unknown". Each function takes a column's known values."""

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.prepare.columns import known_values
from kmeans_core.tables.table import Column

_ON_SCALES = (-999, -99, -9, -8, -7, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999)
_ELSEWHERE = {0, -1, *(sign * (10**digits - 1) for sign in (1, -1) for digits in range(1, 8))}


def certain_codes(column: Column) -> tuple[str, ...]:
    """The codes that are marked even in a set-up that is given in full."""
    if column.kind != "number":
        return ()
    values = known_values(column, sample_rows(len(column.cells), 20_000))
    return codes_on_a_scale(values) if len(values) else ()


def codes_on_a_scale(values: Floats) -> tuple[str, ...]:
    """The 99 among answers from 1 to 5, which can be nothing but a code."""
    coded = np.isin(values, _ON_SCALES)
    if (values == 10).any() or (values == 8).any():
        coded &= values != 9  # an answer like its neighbours
    if not coded.any() or coded.mean() > 0.5:
        return ()
    steps, counts = np.unique(values[~coded], return_counts=True)
    is_scale = 2 <= len(steps) <= 11 and steps[0] in (0, 1) and (np.diff(steps) == 1).all()
    if not is_scale:
        return ()
    # A count thins out towards its top, and a 9 beyond it may be true.
    may_be_count = counts[-1] < 0.03 * len(values) or np.count_nonzero(values == 9) < 3
    return tuple(
        f"{code:.0f}" for code in np.unique(values[coded]) if code != 9 or not may_be_count
    )


def likely_code(values: Floats) -> int | None:
    """A blood pressure of 0 or an age of 999. Only the user can be sure of these."""
    for code in sorted(_ELSEWHERE & {values.min(initial=np.inf), values.max(initial=-np.inf)}):
        rest = values[values != code]
        too_few = len(values) - len(rest) < 3 and abs(code) < 999
        if too_few or len(np.unique(rest)) < 20:
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            spread = rest.std()
            if abs(rest.mean() - code) > 3.5 * spread and np.abs(rest - code).min() > spread:
                return int(code)
    return None
