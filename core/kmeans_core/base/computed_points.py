"""Points that are worked out when they are asked for, which spares a very large table a copy.

K-means keeps a float32 copy of the points and reads the exact rows only a few times. Scaling a
block again, in the cache, takes about as long as fetching it from memory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, Points, slices
from kmeans_core.base.threads import one_blas_thread, parallel_map

Rows = slice | Ints

_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class ComputedPoints:
    shape: tuple[int, int]
    compute: Callable[[Rows], Floats]  # gives a new array; a slice has a start, a stop and no step

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Rows | Mask, /) -> Floats:
        """Laid out as the same rows of a Fortran array are, so that sums agree to the last bit."""
        if not isinstance(rows, slice):
            return self._gathered(np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows))
        run = range(len(self))[rows]
        if run.step != 1:
            return self.compute(np.arange(run.start, run.stop, run.step))
        if len(run) <= _ROWS_AT_ONCE:
            return self.compute(slice(run.start, run.start + len(run)))
        return self._joined(len(run), "F", lambda part: slice(run[part].start, run[part].stop))

    def _gathered(self, rows: Ints) -> Floats:
        return self._joined(len(rows), "C", lambda part: rows[part])

    def _joined(
        self, count: int, order: Literal["C", "F"], rows: Callable[[slice], Rows]
    ) -> Floats:
        points = np.empty((count, self.shape[1]), order=order)

        def write(part: slice) -> None:
            points[part] = self.compute(rows(part))

        parallel_map(write, slices(count, _ROWS_AT_ONCE))
        return points


def changed(points: Points, change: Callable[[Floats, Rows], None]) -> Points:
    """`change` alters some rows in place. It runs on an array now, and on others as they come."""
    if isinstance(points, np.ndarray):
        change(points, slice(0, len(points)))
        return points
    assert isinstance(points, ComputedPoints)

    def compute(rows: Rows) -> Floats:
        change(block := points.compute(rows), rows)
        return block

    return ComputedPoints(points.shape, compute)


def some_of(points: Points, chosen: Ints) -> Points:
    """`points[chosen]`, without a copy of them all."""
    return ComputedPoints((len(chosen), points.shape[1]), lambda rows: points[chosen[rows]])


def on_demand(points: Points) -> Points:
    """If they are many, these points in a form whose products with `times` are not held."""
    if len(points) <= _ROWS_AT_ONCE:
        return points
    return ComputedPoints((len(points), points.shape[1]), lambda rows: points[rows])


def times(points: Points, matrix: Floats) -> Points:
    """`points @ matrix`, held only if the points are."""
    # As a product of transposes it stays in Fortran order, which the engine reads fastest.
    shape = len(points), matrix.shape[1]
    product = ComputedPoints(shape, lambda rows: (matrix.T @ points[rows].T).T)
    with one_blas_thread():
        return product[:] if isinstance(points, np.ndarray) else product
