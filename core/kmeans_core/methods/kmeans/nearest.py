"""Finds each row's nearest centre, as exactly as float64 would and nearly as fast as float32."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, slices
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import Record
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.blocks import (
    Reals,
    block_of,
    lift_centers,
    lift_rows,
    map_blocks,
    one_hot,
    panel_product,
    residuals,
    row_numbers,
    squared_lengths,
)

# Below this many subtractions, computing distances directly is quicker than a float64 matrix
# product.
_FEW_DIFFERENCES = 2**15


@dataclass(frozen=True, eq=False)
class NearestCenter:
    """Gives a row the centre with the smallest sum of squared differences.

    The sum is taken in float64, from the first column to the last. Of centres that tie exactly,
    the one that sorts first by its coordinates wins (lowest first column, then second, and so
    on), so renumbering the clusters moves no row.
    """

    centers: Floats

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels = self.labels(points, progress)
        return Assignment(labels, squared_distances(points, self.centers, labels, progress))

    def labels(self, points: Floats, progress: Progress = SILENT) -> Ints:
        """Return each row's nearest centre.

        It is quicker than `assign`, which adds the distances.
        """
        labels = np.empty(len(points), np.int32)
        origin = np.sort(self.centers, axis=0)[len(self.centers) // 2]
        finder = BlockLabeller(points, self.centers, origin)

        def label(rows: slice) -> None:
            labels[rows] = finder.labels(rows, lift_rows(points[rows].T, origin, np.float32))

        map_blocks(label, len(points), max(self.centers.shape), progress)
        return labels

    def reordered(self, order: Ints) -> Self:
        return type(self)(self.centers[order])

    def record(self) -> Record:
        return {}

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        return cls(centers)


def squared_distances(points: Floats, centers: Floats, labels: Ints, progress: Progress) -> Floats:
    """Return each row's squared distance from the centre of its own cluster."""
    squares = np.empty(len(points))

    def measure(rows: slice) -> None:
        squares[rows] = squared_lengths(residuals(points[rows].T, centers, labels[rows]))

    map_blocks(measure, len(points), points.shape[1], progress)
    return squares


class BlockLabeller:
    """Finds the nearest centre for blocks of `points`, with the same result as `NearestCenter`.

    A float32 matrix product decides nearly every row. Rows that its rounding leaves in doubt go to
    a float64 product, and those still in doubt to plain subtraction.
    """

    def __init__(self, points: Floats, centers: Floats, origin: Floats) -> None:
        self._points, self._centers, self._origin = points, centers, origin
        with np.errstate(all="ignore"):
            self._precise = lift_centers(centers - origin, np.float64)
            self._rough = self._precise.astype(np.float32)

    def labels(self, rows: slice | Ints, lifted: Reals) -> Ints:
        """Return each row's nearest centre. `lifted` is the rows' float32 copy from `lift_rows`."""
        return self.labels_and_members(rows, lifted)[0]

    def labels_and_members(self, rows: slice | Ints, lifted: Reals) -> tuple[Ints, Reals]:
        """Return the rows' labels, and the same as a float32 one-hot matrix of shape (k, rows)."""
        labels, close, unsure = _labels_if_sure(self._rough, lifted)
        if len(unsure):
            self._settle(labels, rows, unsure)
            close[:, unsure] = one_hot(labels[unsure], len(close), np.float32)
        return labels, close

    def labels_and_bounds(self, rows: slice | Ints, lifted: Reals) -> tuple[Ints, Reals]:
        """Return the rows' labels, and a lower bound on how much farther the second centre is."""
        if len(self._centers) == 1:
            return np.zeros(lifted.shape[1], np.int32), np.ones(lifted.shape[1], np.float32)
        labels, bounds = _labels_and_bounds(self._rough, lifted)
        # Find the rows whose nearest centre is in doubt. The negation makes a NaN bound count as
        # doubt too.
        unsure = np.flatnonzero(~(bounds > 0))
        self._settle(labels, rows, unsure)
        bounds[unsure] = 0
        return labels, bounds

    def _settle(self, labels: Ints, rows: slice | Ints, unsure: Ints) -> None:
        """Correct `labels` in place at the `unsure` positions, using higher precision."""
        if len(unsure) * self._centers.size > _FEW_DIFFERENCES:
            block = block_of(self._points, row_numbers(rows, unsure))
            lifted = lift_rows(block, self._origin, np.float64)
            labels[unsure], _, still_unsure = _labels_if_sure(self._precise, lifted)
            unsure = unsure[still_unsure]
        if len(unsure):
            labels[unsure] = self._by_the_rule(block_of(self._points, row_numbers(rows, unsure)))

    def _by_the_rule(self, block: Floats) -> Ints:
        """Label rows by exact subtraction.

        A tie goes to the centre whose coordinates sort first.
        """
        squares = exact_squares(self._centers, block)
        nearest = squares == squares.min(axis=0)
        if np.count_nonzero(nearest) == block.shape[1]:
            return nearest.argmax(axis=0)
        order = np.lexsort(self._centers.T[::-1])
        return order[nearest[order].argmax(axis=0)]


