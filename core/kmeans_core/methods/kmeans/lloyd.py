"""Lloyd's iterations (Lloyd 1982) on every row, skipping rows by Hamerly's bounds (2010)."""

from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.nearest import BlockLabeller, NearestCenter, squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.numerics.blocks import (
    Reals,
    approximate_median,
    block_of,
    lift_centers,
    lift_rows,
    map_blocks,
    one_hot,
    residuals,
    row_numbers,
    squared_lengths,
    sum_block_results,
    weighted_sums,
)

MAX_ITERATIONS = 300
EXACT_UP_TO = 32_000  # rows; a larger table gets `rough` runs, and a default fit of it stops early
# Over-relaxation: moving a centre this far towards its mean saved a third of the iterations on the
# benchmark's tables. Any factor below 2 still lowers the cost.
OVER_RELAXATION = 1.5
# Float32 gives a cost to four figures while it is at least this share of the rows' squared lengths.
FLOAT32_SHARE = 1e-3

# A larger table is lifted a block at a time, on each pass. At 10M x 10 the kept copy would take
# 480 MB, and the whole job more memory than a script with pandas and scikit-learn.
_MOST_CELLS_KEPT_LIFTED = 50_000_000
_LARGEST = 1e140  # sums of squares of such numbers still fit float64


