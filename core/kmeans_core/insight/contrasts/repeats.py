"""Finds unused columns that duplicate used ones, so that differences in them are no finding."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.prepare.defaults.correlated import ranks_of, unit_columns
from kmeans_core.tables.table import Column

# Two number columns are duplicates from this rank correlation. Two readings of blood pressure reach
# it; weight and height do not.
SAME_NUMBER = 0.9
# A category duplicates a used one if that explains this share of its variation. A recoding explains
# all of it.
SAME_LEVELS = 0.95
# A category duplicates a number if its levels are ranges of it, like age bands, with at least this
# Somers' D. Merely related levels, such as a diagnosis and a high reading, overlap more.
SAME_BANDS = 0.998
_EXACT = 0.999  # The R² from which a column counts as computed from others, allowing for rounding.
_FEWEST_ROWS = 20
_ROWS_A_TERM = 10  # rows needed for each level or column, to avoid fitting by chance
_CANDIDATES = 5
_MOST_TERMS = 50


@one_blas_thread()  # Use one thread, since with small matrices more would only wait for each other.
def repeats(
    used: Sequence[Column], others: Sequence[Column], rows: Ints, progress: Progress
) -> dict[str, tuple[str, ...]]:
    """Map each unused column that duplicates clustered columns to the names of those."""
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
    """Return a quick score of how closely one column relates to each of some ranked columns.

    Missing values distort it, so it only shortlists columns for the exact test.
    """
    if not are_levels:
        return np.abs(unit_columns(ranks_of(values)[:, None])[:, 0] @ ranks)
    members = values == np.unique(values[~np.isnan(values)])[:, None]
    return ((members @ ranks) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)


def _say_the_same(one: Column, first: Floats, other: Column, second: Floats) -> bool:
    """Return whether the first column, which is unused, is a duplicate of the second."""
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
    # The column may be a flag or a score that was made by cutting the clustered column into ranges.
    return _banding(first, second) >= SAME_BANDS


def _coded(levels: Floats) -> tuple[Ints, Ints]:
    return np.unique(levels, return_inverse=True, return_counts=True)[1:]


def _follows(levels: Floats, given: Floats) -> float:
    """Return the share of the variation in `levels` that `given` explains.

    This is Goodman and Kruskal's (1954) tau.
    """
    (codes, counts), (known, sizes) = _coded(levels), _coded(given)
    if len(sizes) * _ROWS_A_TERM > len(codes):
        return 0.0
    cells, held = np.unique(codes * len(sizes) + known, return_counts=True)
    blind = (counts**2).sum() / len(codes)
    return float(((held**2 / sizes[cells % len(sizes)]).sum() - blind) / (len(codes) - blind))


def _banding(levels: Floats, numbers: Floats) -> float:
    """Return 1 if the levels are separate ranges of the numbers, and 0 if unrelated to them.

    It is Somers' D between each level and the next higher one, averaged by their sizes.
    """
    codes, counts = _coded(levels)
    if len(counts) * _ROWS_A_TERM > len(codes):
        return 0.0
    order = np.argsort(np.bincount(codes, ranks_of(numbers)) / counts)
    bands = [np.sort(numbers[codes == level]) for level in order]
    apart = [
        2 * lower.searchsorted(upper).mean() / len(lower) - 1 for lower, upper in pairwise(bands)
    ]
    # If the widest empty stretch lies between two levels, they are real groups and not bands cut
    # from a continuous number.
    steps = np.diff(np.unique(numbers))
    room = max(upper[0] - lower[-1] for lower, upper in pairwise(bands))
    if len(steps) > _FEWEST_ROWS and room >= steps.max():
        return 0.0
    return float(np.average(apart, weights=np.minimum(counts[order][1:], counts[order][:-1])))


def _terms_of(values: Floats, used: Floats) -> Ints:
    """Return the indices of the columns of which `values` is a weighted sum, product or ratio."""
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
