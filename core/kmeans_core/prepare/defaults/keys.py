"""Finds number columns that another column shows to be codes, ids or line numbers."""

import math

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.prepare.defaults.patterns import CHANCE, Tally

# A number is a code if another column, sorted by it, changes between rising and falling this often.
# A column that is a band or a curve of that number turns less often.
_FEWEST_TURNS = 6
_MOST_PAIRS = 1_000  # the most pairs of columns compared, to bound the time on a wide table


def coded_columns(numbers: dict[str, Floats], words: dict[str, Ints]) -> dict[str, str]:
    """Return each column of 1, 2, 3... that matches a column of words one to one, with that column.

    Both hold the same rows. A column of words is given as level numbers, with -1 for a gap.
    """
    found = {}
    for name, other, values, levels in _pairs(numbers, words):
        n_values, n_levels = len(np.unique(values)), len(np.unique(levels))
        if 3 <= n_values == n_levels <= len(values) / 3 and _n_pairs(values, levels) == n_values:
            found[name] = other
    return found


def line_numbers(numbers: dict[str, Floats], groups: dict[str, Ints]) -> dict[str, str]:
    """Return each column of 1, 2, 3... that never repeats within a group, with the groups' column.

    An order's lines are numbered so. A count, such as the quantity, repeats within an order.
    """
    found = {}
    for name, other, values, levels in _pairs(numbers, groups):
        sizes, shares = np.bincount(levels), np.bincount(values) / len(values)
        expected_repeats = (sizes * (sizes - 1) / 2).sum() * (shares @ shares)
        if expected_repeats > -2 * math.log(CHANCE) and _n_pairs(values, levels) == len(values):
            found[name] = other
    return found


def group_ids(numbers: dict[str, Floats], others: dict[str, Ints]) -> dict[str, str]:
    """Return each column of 1, 2, 3... within whose values another is constant, with that column.

    A patient's id has one age on all of that patient's rows. A band of a number is constant within
    it too, but rises with it, whereas from one id to the next the other column jumps about.
    """
    found = {}
    for name, other, values, levels in _pairs(numbers, others):
        ids, first_rows = np.unique(values, return_index=True)
        shares = np.bincount(levels) / len(levels)
        expected_changes = (len(values) - len(ids)) * (1 - shares @ shares)
        if expected_changes > -3 * math.log(CHANCE) and _n_pairs(values, levels) == len(ids):
            moves = np.diff(levels[first_rows])
            turns = np.count_nonzero(np.diff(np.sign(moves[moves != 0])))
            if turns >= max(_FEWEST_TURNS, len(ids) / 10):
                found[name] = other
    return found


def _pairs(
    numbers: dict[str, Floats], others: dict[str, Ints]
) -> list[tuple[str, str, Ints, Ints]]:
    """Pair each column of 1, 2, 3... with each of `others`: both names, and rows without gaps."""
    pairs: list[tuple[str, str, Ints, Ints]] = []
    for name, values in numbers.items():
        known = ~np.isnan(values)
        if not others or not known.any() or len(pairs) > _MOST_PAIRS:
            continue
        tally = Tally.of(values[known])
        if tally.low in (0, 1) and tally.is_whole and len(tally.values) > tally.high / 2:
            for other, levels in others.items():
                if (both := known & (levels >= 0)).any():
                    pairs.append((name, other, values[both].astype(np.intp), levels[both]))
    return pairs


def _n_pairs(values: Ints, levels: Ints) -> int:
    return len(np.unique(levels.astype(np.int64) * (values.max() + 1) + values))
