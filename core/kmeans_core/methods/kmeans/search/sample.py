"""Holds a weighted sample on which many runs of k-means advance in the same NumPy calls.

Centres here have the shape (runs, k, d), and are measured from the sample's `origin`.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import FLOAT32_SHARE, LiftedPoints
from kmeans_core.methods.kmeans.nearest import exact_squares
from kmeans_core.numerics.blocks import (
    Reals,
    block_of,
    lift_centers,
    lift_rows,
    map_blocks,
    panel_product,
    weighted_sums,
)


class Precision(IntEnum):
    """Ways to compute squared distances, from the fastest to the most exact."""

    FLOAT32 = 0
    FLOAT64 = 1
    SUBTRACTION = 2


@dataclass(frozen=True, eq=False)
class SearchSample:
    """Holds weighted rows of a table, laid out so that one matrix product gives their distances."""

    table: LiftedPoints
    numbers: Ints  # the table's row number of each sampled row
    weights: Reals
    lifted: Reals
    precision: Precision

    @classmethod
    def of(cls, table: LiftedPoints, numbers: Ints, weights: Reals, progress: Progress) -> Self:
        """Return the sample of the rows with these indices, which must rise without repeats."""
        lifted = table.lifted_block(numbers if len(numbers) < len(table) else slice(None))
        sample = cls(table, numbers, weights.astype(np.float32), lifted, Precision.FLOAT32)
        fits_float32 = 1e-20 < lifted[-1].max() < 1e25
        return sample if fits_float32 else sample.at_least(Precision.FLOAT64)

    @classmethod
    def whole(cls, table: LiftedPoints, weights: Reals, progress: Progress) -> Self:
        """Return a sample that holds every row of `table`."""
        return cls.of(table, np.arange(len(table)), weights, progress)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def origin(self) -> Floats:
        return self.table.origin

    @property
    def points(self) -> Reals:
        """The rows, with shape (rows, d), measured from the origin."""
        return self.lifted[:-2].T

    def part(self, places: Ints | slice, progress: Progress, stands_for: float = 1.0) -> Self:
        """Return the rows at these positions, with their weights multiplied by `stands_for`."""
        numbers, weights = self.numbers[places], self.weights[places] * stands_for
        lifted = _gathered(self.lifted, places, progress)
        return replace(self, numbers=numbers, weights=weights, lifted=lifted)

    def precision_for(self, cost: float) -> Precision:
        """Return the fastest precision that can tell apart clusterings of about this cost.

        A matrix product's rounding error grows with the rows' distances from the origin, so tight
        clusters that lie far apart need more precision.
        """
        spread = float(self.weights @ self.lifted[-1])
        if cost >= FLOAT32_SHARE * spread:
            return Precision.FLOAT32
        return Precision.FLOAT64 if cost >= 1e-10 * spread else Precision.SUBTRACTION

    def at_least(self, precision: Precision) -> Self:
        """Return the same sample in this precision, unless it already has a higher one."""
        if precision <= self.precision:
            return self
        lifted = lift_rows(block_of(self.table.points, self.numbers), self.origin, np.float64)
        return replace(self, weights=self.weights.astype(float), lifted=lifted, precision=precision)

    def squares(self, centers: Reals, rows: slice = slice(None)) -> Reals:
        """Return squared distances of shape (runs, k, rows).

        Rounding can make one just negative.
        """
        flat, lifted = centers.reshape(-1, centers.shape[-1]), self.lifted[:, rows]
        if self.precision is Precision.SUBTRACTION:
            squares = exact_squares(flat, lifted[:-2])
        else:
            squares = panel_product(lift_centers(flat, lifted.dtype), lifted)
        return squares.reshape(*centers.shape[:2], -1)

    def sums(self, shares: Reals, rows: slice = slice(None)) -> Reals:
        """Return each cluster's weighted sum of rows, followed by its total weight.

        `shares` is 1 where a row is in a cluster, with shape (runs, k, rows). The result has the
        shape (runs, k, d + 1).
        """
        flat = weighted_sums(shares.reshape(-1, shares.shape[-1]), self._weighted[:, rows])
        return flat.reshape(*shares.shape[:2], -1)

    @cached_property
    def _weighted(self) -> Reals:
        return self.lifted[:-1] if (self.weights == 1).all() else self.lifted[:-1] * self.weights


def _gathered(lifted: Reals, places: Ints | slice, progress: Progress) -> Reals:
    """Return the chosen columns of a matrix, copying on all cores if they are many."""
    if isinstance(places, slice):
        return lifted[:, places]
    # Copy a small array on one thread, which is quicker than starting several.
    if len(lifted) * len(places) < 2**17:
        return lifted.take(places, axis=1)
    out = np.empty((len(lifted), len(places)), lifted.dtype)

    def gather(lines: slice) -> None:
        lifted[lines].take(places, axis=1, out=out[lines], mode="clip")

    map_blocks(gather, len(lifted), 4 * len(places), progress, least=1)
    return out


def means_and_sizes(sums: Reals, centers: Reals) -> tuple[Reals, Reals]:
    """Return the clusters' means and weights from their `sums`. An empty one keeps its centre."""
    sizes = sums[..., -1:]
    return np.divide(sums[..., :-1], sizes, out=centers.copy(), where=sizes > 0), sizes[..., 0]
