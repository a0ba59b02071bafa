"""Recognises numbers that were assigned to the rows, such as ids and ranks, by their counts.

Measured values occur with random frequencies. Assigned ones occur too regularly for chance. Every
test looks only at how often each value occurs, so the order of the rows plays no part.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints

# The significance level of the tests: the share of measured columns that each may mistake for ids
# or codes.
CHANCE = 0.001
# Pairs of values within this distance are counted to estimate how often a measured value would
# repeat by chance.
_NEAR = 5
_MOST_VALUES_READ = 20_000
# A column holds positions, such as line numbers, if the roughness of its value counts is under
# `_SMOOTH`; random counts reach 0.5. With fewer distinct values than `_FEWEST_PLACES`, counts are
# often that smooth by chance. Both are judgements.
_SMOOTH, _FEWEST_PLACES = 0.15, 12


@dataclass(frozen=True, eq=False)
class Tally:
    """Holds a column's different values, rising, and the number of rows that have each."""

    values: Floats
    counts: Ints

    @classmethod
    def of(cls, known: Floats) -> Self:
        return cls(*np.unique(known, return_counts=True))

    @property
    def low(self) -> float:
        return float(self.values[0])

    @property
    def high(self) -> float:
        return float(self.values[-1])

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.values, np.floor(self.values))

    @property
    def is_dense(self) -> bool:
        """Return whether most whole numbers between the lowest and the highest value occur."""
        return len(self.values) >= 0.8 * (self.high - self.low + 1)

    @property
    def is_evenly_spaced(self) -> bool:
        evenly = np.linspace(self.low, self.high, len(self.values))
        return bool(np.abs(self.values - evenly).mean() < 0.1 * (self.high - self.low))

    def has_one_width(self, digits: int) -> bool:
        """Return whether all values have the same number of digits, and at least `digits`."""
        return self.low >= 10 ** (digits - 1) and len(f"{self.low:.0f}") == len(f"{self.high:.0f}")


def never_repeats(tally: Tally) -> bool:
    """Return whether whole numbers lie so close together that measured ones would have repeated.

    This is the birthday problem: two measured rows are as likely to be equal as to differ by 1.
    """
    values = tally.values[:_MOST_VALUES_READ]
    if len(values) >= 10 and tally.n_rows == len(tally.values) == tally.high - tally.low + 1:
        return True
    near_pairs = (values.searchsorted(values + _NEAR, "right") - np.arange(len(values)) - 1).sum()
    expected = near_pairs / (2 * _NEAR)
    # Count the repeated values. An id may have a few, since some rows may be duplicates.
    repeats = (tally.counts[:_MOST_VALUES_READ] - 1).sum()
    return bool(expected > -math.log(CHANCE) and repeats < expected / 25)


def are_ranks(tally: Tally) -> bool:
    """Return whether the values are ranks with ties, where a 4th follows two 2nd places."""
    counts = tally.counts
    if len(counts) <= _FEWEST_PLACES or not 1 <= tally.low <= counts[0] or counts.max() == 1:
        return False
    steps, tied = np.diff(tally.values), counts[:-1] > 1
    lowest_place, mean_place = steps == counts[:-1], steps == (counts[:-1] + counts[1:]) / 2
    return any(
        fits.mean() >= 0.9 and fits[tied].sum() > tied.sum() / 2
        for fits in (lowest_place, mean_place)
    )


def is_balanced(tally: Tally) -> bool:
    """Return whether 1, 2, 3... occur more equally often than chance allows, as planned ones do."""
    n_values, mean = len(tally.values), tally.counts.mean()
    if n_values < 3 or mean < 2 or not _counts_up(tally):
        return False
    # Test whether the counts are too even, by the lower tail of the chi-square distribution. The
    # statistic has a floor because counts are whole numbers.
    statistic = max(((tally.counts - mean) ** 2).sum(), n_values / 12) / mean
    half = (n_values - 1) / 2
    log_chance = half * math.log(statistic / 2) - math.lgamma(half + 1)
    return log_chance < math.log(CHANCE)


def thins_out(tally: Tally) -> bool:
    """Return whether the values are 1, 2, 3..., and none is commoner than the one before it."""
    return len(tally.values) >= 3 and _counts_up(tally) and bool((np.diff(tally.counts) <= 0).all())


def are_positions(tally: Tally) -> bool:
    """Return whether the values number the rows of groups, as an order's line numbers do.

    Every group with a 5th row has a 4th, so the counts fall smoothly and without random bumps.
    """
    counts = tally.counts
    if len(counts) < _FEWEST_PLACES or tally.low not in (0, 1) or not tally.is_dense:
        return False
    # Roughness is each squared second difference of the counts, over the variance that Poisson
    # counts would give it.
    roughness = np.diff(counts, 2) ** 2 / np.convolve(counts, [1, 4, 1], "valid")
    # Measure how often a position is more frequent than the one before it. Only ties in a ranking
    # cause that, so it must be rare.
    rises = (np.diff(counts) > 0).mean()
    return bool(rises <= 0.05 and np.minimum(roughness, 1).mean() < _SMOOTH)


def is_jagged(tally: Tally) -> bool:
    """Return whether the counts of 1, 2, 3... jump up and down, as those of unordered codes do.

    A dip is a value under half as common as some value on each side, and clearly so. Amounts have
    one hump or two. People round them, so a peak at a multiple of 5 makes no dip.
    """
    counts = tally.counts.astype(float)
    peaks = np.where((tally.values % 5 == 0) & (len(counts) > 6), 0, counts)
    sides = np.minimum(np.maximum.accumulate(peaks), np.maximum.accumulate(peaks[::-1])[::-1])
    dips = (counts < sides / 2) & (sides - counts > 3 * np.sqrt(sides + counts))
    valleys = np.count_nonzero(np.diff(dips.astype(int)) == 1)
    logs = np.log(counts) - np.log(counts).mean()
    # The counts have a trend if neighbouring values are about equally frequent.
    has_a_trend = logs[1:] @ logs[:-1] > 0.2 * (logs @ logs)
    return bool(valleys >= max(2, len(counts) / 8) and not has_a_trend)


def is_flat(tally: Tally) -> bool:
    """Return whether all values are about equally common, allowing for chance and for seasons."""
    mean = tally.counts.mean()
    return bool(mean >= 3 and tally.counts.var() < 1.5 * mean + (0.2 * mean) ** 2)


def _counts_up(tally: Tally) -> bool:
    return tally.low in (0, 1) and len(tally.values) == tally.high - tally.low + 1
