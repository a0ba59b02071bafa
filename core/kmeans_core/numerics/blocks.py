"""Does array work in blocks of rows that fit a core's cache, on all cores.

A block is transposed, with shape (d, rows), so that NumPy's inner loops run along the rows. Its
size never depends on the number of threads, so sums are the same to the last bit.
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
_Answer = TypeVar("_Answer")

_BLOCK_CELLS = 2**19
# Up to this many multiplications, OpenBLAS uses a faster routine for small matrices.
_SMALL_PRODUCT = 10**6
# NumPy blocks other threads during a matrix product whose result has at most this many cells.
_HOLDS_THE_GIL = 500


def map_blocks(
    work: Callable[[slice], _Answer], n_rows: int, width: int, progress: Progress, least: int = 256
) -> list[_Answer]:
    """Call `work` for each block of rows, on all cores, and return the answers in order.

    `width` is how many numbers of working memory a row needs, which sets the size of a block. A
    block has at least about `least` rows.
    """

    def checked(rows: slice) -> _Answer:
        progress.check()
        # Float32 may overflow here. Callers detect that and repeat those rows in float64.
        with np.errstate(all="ignore"):
            return work(rows)

    size = min(max(_BLOCK_CELLS // max(width, 1), least), _BLOCK_CELLS // 8)
    # Use an even number of equal blocks, so that no core sits idle at the end.
    if n_rows > size:
        size = math.ceil(n_rows / (2 * math.ceil(n_rows / (2 * size))))
    with one_blas_thread():
        return parallel_map(checked, slices(n_rows, size))


def sum_block_results(parts: list[Any]) -> list[Any]:
    """Add up the tuples that the blocks returned, element by element."""
    return [reduce(np.add, place) for place in zip(*parts, strict=True)]


def block_of(points: Reals, rows: slice | Ints) -> NDArray[Any]:
    """Return these rows of `points` transposed, with shape (d, rows). A slice gives a view."""
    if isinstance(rows, slice):
        return points[rows].T
    # `take` is the fastest way, but would first copy all of an array that is not in Fortran order.
    if points.flags.f_contiguous:
        return points.T.take(rows, axis=1)
    return np.ascontiguousarray(points[rows].T)


def column_ranges(points: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Return the lowest and the highest value of each column."""

    def measure(rows: slice) -> tuple[Floats, Floats]:
        block = points[rows]
        return block.min(axis=0), block.max(axis=0)

    lows, highs = zip(*map_blocks(measure, len(points), points.shape[1], progress), strict=True)
    return np.min(lows, axis=0), np.max(highs, axis=0)


def row_numbers(rows: slice | Ints, places: Ints) -> Ints:
    """Turn row positions within one block into row indices of the whole table."""
    return places + rows.start if isinstance(rows, slice) else rows[places]


def approximate_median(points: Floats) -> Floats:
    """Return each column's median in a small sample.

    Distances computed with this as the origin stay precise despite large offsets or outliers.
    """
    sample = np.sort(points[sample_rows(len(points), 63)], axis=0)
    return sample[len(sample) // 2]


def lift_rows(block: Reals, origin: Floats, dtype: DTypeLike, out: Reals | None = None) -> Reals:
    """Return each row x, measured from `origin`, as (x, 1, |x|²), in shape (d + 2, rows).

    Multiplying these *lifted* rows by `lift_centers` gives |x|² - 2c·x + |c|², so one matrix
    product yields all squared distances.
    """
    if out is None:
        out = np.empty((len(block) + 2, block.shape[1]), dtype)
    np.subtract(block, origin[:, None], out=out[:-2], casting="same_kind")
    out[-2] = 1
    np.einsum("ij,ij->j", out[:-2], out[:-2], out=out[-1])
    return out


def lift_centers(centers: Reals, dtype: DTypeLike) -> Reals:
    """Return each centre c as (-2c, |c|², 1), to be multiplied by the result of `lift_rows`."""
    lifted = np.empty((len(centers), centers.shape[1] + 2), dtype)
    np.multiply(centers, -2, out=lifted[:, :-2], casting="same_kind")
    lifted[:, -2] = np.einsum("ij,ij->i", centers, centers)
    lifted[:, -1] = 1
    return lifted


def panel_product(small: Reals, block: Reals) -> Reals:
    """Return `small @ block`, computed in narrow strips, which is up to three times as fast."""
    width = _panel_width(small.size, block.shape[1])
    if not width:
        return small @ block
    out = np.empty((len(small), block.shape[1]), block.dtype)
    (panels, rest), (out_panels, out_rest) = _panels(block, width), _panels(out, width)
    np.matmul(small, panels, out=out_panels)
    np.matmul(small, rest, out=out_rest)
    return out


def weighted_sums(shares: Reals, block: Reals) -> Reals:
    """Return `shares @ block.T`: one weighted sum of the block's rows for each row of `shares`."""
    cells, n_rows = len(shares) * len(block), block.shape[1]
    width = _panel_width(cells, n_rows)
    if cells <= _HOLDS_THE_GIL and cells * n_rows > _SMALL_PRODUCT // 2:
        # Cut the rows into more strips, so that the product is large enough for NumPy to let other
        # threads run.
        width = min(width or n_rows, n_rows // (_HOLDS_THE_GIL // cells + 1))
    if not width:
        return shares @ block.T
    (left, left_rest), (right, right_rest) = _panels(shares, width), _panels(block, width)
    return (left @ right.transpose(0, 2, 1)).sum(axis=0) + left_rest @ right_rest.T


def one_hot(labels: Ints, k: int, dtype: DTypeLike = np.float64) -> Reals:
    """Return an array of shape (..., k, rows) that is 1 where the row is in the cluster, else 0."""
    return (labels[..., None, :] == np.arange(k, dtype=labels.dtype)[:, None]).astype(dtype)


def residuals(block: Floats, centers: Floats, labels: Ints, shares: Reals | None = None) -> Floats:
    """Return each row minus its centre, in shape (d, rows).

    `shares` may give the labels' `one_hot` matrix, to save computing it again.
    """
    k, d = centers.shape
    if k == 1:
        return np.subtract(block, centers.T, order="C")
    # For few centres, multiplying by a one-hot matrix is exact and faster than indexing.
    if k < min(2 * d, 32):
        shares = one_hot(labels, k) if shares is None else shares
        own = panel_product(np.ascontiguousarray(centers.T), shares)
    else:
        own = centers.T.take(labels, axis=1)
    return np.subtract(block, own, out=own)


def squared_lengths(block: Floats) -> Floats:
    """Return the sum of squares of each row of a block of shape (d, rows)."""
    return np.einsum("ij,ij->j", block, block)


def _panel_width(work_per_row: int, n_rows: int) -> int:
    """Return the width of the strips in which OpenBLAS multiplies fastest, or 0 for no strips."""
    width = _SMALL_PRODUCT // max(work_per_row, 1) // 64 * 64
    return width if 256 <= width < n_rows else 0


def _panels(block: Reals, width: int) -> tuple[Reals, Reals]:
    """Cut a matrix into equal strips of columns, in shape (strips, d, width), and a remainder."""
    whole = block.shape[1] // width * width
    return block[:, :whole].reshape(len(block), -1, width).transpose(1, 0, 2), block[:, whole:]


def blocks(n_rows: int, width: int, progress: Progress = SILENT) -> Iterator[slice]:
    """Yield slices of rows one after another, for work that cannot run on several threads."""
    for rows in slices(n_rows, max(256, _BLOCK_CELLS // 2 // width)):
        progress.check()
        yield rows
