"""Array work on blocks of rows that fit a core's cache.

A block is transposed, with shape (d, rows), so that NumPy's inner loops run along the rows. Its
size depends on the shape of the work and never on the threads, so sums repeat to the last bit.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kmeans_core.base.arrays import Floats, Ints, sample_rows, slices
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread, parallel_map

Reals = NDArray[np.floating[Any]]
Answer = TypeVar("Answer")

_BLOCK_CELLS = 2**19
_SMALL_PRODUCT = 10**6  # up to so many multiplications OpenBLAS skips its packing step
_HOLDS_THE_GIL = 500  # NumPy holds the GIL through a product whose answer has no more cells


def map_blocks(
    work: Callable[[slice], Answer], n_rows: int, width: int, progress: Progress, least: int = 256
) -> list[Answer]:
    """`work` on all cores for each block of rows, where a row takes `width` cells of memory."""

    def checked(rows: slice) -> Answer:
        progress.check()
        with np.errstate(all="ignore"):  # what overflows float32 is noticed and done again
            return work(rows)

    size = min(max(_BLOCK_CELLS // max(width, 1), least), _BLOCK_CELLS // 8)
    if n_rows > size:  # an even number of equal blocks leaves no core waiting for the last one
        size = math.ceil(n_rows / (2 * math.ceil(n_rows / (2 * size))))
    with one_blas_thread():
        return parallel_map(checked, slices(n_rows, size))


def sum_block_results(parts: list[Any]) -> list[Any]:
    """The blocks' answers, which are tuples, summed place by place."""
    return [reduce(np.add, place) for place in zip(*parts, strict=True)]


def block_of(points: Reals, rows: slice | Ints) -> NDArray[Any]:
    """Those rows of `points`, shape (d, rows). A slice gives a view."""
    if isinstance(rows, slice):
        return points[rows].T
    # `take` would copy any other array whole.
    if points.flags.f_contiguous:
        return points.T.take(rows, axis=1)
    return np.ascontiguousarray(points[rows].T)


def column_ranges(points: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """The lowest and the highest value of each column."""

    def measure(rows: slice) -> tuple[Floats, Floats]:
        block = points[rows]
        return block.min(axis=0), block.max(axis=0)

    lows, highs = zip(*map_blocks(measure, len(points), points.shape[1], progress), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)


def row_numbers(rows: slice | Ints, places: Ints) -> Ints:
    """The table's numbers for the rows at these places of a block."""
    return places + rows.start if isinstance(rows, slice) else rows[places]


def approximate_median(points: Floats) -> Floats:
    """A point amid most rows. Measured from it, neither offsets nor outliers cost precision."""
    sample = np.sort(points[sample_rows(len(points), 63)], axis=0)
    return sample[len(sample) // 2]


def lift_rows(block: Reals, origin: Floats, dtype: DTypeLike, out: Reals | None = None) -> Reals:
    """Each row x, measured from `origin`, as (x, 1, |x|²): shape (d + 2, rows)."""
    if out is None:
        out = np.empty((len(block) + 2, block.shape[1]), dtype)
    np.subtract(block, origin[:, None], out=out[:-2], casting="same_kind")
    out[-2] = 1
    np.einsum("ij,ij->j", out[:-2], out[:-2], out=out[-1])
    return out


def lift_centers(centers: Reals, dtype: DTypeLike) -> Reals:
    """Each centre c as (-2c, |c|², 1). Times lifted rows, this gives squared distances."""
    lifted = np.empty((len(centers), centers.shape[1] + 2), dtype)
    np.multiply(centers, -2, out=lifted[:, :-2], casting="same_kind")
    lifted[:, -2] = np.einsum("ij,ij->i", centers, centers)
    lifted[:, -1] = 1
    return lifted


def panel_product(small: Reals, block: Reals) -> Reals:
    """`small @ block`, in narrow panels, which is up to three times as fast."""
    width = _panel_width(small.size, block.shape[1])
    if not width:
        return small @ block
    out = np.empty((len(small), block.shape[1]), block.dtype)
    (panels, rest), (out_panels, out_rest) = _panels(block, width), _panels(out, width)
    np.matmul(small, panels, out=out_panels)
    np.matmul(small, rest, out=out_rest)
    return out


def weighted_sums(shares: Reals, block: Reals) -> Reals:
    """`shares @ block.T`: for each line of `shares`, the sum of the rows in those shares."""
    cells, n_rows = len(shares) * len(block), block.shape[1]
    width = _panel_width(cells, n_rows)
    if cells <= _HOLDS_THE_GIL and cells * n_rows > _SMALL_PRODUCT // 2:
        # More panels make a larger answer, so that other threads need not wait for this one.
        width = min(width or n_rows, n_rows // (_HOLDS_THE_GIL // cells + 1))
    if not width:
        return shares @ block.T
    (left, left_rest), (right, right_rest) = _panels(shares, width), _panels(block, width)
    return (left @ right.transpose(0, 2, 1)).sum(axis=0) + left_rest @ right_rest.T


def one_hot(labels: Ints, k: int, dtype: DTypeLike = np.float64) -> Reals:
    """Shape (..., k, rows): 1 where the row is in the cluster, and otherwise 0."""
    return (labels[..., None, :] == np.arange(k, dtype=labels.dtype)[:, None]).astype(dtype)


def residuals(block: Floats, centers: Floats, labels: Ints, shares: Reals | None = None) -> Floats:
    """Each row minus its centre, shape (d, rows). `shares` are the labels' `one_hot`, if known."""
    k, d = centers.shape
    if k < min(2 * d, 32):  # a product with ones and zeros is exact, and here beats looking up
        shares = one_hot(labels, k) if shares is None else shares
        own = panel_product(np.ascontiguousarray(centers.T), shares)
    else:
        own = centers.T.take(labels, axis=1)
    return np.subtract(block, own, out=own)


def squared_lengths(block: Floats) -> Floats:
    return np.einsum("ij,ij->j", block, block)


def _panel_width(work_per_row: int, n_rows: int) -> int:
    width = _SMALL_PRODUCT // max(work_per_row, 1) // 64 * 64
    return width if 256 <= width < n_rows else 0


def _panels(block: Reals, width: int) -> tuple[Reals, Reals]:
    """Views: whole panels with shape (panels, lines, width), and the rows left over."""
    whole = block.shape[1] // width * width
    return block[:, :whole].reshape(len(block), -1, width).transpose(1, 0, 2), block[:, whole:]


def blocks(n_rows: int, width: int, progress: Progress = SILENT) -> Iterator[slice]:
    """The blocks one after another, for work that adds to one running total."""
    for rows in slices(n_rows, max(256, _BLOCK_CELLS // 2 // width)):
        progress.check()
        yield rows