def exact_squares(centers: Reals, block: Reals) -> Reals:
    """Return squared distances of shape (k, rows), by subtracting and summing column by column."""
    squares = np.empty((len(centers), block.shape[1]))
    for rows in slices(block.shape[1], max(1, 2**17 // max(centers.size, 1))):
        differences = np.subtract(block[:, None, rows], centers.T[:, :, None], order="C")
        # Sum along the first axis, where NumPy adds in the same order whatever the number of rows.
        np.square(differences, out=differences).sum(axis=0, out=squares[:, rows])
    return squares


def packed_argmin(squares: Reals) -> tuple[Ints, Ints]:
    """Return the bits of the minimum and its index, along the second-last axis of `squares`.

    Positive floats sort as their bits do. So once each centre's index is written over the lowest
    bits of `squares`, in place, `min` does the work of `argmin` ten times as fast.
    """
    k = squares.shape[-2]
    bits = squares.view(f"i{squares.itemsize}")
    low = (1 << (k - 1).bit_length()) - 1
    bits &= ~low
    bits |= np.arange(k, dtype=bits.dtype)[:, None]
    first = bits.min(axis=-2)
    return first, first & low


def _rounding(lifted: Reals, times: int = 1) -> tuple[float, Reals]:
    """Return bounds on the rounding error of squared distances that come from a matrix product.

    The first is relative to the squared distance, and the second is an absolute amount for each
    row. The error grows with (|x| + |c|)², and |c| is at most |x| plus the distance.
    """
    kind = np.finfo(lifted.dtype)
    share = times * (len(lifted) + 4) * float(kind.eps)
    return 2 * share, np.array([kind.tiny / kind.eps, 8 * share], lifted.dtype) @ lifted[-2:]


def _labels_if_sure(centers: Reals, lifted: Reals) -> tuple[Ints, Reals, Ints]:
    """Return the labels, a 0/1 matrix of the centres that may be nearest, and the rows in doubt.

    A row is in doubt if several centres lie within rounding error of its nearest.
    """
    k, squares = len(centers), panel_product(centers, lifted)
    # Allow for three rounding errors: one in the nearest distance, one in a rival's, and one as a
    # margin.
    relative, absolute = _rounding(lifted, times=3)
    reach = squares.min(axis=0)
    reach *= 1 + relative
    reach += absolute
    close = np.less(squares, reach, out=squares)
    # Encode each row's close centres as one sum, to which centre j adds k + j. A sum from k to 2k -
    # 1 then means exactly one close centre, and tells which.
    sums = np.arange(k, 2 * k, dtype=close.dtype) @ close
    labels = np.subtract(sums, k, dtype=np.int32, casting="unsafe")
    return labels, close, np.flatnonzero(labels.view(np.uint32) >= k)


def _labels_and_bounds(centers: Reals, lifted: Reals) -> tuple[Ints, Reals]:
    """Return the labels, and a lower bound on how much farther each row's second centre is."""
    squares = panel_product(centers, lifted)
    first, labels = packed_argmin(squares)
    # Find the second-smallest distance. Subtracting the smallest plus one makes that one the
    # largest unsigned integer, so another `min` skips it.
    bits, second = squares.view(np.int32), first + 1
    bits -= second
    second += bits.view(np.uint32).min(axis=0).view(np.int32)
    near, far = first.view(np.float32), second.view(np.float32)

    relative, absolute = _rounding(lifted)
    # Allow for the low bits of each distance that `packed_argmin` overwrote.
    relative += len(centers) * 2.0**-22
    near *= 1 + relative
    near += absolute
    far[far == np.inf] = 0  # a distance that overflowed gives no lower bound
    far *= 1 - relative
    far -= absolute
    return labels, np.subtract(np.sqrt(far, out=far), np.sqrt(near, out=near), out=far)
