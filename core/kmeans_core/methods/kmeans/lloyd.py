"""Runs Lloyd's iterations (Lloyd 1982) on all rows, with the bounds of Hamerly (2010)."""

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
# Up to this many rows k-means is exact. Above it, sums may be taken in float32 and a fit stops once
# its gains are tiny.
EXACT_UP_TO = 32_000
# Each step moves a centre this multiple of the way to its mean. It saved a third of the iterations
# on the benchmark's tables, and any factor below 2 still lowers the cost.
OVER_RELAXATION = 1.5
# Float32 gives four correct digits of a cost that is at least this share of the rows' summed
# squared distances from the origin.
FLOAT32_SHARE = 1e-3

# The most cells for which a float32 copy of the table is kept. A larger table is converted a block
# at a time, on each pass. At 10M x 10 a kept copy would take 480 MB, and the whole job more memory
# than a script with pandas and scikit-learn.
_MOST_CELLS_KEPT_LIFTED = 50_000_000
# The largest value accepted, so that sums of squares stay within float64.
_LARGEST = 1e140


class LiftedPoints:
    """Validated points, with a float32 copy from which one matrix product gives distances.

    See `lift_rows` for the form of the copy. All runs on the same points share it.
    """

    def __init__(self, points: Floats, progress: Progress) -> None:
        self.points = points
        self.origin = approximate_median(points)
        shape, is_kept = (points.shape[1] + 2, len(points)), points.size <= _MOST_CELLS_KEPT_LIFTED
        self._lifted = np.empty(shape, np.float32) if is_kept else None
        map_blocks(self._lift, len(points), points.shape[1], progress)

    def __len__(self) -> int:
        return len(self.points)

    def lifted_block(self, rows: slice | Ints) -> Reals:
        """Return a contiguous copy of these rows, which multiplies four times as fast."""
        if self._lifted is not None:
            return np.ascontiguousarray(block_of(self._lifted.T, rows))
        with np.errstate(over="ignore"):  # callers switch to float64 if a square overflows
            return lift_rows(block_of(self.points, rows), self.origin, np.float32)

    def squares(self, progress: Progress) -> Reals:
        """Return each row's squared distance from `origin`, in float32."""
        if self._lifted is not None:
            return self._lifted[-1]

        def squares_in(rows: slice) -> Reals:
            return np.array(self.lifted_block(rows)[-1])  # a copy, so that the block is freed

        return np.concatenate(map_blocks(squares_in, len(self), self.points.shape[1], progress))

    def distinct(self, enough: int, progress: Progress) -> Floats:
        """Return all distinct rows, or stop early once more than `enough` are found."""
        found: dict[bytes, Floats] = {}
        unmatched = self.points
        while len(unmatched):
            for row in unmatched[:: max(1, len(unmatched) // (4 * enough + 16))]:
                found[(row + 0.0).tobytes()] = row  # adding zero turns -0.0 into 0.0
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
    """One run of Lloyd's algorithm. Between calls, every row is labelled by its nearest centre.

    Each row has a bound: its second-nearest centre is at least that much farther than its own. The
    row is looked at again only once the centres have moved by that much, and the clusters' sums are
    updated only from the rows that changed.

    While many rows still change, a `rough` run sums all rows afresh in float32 instead. That is
    quicker, and leaves a centre off its mean by about a millionth of the table's spread.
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
        """Label the rows by `centers`.

        Set `near_end` if these will move little, so bounds pay off.
        """
        self._rows, self._progress, self._rough = rows, progress, rough
        self.centers = centers
        self.iteration = 0
        self.last_gain = np.inf
        # The number of rows that changed cluster in the last step.
        self._changed = len(rows)
        self.labels = np.empty(len(rows), np.int32)
        self._bounds = np.empty(len(rows), np.float32)
        self._assign_afresh(with_bounds=near_end)

    @property
    def cost(self) -> float:
        """The cost as a running total, good enough to decide when to stop.

        `fit` gives it exactly.
        """
        return max(self._cost, 0.0)

    @property
    def means(self) -> Floats:
        """The mean of each cluster's rows. An empty cluster keeps its centre."""
        return self.centers + self._offset_sums / np.maximum(self._sizes, 1)[:, None]

    def step(self, stretch: float = 1.0) -> None:
        """Move the centres to their means and relabel the rows.

        A `stretch` above 1 moves them past the means, which speeds convergence. It must be below 2.
        """
        before = self._cost
        self.fill_empty()
        moved = self.centers + stretch * (self.means - self.centers)
        shifts = moved - self.centers
        squares = squared_lengths(shifts.T)
        self._cost += float(self._sizes @ squares - 2 * np.vdot(shifts, self._offset_sums))
        self._offset_sums -= self._sizes[:, None] * shifts
        self.centers = moved
        if self._rough and self._cost < before / 2:
            # The cost has halved, so force a fresh pass, which checks that float32 still suffices.
            self._has_bounds, self.last_gain = False, np.inf
        self._relabel(float(np.sort(np.sqrt(squares))[-2:].sum()))
        self.iteration += 1
        self.last_gain = before - self._cost
        self.settled = stretch == 1 and not self._changed

    def fill_empty(self) -> None:
        """Move the centre of each empty cluster onto a row that lies far from its own centre.

        There must be at least as many distinct rows as centres.
        """
        points = self._rows.points
        while not self._sizes.all():
            squares = squared_distances(points, self.centers, self.labels, self._progress)
            empty = np.flatnonzero(self._sizes == 0)
            if not squares.any():
                raise UserError("The rows differ by too little to square. Rescale the columns.")
            some = np.append(sample_rows(len(points), 10_000), squares.argmax())
            # Take one row for each distinct distance, so that copies of a row do not get several
            # centres.
            costs, firsts = np.unique(squares[some], return_index=True)
            costliest = some[firsts[costs > 0]][::-1][: len(empty)]
            self.centers = self.centers.copy()
            self.centers[empty[: len(costliest)]] = points[costliest]
            self._assign_afresh()

    def fit(self) -> Fit:
        """Return the result.

        Do not step afterwards, since the result shares the array of labels.
        """
        self.fill_empty()
        squares = squared_distances(self._rows.points, self.centers, self.labels, self._progress)
        return Fit(NearestCenter(self.centers), Assignment(self.labels, squares))

    def _assign_afresh(self, *, with_bounds: bool = True) -> None:
        """Label every row, and recompute the clusters' sums, sizes and cost from scratch."""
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
        """Relabel the rows after a move. `movement` is the sum of the two largest centre shifts."""
        stale = self._stale_rows(movement)
        # Skip the distance bounds that let rows go unchecked while the cost falls quickly, as the
        # next move would invalidate most.
        self._has_bounds = stale is not None or self.last_gain < 1e-4 * self._cost
        if self._rough and not self._has_bounds:
            # Summing all rows again is quicker than gathering the many that changed.
            self._assign_afresh(with_bounds=False)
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
        """Return the rows whose label may have changed, or None if a full pass is quicker."""
        if not self._has_bounds:
            return None
        # The extra 0.01% keeps the bounds valid despite float32 rounding.
        self._bounds -= np.float32(min(movement * 1.0001, 1e38))
        used_up = self._bounds <= 0
        return np.flatnonzero(used_up) if np.count_nonzero(used_up) < len(used_up) // 6 else None

    def _transfer(self, rows: Ints, labels: Ints) -> None:
        """Give these rows new labels, and update the clusters' sums, sizes and cost to match."""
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
    """Return each cluster's summed offsets from its centre, the sizes and the total cost.

    `sums` holds each cluster's sum of lifted rows. The list is empty if float32 rounding would make
    these figures unreliable.
    """
    sizes, spread = sums[:, -2], sums[:, -1].sum()
    cost = float(np.vdot(lift_centers(centers, np.float64), sums))
    if not (spread > 1e-20 and FLOAT32_SHARE * spread <= cost < np.inf):
        return []
    return [sums[:, :-2] - sizes[:, None] * centers, sizes, cost]
