"""Finds the columns that repeat others: copies, repeated readings, and totals of their parts."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.numerics.content_order import stratified_sample
from kmeans_core.prepare.defaults.correlated import ranks_of, strong_pairs, unit_columns
from kmeans_core.prepare.defaults.roles import parsed
from kmeans_core.vocabulary.columns import AVERAGES

# A rank correlation, since groups that lie far apart raise the plain one to 1 by themselves. Ranks
# reach this only for one amount in two units, or a radius beside its area.
NEAR_COPY = 0.98
_ONE_FACTOR = 0.9  # the rank correlation of each column with the mean of all; a judgement
_SAME_READING = 0.85  # of a reading with the average; months of spending differ more; a judgement
_SAME_AMOUNT = 0.999
_FEWEST_ROWS = 20  # fewer fall into the same order by chance
_MOST_PARTS = 12  # the months of a year
_ROWS_TO_ADD_UP = 200


def near_copies(columns: dict[str, Floats]) -> dict[str, str]:
    """Return each near-copy's original: the fuller of the two, or else the less skewed.

    At least two columns stay. The order of the table decides only between columns that differ in
    nothing but their unit, and so give the same clusters.
    """
    names = sorted(columns, key=lambda name: _skewness_key(columns[name]))
    if len(names) < 3 or len(columns[names[0]]) < _FEWEST_ROWS:
        return {}
    unit = unit_columns(np.array([ranks_of(columns[name]) for name in names]).T)
    # Where one factor runs through all columns, none counts more than the others, and the groups
    # lie in their small differences.
    least = _SAME_AMOUNT if _share_one_factor(unit) else NEAR_COPY
    originals: dict[str, str] = {}
    standing: set[str] = set()  # the columns that stand for a copy
    # Gaps weaken a correlation in `unit`, so it only finds the pairs that are worth a closer look.
    for firsts, seconds, rough in strong_pairs(unit, 0.7):
        holed = {i for i in np.union1d(firsts, seconds) if np.isnan(columns[names[i]]).any()}
        worth = (np.abs(rough) >= least) | np.isin(firsts, [*holed]) | np.isin(seconds, [*holed])
        for first, second in zip(firsts[worth].tolist(), seconds[worth].tolist(), strict=True):
            pair = [names[first], names[second]]
            if pair[0] in originals or pair[1] in originals or len(names) - len(originals) <= 2:
                continue
            if holed.isdisjoint((first, second)) or _agree(
                columns[pair[0]], columns[pair[1]], least
            ):
                kept, copy = sorted(pair, key=lambda name: np.isnan(columns[name]).sum())
                if copy in standing:  # or a slow drift would be followed from copy to copy
                    kept, copy = copy, kept
                if copy not in standing:
                    originals[copy] = kept
                    standing.add(kept)
    return originals


def _skewness_key(values: Floats) -> tuple[float, float]:
    """Return the size of the skewness, and the skewness, without the digits that rounding moves."""
    unit = unit_columns(values[:, None])
    skewness = round(float((unit * unit * unit).sum()) * len(values) ** 0.5, 6)
    return abs(skewness), skewness


def repeated_readings(columns: dict[str, Floats]) -> dict[str, str]:
    """For readings such as "Pulse 1" and "Pulse 2" that all follow a "Pulse mean", that column."""
    series: dict[tuple[str, ...], list[str]] = {}
    for name in columns:
        if parsed(name).in_a_series:
            series.setdefault(parsed(name).words, []).append(name)
    averages: dict[str, str] = {}
    for name, values in columns.items():
        if parsed(name).has(AVERAGES):
            readings = series.get(tuple(w for w in parsed(name).words if w not in AVERAGES), [])
            if len(readings) > 1 and all(
                _agree(values, columns[reading], _SAME_READING) for reading in readings
            ):
                averages |= dict.fromkeys(readings, name)
    return averages


def _share_one_factor(unit: Floats) -> bool:
    """Whether every column follows the mean of all."""
    common = unit @ np.sign(unit[:, 0] @ unit)
    return bool((np.abs(common @ unit) > _ONE_FACTOR * np.linalg.norm(common)).all())


def _agree(first: Floats, second: Floats, least: float) -> bool:
    both = ~np.isnan(first + second)
    unit = unit_columns(np.column_stack([ranks_of(first[both]), ranks_of(second[both])]))
    return bool(both.sum() >= _FEWEST_ROWS and abs(unit[:, 0] @ unit[:, 1]) >= least)


def totals(columns: dict[str, Floats]) -> dict[str, list[str]]:
    """The parts of each column that is the sum of the columns just before or just after it."""
    if len(columns) < 3:
        return {}
    found: dict[str, list[str]] = {}
    rows = np.nan_to_num([*columns.values()])
    rows = rows[:, stratified_sample(np.argsort(rows.sum(axis=0)), _ROWS_TO_ADD_UP)]
    for names, values in ((list(columns), rows), (list(columns)[::-1], rows[::-1])):
        sums = values[1:]
        for parts in range(2, min(_MOST_PARTS, len(names) - 1) + 1):
            sums = sums[:-1] + values[parts:]
            total = values[: len(sums)]
            filled = total != 0
            # Parts are rounded, and a few rows of a real table do not add up.
            matches = (filled & (np.abs(sums - total) <= 0.002 * np.abs(total))).sum(axis=1)
            for at in np.flatnonzero(matches >= np.maximum(0.95 * filled.sum(axis=1), 10)):
                found.setdefault(names[at], names[at + 1 : at + 1 + parts])
    return found
