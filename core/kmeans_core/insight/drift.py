"""How far a column's values have shifted between two files.

The measure is the population stability index (PSI) of credit scoring. Where nothing has changed it
is about chi-squared times 1/n + 1/m, so small tables need more than the usual limits.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.parse import level_key

Level = Literal["steady", "some", "large"]

SOME, LARGE = 0.1, 0.25  # the customary limits of the index
_BINS = 10
_SAMPLE = 50_000  # rows of each file; chance then adds under 0.001 to the index
_NORMAL_999 = 3.09  # chance passes the limit in one column of a thousand


@dataclass(frozen=True, eq=False)
class Drift:
    column: Column  # of the later file
    index: float
    level: Level
    before: float  # the mean, or the share of `value`
    now: float
    value: str | None = None  # of a category: the level whose share changed most
    gaps: tuple[float, float] = (0.0, 0.0)  # the share of missing cells, before and now
    beyond: float = 0.0  # the share of the later numbers that lie outside the earlier range


def drift(earlier: Column, later: Column) -> Drift | None:
    """None where one file has numbers and the other has words."""
    if (earlier.numbers is None) != (later.numbers is None):
        return None
    gaps = earlier.missing / len(earlier.cells), later.missing / len(later.cells)
    if earlier.numbers is not None:
        counts = _counts_by_decile(earlier.numbers, numbers_of(later))
        beyond = float(counts[1, [1, -1]].sum() / counts[1].sum())
        return Drift(later, *_judged(counts), _mean(earlier), _mean(later), None, gaps, beyond)
    counts, names = _counts_by_level(earlier, later)
    shares = counts / counts.sum(axis=1, keepdims=True)
    most = int(np.abs(shares[1] - shares[0]).argmax())
    # Rare levels share one bin, so that each bin has rows enough for the index.
    common = np.argsort(-shares.max(axis=0), kind="stable")
    pooled = np.column_stack([counts[:, common[:_BINS]], counts[:, common[_BINS:]].sum(axis=1)])
    return Drift(later, *_judged(pooled), shares[0, most], shares[1, most], names[most], gaps)


def _mean(column: Column) -> float:
    known = len(column.cells) - column.missing
    return float(np.nansum(numbers_of(column)) / known) if known else np.nan


def _counts_by_decile(earlier: Floats, later: Floats) -> Ints:
    """Shape (2, bins). The first bin has the gaps, and values beyond the earlier range have two."""
    samples = [values[sample_rows(len(values), _SAMPLE)] for values in (earlier, later)]
    known = samples[0][~np.isnan(samples[0])]
    edges = np.empty(0)
    if len(known):
        deciles = np.quantile(known, np.arange(1, _BINS + 1) / _BINS, method="lower")
        edges = np.unique([np.nextafter(known.min(), -np.inf), *deciles])
    bins = (np.where(np.isnan(values), 0, edges.searchsorted(values) + 1) for values in samples)
    return np.array([np.bincount(own, minlength=len(edges) + 2) for own in bins])


def _counts_by_level(earlier: Column, later: Column) -> tuple[Ints, list[str]]:
    names = {level_key(name): name for c in (earlier, later) for name in c.categories()[1]}
    places = {key: place for place, key in enumerate(names)}
    counts = []
    for codes, levels in (earlier.categories(), later.categories()):
        shared = np.array([*(places[level_key(level)] for level in levels), len(names)])
        counts.append(np.bincount(shared[codes], minlength=len(names) + 1))
    return np.array(counts), [*names.values(), "blank"]


def _judged(counts: Ints) -> tuple[float, Level]:
    counts = counts[:, counts.any(axis=0)]
    sizes, free = counts.sum(axis=1), max(1, counts.shape[1] - 1)
    # Half a row of the smaller file in each bin keeps an empty bin from making the index infinite.
    before, now = counts / sizes[:, None] + 0.5 / sizes.min()
    index = float((now - before) @ np.log(now / before))
    # The chi-squared quantile by Wilson and Hilferty (1931).
    limit = free * (1 - 2 / (9 * free) + _NORMAL_999 * (2 / (9 * free)) ** 0.5) ** 3
    if index < max(SOME, limit * (1 / sizes).sum()):
        return index, "steady"
    return index, "large" if index >= LARGE else "some"
