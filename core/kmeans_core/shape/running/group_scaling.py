"""Z-scores within groups: finds each group's mean and standard deviation, and each row's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.rounding import round_significant
from kmeans_core.shape.learned import GroupScales

RowGroups = tuple[Ints, list[tuple[str, ...]]]  # each row's group or -1, and the groups' keys

# A group with fewer rows uses the statistics of all rows. Its own would be unreliable, and a shared
# model would reveal its rows' values through them.
FEWEST_GROUP_ROWS = 5
MAX_GROUPS = 1_000  # the most groups of a z-score, since each is a CASE branch in a model's SQL


def crossed(columns: Sequence[tuple[Ints, pa.Array]], n_rows: int) -> RowGroups:
    """Return each row's group, where a group is a combination of the columns' categories."""
    groups, keys = np.zeros(n_rows, np.int64), [tuple[str, ...]()]
    for codes, levels in columns:
        known = (groups >= 0) & (codes >= 0)
        pairs, places = np.unique(groups[known] * len(levels) + codes[known], return_inverse=True)
        names = levels.to_pylist()
        keys = [(*keys[pair // len(names)], names[pair % len(names)]) for pair in pairs.tolist()]
        groups = np.full(n_rows, -1)
        groups[known] = places
    return groups, keys


def learn_scales(values: Floats, groups: RowGroups, rows: Floats | None = None) -> GroupScales:
    """Return the mean and standard deviation of each large enough group, and of all rows.

    `rows` has the number of rows that each value stands for, if that is not 1.
    """
    known = np.isfinite(values) & (groups[0] >= 0)
    values, codes, keys = values[known], groups[0][known], groups[1]
    rows = np.ones(len(values)) if rows is None else rows[known]
    sizes = np.bincount(codes, rows, len(keys))
    large = np.flatnonzero(sizes >= FEWEST_GROUP_ROWS)
    if not len(large) or len(large) > MAX_GROUPS:
        raise UserError(
            f"zscore needs 1 to {MAX_GROUPS:,} groups with {FEWEST_GROUP_ROWS} or more values "
            f"each, and has {len(large):,}. Scale within a column that has fewer levels."
        )
    means = round_significant(
        np.bincount(codes, rows * values, len(keys)) / np.maximum(sizes, 1), 13
    )
    spreads = np.sqrt(np.bincount(codes, rows * (values - means[codes]) ** 2)[large] / sizes[large])
    spreads[spreads <= 1e-12 * np.abs(means[large])] = 1  # a constant group gets z-scores of 0
    mean = float(np.average(values, weights=rows))
    return GroupScales(
        tuple(keys[group] for group in large),
        tuple(means[large].tolist()),
        tuple(spreads.tolist()),
        mean,
        float(np.sqrt(np.average((values - mean) ** 2, weights=rows))) or 1.0,
    )


def scales_by_row(scales: GroupScales, groups: RowGroups) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each row's group, or NaN if it has no group."""
    places = {key: place for place, key in enumerate(scales.keys)}
    of_rows = np.array([*(places.get(key, -2) for key in groups[1]), -1])[groups[0]]
    means = np.array([*scales.means, scales.mean, np.nan])
    spreads = np.array([*scales.spreads, scales.spread, np.nan])
    return means[of_rows], spreads[of_rows]
