"""Chooses the two axes on which a result's clusters overlap least."""

from collections.abc import Hashable, Mapping
from itertools import combinations
from typing import TypeVar

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.numerics.discriminants import nearest_center_accuracy

_Key = TypeVar("_Key", bound=Hashable)
Range = tuple[float, float]

# Axes that are easier to read are preferred unless they separate the clusters this much less
# accurately. On a sample of 3,000 rows, a smaller difference is mostly noise.
_AS_GOOD = 0.02
_COLUMNS_PAIRED = 5
# Dots hide each other on ratings and small counts. So an axis needs this many distinct values, and
# a pair of axes this many distinct positions per row.
_FEWEST_VALUES, _OWN_PLACES = 25, 0.7
_MOST_STRAGGLERS, _ROWS_A_STRAGGLER, _FEWEST_ROWS = 20, 200, 20
_SORTED_WHOLE = 10_000


def whole_range(values: Floats) -> Range:
    """Return the smallest and largest known value, or (0, 1) if there is none."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return (float(low), float(high)) if low <= high else (0.0, 1.0)


def range_without_outliers(values: Floats) -> Range:
    """Return the values' range without the few that lie over a whole range beyond the rest."""
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_ROWS:
        return whole_range(values)
    few = int(np.clip(len(known) // _ROWS_A_STRAGGLER, 1, _MOST_STRAGGLERS))
    # To save time, keep only the values beyond a sample's extremes, which include the true
    # extremes.
    if len(known) > _SORTED_WHOLE:
        some = np.sort(known[sample_rows(len(known), _SORTED_WHOLE)])
        known = known[(known <= some[few]) | (known >= some[-few - 1])]
    known.partition([few, len(known) - few - 1])
    low, high = known[few], known[-few - 1]
    ends = np.concatenate([known[: few + 1], known[-few - 1 :]])
    return whole_range(ends[(ends >= 2 * low - high) & (ends <= 2 * high - low) | (low == high)])


def are_usual(points: Floats) -> Mask:
    """Return a mask of the points that are not far outliers, which would dominate an axis."""
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return distances <= range_without_outliers(distances)[1]


def best_columns(columns: Mapping[str, Floats], labels: Ints) -> dict[tuple[str, str], Floats]:
    """Return the rows' x and y for each pair of the columns that best separate the clusters."""
    alone = {
        name: nearest_center_accuracy(values[:, None], labels)
        for name, values in columns.items()
        if len(np.unique(values)) >= _FEWEST_VALUES
    }
    best = sorted(alone, key=lambda name: -alone[name])[:_COLUMNS_PAIRED]
    pairs = combinations([name for name in columns if name in best], 2)
    views = {(x, y): np.column_stack([columns[x], columns[y]]) for x, y in pairs}
    least = _OWN_PLACES * len(labels)
    return {pair: xy for pair, xy in views.items() if len(np.unique(xy @ [1, 1j])) >= least}


def plainest_good_view(kinds: list[dict[_Key, Floats]], labels: Ints) -> _Key:
    """Return the easiest pair of plot axes that separates the clusters nearly as well as any.

    `kinds` run from the easiest to read to the hardest. Each maps a pair's key to the rows' x and
    y.
    """
    scores = [
        {key: nearest_center_accuracy(xy, labels) for key, xy in kind.items()} for kind in kinds
    ]
    winners = [max(kind.items(), key=lambda entry: entry[1]) for kind in scores if kind]
    best = max(score for _, score in winners)
    return next(key for key, score in winners if score >= best - _AS_GOOD)
