"""Finds the unused columns that only repeat used ones. That clusters differ in them is no news."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.prepare.defaults.correlated import ranks_of, unit_columns
from kmeans_core.tables.table import Column

# Of two numbers, the rank correlation: a second reading of a blood pressure reaches it, and weight
# beside height does not.
SAME_NUMBER = 0.9
# Of levels, the share that must follow from a used category. A recoding has all of it.
SAME_LEVELS = 0.95
# Bands cut from a number overlap only by rounding. A species that merely has longer flippers, or a
# diagnosis that goes with a high reading, overlaps more, and is a finding.
SAME_BANDS = 0.998
_EXACT = 0.999  # the share of the variance that a formula explains, allowing for rounding
_FEWEST_ROWS = 20
_ROWS_A_TERM = 10  # with fewer for each level or column, anything follows from anything
_CANDIDATES = 5
_MOST_TERMS = 50


def repeats(
    used: Sequence[Column], others: Sequence[Column], rows: Ints, progress: Progress
) -> dict[str, tuple[str, ...]]:
    """For each of the `others` that repeats used columns, their names. `rows` is a sample."""
    values = np.column_stack([_values(column, rows) for column in used])
    ranks = unit_columns(np.apply_along_axis(ranks_of, 0, values))
    numbers = np.flatnonzero([column.numbers is not None for column in used])
    categories = np.setdiff1d(np.arange(len(used)), numbers)
    found = {}
    for other in others:
        progress.check()
        own = _values(other, rows)
        closeness = _rough_closeness(own, other.numbers is None, ranks[:, numbers])
        likely = numbers[np.argsort(-closeness, kind="stable")]
        originals = [
            place
            for place in (*likely[:_CANDIDATES], *categories[:_MOST_TERMS])
            if _say_the_same(other, own, used[place], values[:, place])
        ][:1]
        if not originals and other.numbers is not None:
            terms = np.sort(likely[:_MOST_TERMS])
            originals = [*terms[_terms_of(own, values[:, terms])]]
        if originals:
            found[other.name] = tuple(used[place].name for place in originals)
    return found


def _values(column: Column, rows: Ints) -> Floats:
    if column.numbers is not None:
        return column.numbers[rows]
    codes = column.categories()[0][rows]
    return np.where(codes < 0, np.nan, codes)


def _rough_closeness(values: Floats, are_levels: bool, ranks: Floats) -> Floats:
    """To each column of `ranks`, all at once. Gaps blur it, so it only picks the candidates."""
    if not are_levels:
        return np.abs(unit_columns(ranks_of(values)[:, None])[:, 0] @ ranks)
    members = values == np.unique(values[~np.isnan(values)])[:, None]
    return ((members @ ranks) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)


def _say_the_same(one: Column, first: Floats, other: Column, second: Floats) -> bool:
    """Whether the first column, which is unused, tells nothing that the second does not."""
    both = ~np.isnan(first + second)
    first, second = first[both], second[both]
    if len(first) < _FEWEST_ROWS or not (np.ptp(first) and np.ptp(second)):
        return False
    if one.numbers is None and other.numbers is None:
        return _follows(first, second) >= SAME_LEVELS
    if one.numbers is None or other.numbers is None:
        levels, numbers = (first, second) if one.numbers is None else (second, first)
        return _banding(levels, numbers) >= SAME_BANDS
    unit = unit_columns(np.column_stack([ranks_of(first), ranks_of(second)]))
    if abs(unit[:, 0] @ unit[:, 1]) >= SAME_NUMBER:
        return True
    return _banding(first, second) >= SAME_BANDS  # a flag or a score cut from the used column


def _coded(levels: Floats) -> tuple[Ints, Ints]:
    return np.unique(levels, return_inverse=True, return_counts=True)[1:]


def _follows(levels: Floats, given: Floats) -> float:
    """Goodman and Kruskal's (1954) tau: the share of the levels' variation that `given` removes."""
    (codes, counts), (known, sizes) = _coded(levels), _coded(given)
    if len(sizes) * _ROWS_A_TERM > len(codes):
        return 0.0
    cells, held = np.unique(codes * len(sizes) + known, return_counts=True)
    blind = (counts**2).sum() / len(codes)
    return float(((held**2 / sizes[cells % len(sizes)]).sum() - blind) / (len(codes) - blind))


def _banding(levels: Floats, numbers: Floats) -> float:
    """1 where the levels are ranges of the numbers that do not overlap, and 0 where unrelated.

    It is Somers' D between each level and the next above it, averaged by their sizes.
    """
    codes, counts = _coded(levels)
    if len(counts) * _ROWS_A_TERM > len(codes):
        return 0.0
    order = np.argsort(np.bincount(codes, ranks_of(numbers)) / counts)
    bands = [np.sort(numbers[codes == level]) for level in order]
    apart = [
        2 * lower.searchsorted(upper).mean() / len(lower) - 1 for lower, upper in pairwise(bands)
    ]
    # Groups that lie far apart overlap no more than bands do, but bands leave no room between them.
    steps = np.diff(np.unique(numbers))
    room = max(upper[0] - lower[-1] for lower, upper in pairwise(bands))
    if len(steps) > _FEWEST_ROWS and room >= steps.max():
        return 0.0
    return float(np.average(apart, weights=np.minimum(counts[order][1:], counts[order][:-1])))


def _terms_of(values: Floats, used: Floats) -> Ints:
    """The columns of which `values` is a weighted sum, a product or a ratio, if it is one."""
    table = np.column_stack([values, used])
    for seen in (table, np.log(np.where(table > 0, table, np.nan))):
        seen = seen[~np.isnan(seen[:, 0])]
        full = np.flatnonzero(np.isnan(seen[:, 1:]).sum(axis=0) <= len(seen) / 10)
        seen = seen[:, [0, *(full + 1)]]
        seen = seen[~np.isnan(seen).any(axis=1)]
        if len(full) < 2 or len(seen) < max(_FEWEST_ROWS, _ROWS_A_TERM * len(full)):
            continue
        unit = unit_columns(seen)
        slopes = np.linalg.lstsq(unit[:, 1:], unit[:, 0])[0]
        if unit[:, 0] @ unit[:, 1:] @ slopes >= _EXACT:
            return full[np.abs(slopes) > 0.01]
    return np.empty(0, np.intp)
