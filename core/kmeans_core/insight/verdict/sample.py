"""Samples rows for the test of natural groups, and removes false groups that preparing made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.insight.verdict.copula import tables_like
from kmeans_core.methods.columns import Columns, Gaps, PointColumn, category_spans
from kmeans_core.numerics.pca import MOST_DIRECTIONS
from kmeans_core.numerics.smoothing import inlier_rows, smooth_sample
from kmeans_core.prepare.donors import fill_from_donors
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep

VERDICT_ROWS = 1_000
# A sample with more prepared columns than this is reduced to its main directions.
_WIDEST = 4 * MOST_DIRECTIONS


@dataclass(frozen=True, eq=False)
class JudgedRows:
    """A sample of prepared rows, from which reference tables without groups can be drawn."""

    points: Floats
    columns: Columns
    gaps: Mask  # true where a value was missing, and `points` holds a filled-in one

    @classmethod
    def of_numbers(cls, points: Floats) -> Self:
        columns = tuple(PointColumn("", "number", at) for at in range(points.shape[1]))
        return cls(points, columns, np.zeros(points.shape, bool))

    @classmethod
    def drawn(cls, preparation: Preparation, prepared: Prepared, seed: int) -> Self:
        rows = _draw(prepared, seed)
        points = prepared.points[rows]
        _close_tears_at_zero(points, preparation)
        gaps = np.zeros(points.shape, bool)
        if prepared.gaps:
            _, here, there = np.intersect1d(rows, prepared.gaps.rows, return_indices=True)
            gaps[here] = prepared.gaps.cells[there]
        return cls(points, prepared.columns, gaps)

    def beside_references(self, seed: int, progress: Progress) -> Iterator[Floats]:
        """Yield the sampled rows, and then endless reference tables like them without groups."""
        if len(self.columns) > MOST_DIRECTIONS or self.points.shape[1] > _WIDEST:
            # Missing values get the column's mean, which is 0. In so wide a table, values copied
            # from a similar row would make the two rows look like a group.
            points = np.where(self.gaps, 0, self.points)
            _, points = smooth_sample(points, category_spans(self.columns), seed, progress)
            yield from self.of_numbers(points).beside_references(seed, progress)
            return
        kept = inlier_rows(self.points)
        points, gaps = self.points[kept], self.gaps[kept]
        yield _filled(points, gaps, progress)
        for table in tables_like(points, [column.span for column in self.columns], seed):
            yield _filled(table, gaps, progress)


def _draw(prepared: Prepared, seed: int) -> Ints:
    """Return row numbers drawn by weight without replacement, as repeats would look like groups."""
    n, weights = len(prepared.points), prepared.weights
    if weights is None or np.count_nonzero(weights) <= VERDICT_ROWS:
        return sample_rows(n, VERDICT_ROWS, seed)
    rng = np.random.default_rng(seed)
    return np.sort(rng.choice(n, VERDICT_ROWS, replace=False, p=weights / weights.sum()))


def _filled(points: Floats, gaps: Mask, progress: Progress) -> Floats:
    """Return the points with each missing value copied from a similar row.

    Rows that copy from the same row form a lump. The reference tables are given the same missing
    values and filled in the same way, so that those lumps do not count as groups.
    """
    takers = np.flatnonzero(gaps.any(axis=1))
    if not len(takers):
        return points
    filled = np.where(gaps, 0, points)
    fill_from_donors(filled, Gaps(takers, gaps[takers]), progress)
    return filled


def _close_tears_at_zero(points: Floats, preparation: Preparation) -> None:
    """Close, in place, the gap that a signed log or root opens around zero.

    That gap would look like a border between two groups. The column gets a gentler transform
    (arcsinh), which is straight near zero, and keeps its standard deviation.
    """
    for step in preparation.steps:
        if isinstance(step, NumberStep) and step.form.startswith("signed"):
            column = points[:, preparation.spans[step.name].start]
            amounts = step.in_own_units(column)
            usual = np.median(np.abs(amounts))
            if usual > 1 and np.ptp(column):
                gentle = np.arcsinh(amounts / usual)
                column[:] = (gentle - gentle.mean()) * (column.std() / gentle.std())
