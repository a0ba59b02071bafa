"""The rows on which the verdict is reached, freed of what the preparation itself put there."""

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
_WIDEST = 4 * MOST_DIRECTIONS  # prepared columns, of which a category takes several


@dataclass(frozen=True, eq=False)
class JudgedRows:
    points: Floats
    columns: Columns
    gaps: Mask  # the cells of `points` that hold a stand-in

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
        """The rows themselves, and then endless tables like them that have no groups."""
        if len(self.columns) > MOST_DIRECTIONS or self.points.shape[1] > _WIDEST:
            # Among so many columns the mean is a harmless stand-in, where a donor's cells are not.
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
    """Never a row twice, since repeats would pass for groups."""
    n, weights = len(prepared.points), prepared.weights
    if weights is None or np.count_nonzero(weights) <= VERDICT_ROWS:
        return sample_rows(n, VERDICT_ROWS, seed)
    rng = np.random.default_rng(seed)
    return np.sort(rng.choice(n, VERDICT_ROWS, replace=False, p=weights / weights.sum()))


def _filled(points: Floats, gaps: Mask, progress: Progress) -> Floats:
    """Rows that share a donor form a lump, so every table gets the same gaps and the same fill."""
    takers = np.flatnonzero(gaps.any(axis=1))
    if not len(takers):
        return points
    filled = np.where(gaps, 0, points)
    fill_from_donors(filled, Gaps(takers, gaps[takers]), progress)
    return filled


def _close_tears_at_zero(points: Floats, preparation: Preparation) -> None:
    """Mends, in place, the gap that a signed log or root tears between small losses and gains.

    The column keeps its spread, and becomes a log only beyond the size of its usual value.
    """
    for step in preparation.steps:
        if isinstance(step, NumberStep) and step.form.startswith("signed"):
            column = points[:, preparation.spans[step.name].start]
            amounts = step.in_own_units(column)
            usual = np.median(np.abs(amounts))
            if usual > 1 and np.ptp(column):
                gentle = np.arcsinh(amounts / usual)
                column[:] = (gentle - gentle.mean()) * (column.std() / gentle.std())
