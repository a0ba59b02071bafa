"""Measures how far a column's values have shifted between two files.

The measure is the population stability index (PSI) of credit scoring. If nothing has changed, it is
distributed about as χ² times (1/n + 1/m), so small tables need higher limits than usual.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.numerics.weights import quantiles
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.parse import level_key

DriftLevel = Literal["steady", "some", "large"]

# The customary limits of the population stability index (PSI) for some and for large drift.
SOME, LARGE = 0.1, 0.25
_BINS = 10
# The rows sampled from each file. Sampling then adds under 0.001 to the population stability index.
_SAMPLE_ROWS = 50_000
_NORMAL_999 = 3.09  # the normal 99.9th percentile: one false alarm in 1,000 columns


@dataclass(frozen=True)
class Band:
    """Holds a range of numbers, and the share of each file's known values that lie in it."""

    over: float | None  # the range's lower end; None if it has none
    up_to: float | None
    before: float
    now: float


@dataclass(frozen=True, eq=False)
class Drift:
    """Describes how one column has changed between an earlier and a later file."""

    column: Column  # the column as it is in the later file
    index: float
    level: DriftLevel
    before: float  # the earlier file's mean, or its share of the level `value`
    now: float
    value: str | None = None  # for a category, the level whose share changed most
    gaps: tuple[float, float] = (0.0, 0.0)  # the share of missing cells, before and now
    beyond: float = 0.0  # the share of the later numbers that lie outside the earlier range
    # The column's median in the earlier and in the later file.
    medians: tuple[float, float] = (np.nan, np.nan)
    band: Band | None = None  # for a number, the range whose share changed most


def drift(
    earlier: Column, later: Column, weights: tuple[Floats, Floats] | None = None
) -> Drift | None:
    """Compare a column in two files. Return None where one has numbers and the other has words.

    `weights` are the row weights of the earlier and of the later file.
    """
    if (earlier.numbers is None) != (later.numbers is None):
        return None
    weights = weights or (np.ones(len(earlier.cells)), np.ones(len(later.cells)))
    if earlier.numbers is not None:
        return _drift_of_numbers(earlier, later, weights)
    counts, names = _counts_by_level(earlier, later, weights)
    shares = counts / counts.sum(axis=1, keepdims=True)
    most = int(np.abs(shares[1] - shares[0]).argmax())
    # Pool the rare levels into one bin, so that every bin has enough rows for the stability index.
    common = np.argsort(-shares.max(axis=0), kind="stable")
    pooled = np.column_stack([counts[:, common[:_BINS]], counts[:, common[_BINS:]].sum(axis=1)])
    gaps = shares[0, -1], shares[1, -1]
    return Drift(later, *_judged(pooled), shares[0, most], shares[1, most], names[most], gaps)


def _drift_of_numbers(earlier: Column, later: Column, weights: tuple[Floats, Floats]) -> Drift:
    means, medians, gaps, samples = [], [], [], []
    for values, own in zip((numbers_of(earlier), numbers_of(later)), weights, strict=True):
        known = ~np.isnan(values) & (own > 0)
        mass = own[known].sum()
        means.append(float(values[known] @ own[known] / mass) if mass else np.nan)
        unequal = own[known] if np.ptp(own) else None
        medians.append(float(quantiles(values[known], [0.5], unequal)[0]) if mass else np.nan)
        gaps.append(float(1 - mass / own.sum()))
        rows = np.flatnonzero(own)
        rows = rows[sample_rows(len(rows), _SAMPLE_ROWS)]
        samples.append((values[rows], own[rows]))
    edges, counts = _counts_by_decile(samples)
    return Drift(
        later, *_judged(counts), means[0], means[1],
        gaps=(gaps[0], gaps[1]),
        beyond=float(counts[1, [1, -1]].sum() / counts[1].sum()),
        medians=(medians[0], medians[1]),
        band=_most_changed_band(edges, counts[:, 1:]),
    )  # fmt: skip


def _in_effective_rows(weights: Floats) -> Floats:
    """Scale weights so that they add up to Kish's (1965) effective sample size."""
    return weights * (weights.sum() / (weights @ weights))


def _counts_by_decile(samples: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Return the earlier file's deciles, and both files' effective rows between them.

    The counts have the shape (2, bins). The first bin has the missing values, and the second and
    the last have those below and above the earlier range.
    """
    values, weights = samples[0]
    known, edges = ~np.isnan(values), np.empty(0)
    if known.any():
        shares = np.arange(1, _BINS + 1) / _BINS
        deciles = np.quantile(values[known], shares, method="inverted_cdf", weights=weights[known])
        edges = np.unique([np.nextafter(values[known].min(), -np.inf), *deciles])
    counts = []
    for values, weights in samples:
        bins = np.where(np.isnan(values), 0, edges.searchsorted(values) + 1)
        counts.append(np.bincount(bins, _in_effective_rows(weights), len(edges) + 2))
    return edges, np.array(counts)


def _most_changed_band(edges: Floats, counts: Floats) -> Band | None:
    """Return the run of bins whose share changed most, which is what Kuiper's statistic measures.

    The earlier minimum and maximum are never an end of it, since each is one row's value.
    """
    if len(edges) < 3 or not counts.sum(axis=1).all():
        return None
    ends = [None, *edges[1:-1].tolist(), None]
    below = (counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True))[:, 1:-2]
    below = np.column_stack([np.zeros(2), below, np.ones(2)])
    change = below[1] - below[0]
    first, last = sorted((int(change.argmin()), int(change.argmax())))
    if first == last:
        return None
    before, now = (below[:, last] - below[:, first]).tolist()
    return Band(ends[first], ends[last], before, now)


def _counts_by_level(
    earlier: Column, later: Column, weights: tuple[Floats, Floats]
) -> tuple[Floats, list[str]]:
    """Return both files' effective rows for each level, and the levels. The last counts gaps."""
    names = {level_key(name): name for c in (earlier, later) for name in c.categories()[1]}
    places = {key: place for place, key in enumerate(names)}
    counts = []
    for column, own in zip((earlier, later), weights, strict=True):
        codes, levels = column.categories()
        shared = np.array([*(places[level_key(level)] for level in levels), len(names)])
        counts.append(np.bincount(shared[codes], _in_effective_rows(own), len(names) + 1))
    return np.array(counts), [*names.values(), "blank"]


def _judged(counts: Floats) -> tuple[float, DriftLevel]:
    """Return the population stability index of two files' counts, and how large it is."""
    counts = counts[:, counts.any(axis=0)]
    sizes, free = counts.sum(axis=1), max(1, counts.shape[1] - 1)
    # Add half a row of the smaller file to each bin, so that an empty bin cannot make the index
    # infinite.
    before, now = counts / sizes[:, None] + 0.5 / sizes.min()
    index = float((now - before) @ np.log(now / before))
    # Approximate the chi-squared quantile as Wilson and Hilferty (1931) do.
    limit = free * (1 - 2 / (9 * free) + _NORMAL_999 * (2 / (9 * free)) ** 0.5) ** 3
    if index < max(SOME, limit * (1 / sizes).sum()):
        return index, "steady"
    return index, "large" if index >= LARGE else "some"