class LiftedPoints:
    """Checks the points, and gives them in float32 as `lift_rows` writes them. Never changes."""

    def __init__(self, points: Floats, progress: Progress) -> None:
        self.points = points
        self.origin = approximate_median(points)
        shape, is_kept = (points.shape[1] + 2, len(points)), points.size <= _MOST_CELLS_KEPT_LIFTED
        self._lifted = np.empty(shape, np.float32) if is_kept else None
        map_blocks(self._lift, len(points), points.shape[1], progress)

    def __len__(self) -> int:
        return len(self.points)

    def lifted_block(self, rows: slice | Ints) -> Reals:
        """Return those rows lifted, in one piece of memory, which a product reads fastest."""
        if self._lifted is not None:
            return np.ascontiguousarray(block_of(self._lifted.T, rows))
        with np.errstate(over="ignore"):  # callers turn to float64 if a square is infinite
            return lift_rows(block_of(self.points, rows), self.origin, np.float32)

    def distinct(self, enough: int, progress: Progress) -> Floats:
        """The distinct rows: all of them, or else more than `enough`."""
        found: dict[bytes, Floats] = {}
        unmatched = self.points
        while len(unmatched):
            for row in unmatched[:: max(1, len(unmatched) // (4 * enough + 16))]:
                found[(row + 0.0).tobytes()] = row  # adding turns -0.0 into 0.0
                if len(found) > enough:
                    return np.array([*found.values()])
            known = NearestCenter(np.array([*found.values()]))
            unmatched = unmatched[known.assign(unmatched, progress).squared_distances > 0]
        return known.centers

    def _lift(self, rows: slice) -> None:
        block = self.points[rows].T
        out = None if self._lifted is None else self._lifted[:, rows]
        lifted = lift_rows(block, self.origin, np.float32, out)
        if not (lifted[-1].max() < np.inf or np.abs(block).max() < _LARGEST):
            raise UserError(
                "Some values are missing, infinite or too large to square. "
                "Leave those rows out, fill them or rescale them."
            )


class Lloyd:
    """One run. Between calls, every row has the label of its nearest centre.

    A row's bound is how much farther its second centre is than its own, at the least. It is
    labelled again only once the centres have moved by that much. The clusters' sums are updated
    from the rows that changed. While many do, a `rough` run adds up all rows afresh in float32,
    which is quicker, and leaves a centre off its mean by about a millionth of the table's spread.
    """

    def __init__(
        self,
        rows: LiftedPoints,
        centers: Floats,
        progress: Progress,
        *,
        rough: bool = False,
        near_end: bool = False,
    ) -> None:
        """Bounds are worth making at once only from centres that are `near_end`."""
        self._rows, self._progress, self._rough = rows, progress, rough
        self.centers = centers
        self.iteration = 0
        self.last_gain = np.inf
        self._changed = len(rows)  # by the last relabelling
        self.labels = np.empty(len(rows), np.int32)
        self._bounds = np.empty(len(rows), np.float32)
        self._assign_afresh(with_bounds=near_end)

    @property
    def cost(self) -> float:
        """A running total, exact enough to decide when to stop. `fit` measures the true one."""
        return max(self._cost, 0.0)

    @property
    def means(self) -> Floats:
        """Of each cluster's rows. An empty cluster keeps its centre."""
        return self.centers + self._offset_sums / np.maximum(self._sizes, 1)[:, None]

    def step(self, stretch: float = 1.0) -> None:
        """Move the centres to their means, and relabel. A `stretch` below 2 overshoots safely."""
        before = self._cost
        self.fill_empty()
        moved = self.centers + stretch * (self.means - self.centers)
        shifts = moved - self.centers
        squares = squared_lengths(shifts.T)
        self._cost += float(self._sizes @ squares - 2 * np.vdot(shifts, self._offset_sums))
        self._offset_sums -= self._sizes[:, None] * shifts
        self.centers = moved
        if self._rough and self._cost < before / 2:
            self._has_bounds, self.last_gain = False, np.inf  # float32 may now be too coarse
        self._relabel(float(np.sort(np.sqrt(squares))[-2:].sum()))
        self.iteration += 1
        self.last_gain = before - self._cost
        self.settled = stretch == 1 and not self._changed

    def fill_empty(self) -> None:
        """Put unused centres on the costliest rows. Needs as many distinct rows as centres."""
        points = self._rows.points
        while not self._sizes.all():
            squares = squared_distances(points, self.centers, self.labels, self._progress)
            empty = np.flatnonzero(self._sizes == 0)
            if not squares.any():
                raise UserError("The rows differ by too little to square. Rescale the columns.")
            some = np.append(sample_rows(len(points), 10_000), squares.argmax())
            # One row is taken for each cost, so that copies of a row do not get several centres.
            costs, firsts = np.unique(squares[some], return_index=True)
            costliest = some[firsts[costs > 0]][::-1][: len(empty)]
            self.centers = self.centers.copy()
            self.centers[empty[: len(costliest)]] = points[costliest]
            self._assign_afresh()

    def fit(self) -> Fit:
        """The run's result. It shares `labels`, so the run ends here."""
        self.fill_empty()
        squares = squared_distances(self._rows.points, self.centers, self.labels, self._progress)
        return Fit(NearestCenter(self.centers), Assignment(self.labels, squares))

    def _assign_afresh(self, *, with_bounds: bool = True) -> None:
        points, k, rough = self._rows.points, len(self.centers), self._rough
        finder = BlockLabeller(points, self.centers, self._rows.origin)

        def assign(rows: slice) -> tuple[Any, ...]:
            lifted = self._rows.lifted_block(rows)
            if with_bounds:
                labels, self._bounds[rows] = finder.labels_and_bounds(rows, lifted)
                shares = one_hot(labels, k, np.float32 if rough else np.float64)
            else:
                labels, shares = finder.labels_and_members(rows, lifted)
            self.labels[rows] = labels
            if rough:
                return (weighted_sums(shares, lifted).astype(np.float64),)
            # Rows are summed as offsets from their centre, so that large values cost no precision.
            shares = shares.astype(np.float64, copy=False)
            offsets = residuals(points[rows].T, self.centers, labels, shares)
            flat = offsets.ravel("K")
            return weighted_sums(shares, offsets), shares.sum(axis=1), np.vdot(flat, flat)

        width = max(self.centers.shape) * (1 if rough else 4)
        sums = sum_block_results(map_blocks(assign, len(points), width, self._progress))
        if rough and not (sums := _from_rough(sums[0], self.centers - self._rows.origin)):
            self._rough = False
            self._assign_afresh()
            return
        self._offset_sums, self._sizes, self._cost = sums
        self.settled, self._has_bounds, self._changed = False, with_bounds, len(points)

    def _relabel(self, movement: float) -> None:
        """Relabel after a move in which no two centres together went farther than `movement`."""
        stale = self._stale_rows(movement)
        # While the cost falls quickly, the next move would use up most bounds at once.
        self._has_bounds = stale is not None or self.last_gain < 1e-4 * self._cost
        if self._rough and not self._has_bounds:
            self._assign_afresh(with_bounds=False)  # quicker than fetching the many changed rows
            return
        finder = BlockLabeller(self._rows.points, self.centers, self._rows.origin)

        def relabel(block: slice) -> tuple[Ints, Ints]:
            rows = block if stale is None else stale[block]
            lifted = self._rows.lifted_block(rows)
            if self._has_bounds:
                labels, self._bounds[rows] = finder.labels_and_bounds(rows, lifted)
            else:
                labels = finder.labels(rows, lifted)
            changed = np.flatnonzero(labels != self.labels[rows])
            return row_numbers(rows, changed), labels[changed]

        count = len(self.labels if stale is None else stale)
        parts = map_blocks(relabel, count, max(self.centers.shape), self._progress)
        self._changed = sum(len(rows) for rows, _ in parts)
        if self._changed:
            self._transfer(*map(np.concatenate, zip(*parts, strict=True)))

    def _stale_rows(self, movement: float) -> Ints | None:
        """Those whose bound is used up, or None if it is quicker to go through all rows."""
        if not self._has_bounds:
            return None
        self._bounds -= np.float32(min(movement * 1.0001, 1e38))  # a little more, for rounding
        used_up = self._bounds <= 0
        return np.flatnonzero(used_up) if np.count_nonzero(used_up) < len(used_up) // 6 else None

    def _transfer(self, rows: Ints, labels: Ints) -> None:
        """Give these rows new labels, and keep the running sums true."""
        points, origin = self._rows.points, self._rows.origin
        k, centers = len(self.centers), self.centers - origin

        def transfer(block: slice) -> tuple[Reals, Reals]:
            moves = one_hot(labels[block], k)
            moves -= one_hot(self.labels[rows[block]], k)
            offsets = block_of(points, rows[block])
            offsets -= origin[:, None]
            return weighted_sums(moves, offsets), moves.sum(axis=1)

        parts = map_blocks(transfer, len(rows), 4 * max(centers.shape), self._progress)
        flows, growth = sum_block_results(parts)
        self.labels[rows] = labels
        self._cost += float(growth @ squared_lengths(centers.T) - 2 * np.vdot(centers, flows))
        self._offset_sums += flows - growth[:, None] * centers
        self._sizes += growth


def _from_rough(sums: Reals, centers: Floats) -> list[Any]:
    """From each cluster's sum of lifted rows: the sums of offsets, the sizes and the cost.

    Empty if float32 is too coarse for them.
    """
    sizes, spread = sums[:, -2], sums[:, -1].sum()
    cost = float(np.vdot(lift_centers(centers, np.float64), sums))
    if not (spread > 1e-20 and FLOAT32_SHARE * spread <= cost < np.inf):
        return []
    return [sums[:, :-2] - sizes[:, None] * centers, sizes, cost]
