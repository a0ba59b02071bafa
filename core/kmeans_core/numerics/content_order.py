"""Orders rows and columns by their values, so that sorting a table changes no random draw.

A seeded search picks rows by position. Given the rows in this order, it picks the same ones however
the table was sorted, and adds up their columns in the same order.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import block_of, map_blocks


@dataclass(frozen=True, eq=False)
class ContentOrder:
    """An order of an array's rows and columns that depends only on their values."""

    rows: Ints
    columns: Ints

    def take(self, points: Floats, rows: Ints) -> Floats:
        """Return a copy of these rows, with the columns sorted by their values."""
        taken: Floats = block_of(points, rows)[self.columns].T
        return taken

    def restore_columns(self, values: Floats) -> Floats:
        """Put the last axis of `values` back in the original order of the columns."""
        return values[..., np.argsort(self.columns)]


def content_order(points: Floats, names: Sequence[str], progress: Progress) -> ContentOrder:
    """Sort the columns by their highest value, and the rows by a weighted sum of their values.

    Unlike a hash, the sum hardly moves with rounding, such as a change of units brings. `names`
    has one name for each column, or none. They decide between columns with the same highest value.
    """
    n_rows, width = points.shape

    def highest_in(rows: slice) -> Floats:
        # Copy to column-major (Fortran) order, in which a column's maximum is several times faster.
        return np.asfortranarray(points[rows]).max(axis=0)

    highest = np.max(map_blocks(highest_in, n_rows, width, progress), axis=0)
    # Round to float32, to drop the last digits, which vary with the order of the rows.
    with np.errstate(over="ignore"):
        columns = np.lexsort((np.array(names or range(width)), highest.astype(np.float32)))
    weights = np.take(np.random.default_rng(0).uniform(1, 2, width), np.argsort(columns))
    sums = np.concatenate(map_blocks(lambda rows: points[rows] @ weights, n_rows, width, progress))
    return ContentOrder(fast_argsort(sums), columns)


def fast_argsort(keys: Floats) -> Ints:
    """Return `np.argsort(keys, kind="stable")`, which on ten million keys is several times slower.

    NumPy sorts integers much faster than it sorts indices. So each key's leading bits are packed
    with its index into one integer, and a second sort mends the few that the other bits decide.
    """
    index_bits = len(keys).bit_length()
    packed = (keys - keys.min()).view(np.int64)  # non-negative floats sort as their bits do
    packed &= -1 << index_bits
    packed |= np.arange(len(keys))
    packed.sort()
    is_tied = (packed[1:] ^ packed[:-1]) >> index_bits == 0
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    packed &= (1 << index_bits) - 1
    packed[tied] = packed[tied][np.argsort(keys[packed[tied]], kind="stable")]
    return packed


def stratified_sample(order: Ints, limit: int, seed: int = 0) -> Ints:
    """Return a stratified sample: one random entry from each of `limit` equal runs of `order`."""
    if len(order) <= limit:
        return order
    edges = np.arange(limit + 1) * len(order) // limit
    return order[np.random.default_rng(seed).integers(edges[:-1], edges[1:])]
