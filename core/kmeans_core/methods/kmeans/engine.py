"""The whole fit: search on micro-clusters, compare the best runs on a coreset, finish on all rows.

The sizes and efforts here were tuned on the published optima and on the benchmark's tables, as the
least that kept the cost of ten starts of scikit-learn. docs/engine.md has the outline.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Ints, Points
from kmeans_core.base.memo import kept
from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.progress import SILENT, Frame, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.base.wording import counted
from kmeans_core.methods.kmeans.coreset import draw_coreset
from kmeans_core.methods.kmeans.lloyd import MAX_ITERATIONS, STRETCH, Lloyd, Rows
from kmeans_core.methods.kmeans.micro_clusters import summarise
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.kmeans.search.descend import by_means, by_single_rows
from kmeans_core.methods.kmeans.search.genetic import Effort, Generations, alike_runs, search
from kmeans_core.methods.kmeans.search.sample import Precision, SearchSample
from kmeans_core.methods.kmeans.search.starts import plus_plus
from kmeans_core.methods.kmeans.subspace import Subspace
from kmeans_core.methods.labeller import Fit
from kmeans_core.numerics.blocks import Reals, lift_centers, map_blocks, product

MAX_K = 1_000

_ROWS_PER_CELL = 32
_FINALISTS = 6
_SETTLES_UP_TO = 32_000  # rows; a larger table stops once an iteration gains next to nothing

Show = Callable[[float, Callable[[], Ints]], None]  # takes a cost and a way to label every row


class KMeansEngine:
    """K-means for any k on one table of points, which it never changes.

    A fit depends on the points, the seed and k alone. Threads may share an engine: it only keeps
    finished work, and two that need the same thing at once both work it out.
    """

    def __init__(self, points: Points, seed: int, progress: Progress = SILENT) -> None:
        self._rows, self._seed = Rows(points, progress), seed
        self._found: dict[int, tuple[NearestCenter, float]] = {}

    def fit(self, k: int, progress: Progress = SILENT) -> Fit:
        if k in self._found:
            labeller, _ = self._found[k]
            return Fit(labeller, labeller.assign(self._rows.points, progress))
        return self._fit(k, progress, _announcer(progress))

    def costs(self, k_max: int, progress: Progress = SILENT) -> Iterator[tuple[int, float]]:
        """Each k from 1 with the cost of `fit(k)`, as far as there are distinct rows."""
        last = min(k_max, MAX_K, len(self._rows.distinct(k_max, progress)))
        for k in range(1, last + 1):
            progress.report(f"Trying {counted(k, 'cluster')}", (k - 1) / last)
            if k not in self._found:
                self._fit(k, progress, lambda cost, labels: None)
            yield k, self._found[k][1]

    def _fit(self, k: int, progress: Progress, show: Show) -> Fit:
        distinct = checked_distinct(self._rows, k, progress)
        with one_blas_thread():
            obvious = k in (1, len(distinct))
            start = distinct[:k] if obvious else self._best_start(k, progress, show)
            rough = len(self._rows) > _SETTLES_UP_TO and not obvious
            fit = _finish(Lloyd(self._rows, start, progress, rough=rough), show)
        cost = float(fit.assignment.squared_distances.sum())
        self._found[k] = NearestCenter(fit.labeller.centers), cost
        return fit

    def _best_start(self, k: int, progress: Progress, show: Show) -> Floats:
        def show_centers(centers: Floats, cost: float) -> None:
            show(cost, partial(NearestCenter(centers).labels, self._rows.points, progress))

        cells = _cells_for(k, self._rows.points.shape[1])
        sample, rng = self._sample(cells, progress), self._generator(0, k)
        if len(self._rows) <= 2 * min(cells, 2_000):
            effort = _effort_on_all(k, *sample.points.shape)
            for centers, costs in search(sample, k, effort, rng, progress):
                show_centers(centers[0], costs[0])
            return centers[0]

        # Live frames are scored on a few rows. They need not wait for the micro-clusters, whose
        # costs would also lack the spread inside each cell.
        stride = max(1, len(sample) // max(500, 2 * k))
        few_rows = sample.part(np.arange(0, len(sample), stride), progress, stands_for=stride)
        few_rows, start = plus_plus(few_rows, 1, k, rng, progress)
        first, costs = by_means(few_rows, start, 0, progress, limit=2)
        show_centers(first[0] + few_rows.origin, costs[0])

        is_wide = _is_wide(k, *self._rows.points.shape)
        in_float32 = max(sample.precision, sample.precision_for(costs[0])) is Precision.FLOAT32
        size = _directions_for(k, self._rows.points.shape[1]) if is_wide and in_float32 else 0
        generations = (
            self._search_in_subspace(k, size, rng, progress)
            if size
            else self._search_on_summary(k, rng, progress)
        )
        for centers, costs in generations:  # noqa: B007
            squares = few_rows.squares(centers[:1] - few_rows.origin)[0]
            show_centers(centers[0], squares.min(axis=0) @ few_rows.weights)
        close = centers[costs <= costs[0] + 0.03 * abs(costs[0])]
        if is_wide:
            finalists = close if size else centers  # wide micro-clusters rank runs poorly
            return _race_by_single_rows(self._rows, finalists[:_FINALISTS], costs[0], progress)
        return _race(sample, close[:_FINALISTS], costs[0], progress)

    def _search_on_summary(self, k: int, rng: Generator, progress: Progress) -> Generations:
        cells = _cells_for(k, self._rows.points.shape[1])
        effort = _effort_on_summary(k, len(self._rows) // cells)
        return search(self.micro_clusters(cells, progress), k, effort, rng, progress)

    def _search_in_subspace(
        self, k: int, size: int, rng: Generator, progress: Progress
    ) -> Generations:
        subspace, narrow = self._narrowed(size, progress)
        for centers, costs in narrow._search_on_summary(k, rng, progress):
            yield subspace.in_all_columns(centers), costs

    @kept
    def _narrowed(self, size: int, progress: Progress) -> tuple[Subspace, "KMeansEngine"]:
        subspace = Subspace(self._rows, size, self._generator(3, size), progress)
        return subspace, KMeansEngine(subspace.points, self._seed, progress)

    @kept
    def _sample(self, cells: int, progress: Progress) -> SearchSample:
        size = max(4 * cells, cells * _ROWS_PER_CELL * 32 // max(len(self._rows.lifted), 32))
        drawn = draw_coreset(self._rows.lifted[-1], size, self._generator(1, cells), progress)
        return SearchSample.of(self._rows, *drawn, progress)

    @kept
    def micro_clusters(self, cells: int, progress: Progress) -> SearchSample:
        """The means of about `cells` small groups of neighbouring rows, weighted by their sizes."""
        return summarise(self._sample(cells, progress), cells, self._generator(2, cells), progress)

    def _generator(self, purpose: int, size: int) -> Generator:
        """Each piece of work has random numbers of its own, so their order does not matter."""
        return np.random.default_rng([self._seed, purpose, size])


def checked_distinct(rows: Rows, k: int, progress: Progress) -> Floats:
    """`Rows.distinct`, for a k that can be met."""
    if not 1 <= k <= MAX_K:
        raise UserError(f"The number of clusters is {k:,}. Choose from 1 to {MAX_K:,}.")
    distinct = rows.distinct(k, progress)
    if (most := len(distinct)) < k:
        raise UserError(
            f"Only {counted(most, 'distinct row')} {'exists' if most == 1 else 'exist'}, too few "
            f"for {k:,} clusters. Ask for at most {most:,}, or use more columns.",
            Fix(f"Use {counted(most, 'cluster')}", "recipe", {"k": most}),
        )
    return distinct


def _cells_for(k: int, d: int) -> int:
    """At least 60 micro-clusters a cluster, in three sizes so that neighbouring k share them."""
    most = max(2 * k, 1_000, 500_000 // d)
    return min(next((size for size in (1_000, 2_000) if size >= 60 * k), 4_000), most)


def _directions_for(k: int, d: int) -> int:
    """At least two for each cluster, in steps that neighbouring k share. 0 if that saves little."""
    size = 32 * math.ceil(k / 16)
    return size if d >= 8 * size else 0


def _effort_on_all(k: int, n_rows: int, d: int) -> Effort:
    """The fewer the rows, the cheaper a run is and the more false optima there are."""
    patience = (3 + k // 3) * min(32, 20_000 // n_rows)
    populations = 1 + min(k // 5, 2_000 // n_rows, 50_000 // (k * n_rows))
    most = min(max(800_000_000 // n_rows**2 // (1 + d // 32), 6 * k), 5_000)
    return Effort(at_once=32, patience=patience, most=most, populations=populations, exact=True)


def _effort_on_summary(k: int, rows_per_cell: int) -> Effort:
    """A larger table gets a longer search, since the passes over its rows take longer anyway."""
    at_once = min(max(96 // k, 12), 32)  # with few clusters, more runs share a call for free
    patience = (24 + min(rows_per_cell // 8, 24) + k * k // 10) * at_once // 12
    most = max(72, 6 * rows_per_cell) * at_once // 12
    return Effort(at_once, patience, most, populations=1 + k * k // 150)


def _announcer(progress: Progress) -> Show:
    iterations = count(1)

    def show(cost: float, labels: Callable[[], Ints]) -> None:
        iteration = next(iterations)
        progress.report(f"Iteration {iteration} · cost falling")
        progress.show(Frame(iteration, max(float(cost), 0.0), labels))

    return show


def _race(sample: SearchSample, finalists: Floats, cost: float, progress: Progress) -> Floats:
    """The best of the `finalists`, which all had about `cost` on the micro-clusters."""
    if len(finalists) == 1:
        return finalists[0]
    table = sample.table
    sample = sample.at_least(sample.precision_for(cost))
    centers: Reals = finalists - sample.origin
    for iterations in 3, 27:  # three are enough to drop most losers and repeats
        centers, costs = by_means(sample, centers, 5e-5, progress, iterations)
        close = costs.argsort()[: np.count_nonzero(costs - costs.min() <= 0.01 * abs(costs.min()))]
        close = close[~alike_runs(centers[close], progress)]
        centers, costs = centers[close], costs[close]
    if len(sample) < len(table) and len(centers) > 1 and sample.precision is Precision.FLOAT32:
        # A sample's costs are off by some tenths of a percent, so close rivals are scored on all.
        runs, k, d = centers.shape
        lifted = lift_centers(centers.reshape(-1, d), np.float32)

        def measure(rows: slice) -> Floats:
            squares = product(lifted, table.lifted_block(rows)).reshape(runs, k, -1)
            return squares.min(axis=1).sum(axis=1).astype(np.float64)

        costs = np.sum(map_blocks(measure, len(table), 2 * len(lifted), progress), axis=0)
    return centers[costs.argmin()] + sample.origin


def _is_wide(k: int, n_rows: int, d: int) -> bool:
    """Whether rows are few for the table's width, and few enough to work on all at once."""
    return n_rows <= 30 * k * d and n_rows * max(32 * k, d) <= 2**25


def _race_by_single_rows(rows: Rows, finalists: Floats, cost: float, progress: Progress) -> Floats:
    """`_race` by Hartigan's method, since in many columns Lloyd's iterations stop too early."""
    table = SearchSample.whole(rows, np.ones(len(rows)), progress)
    table = table.at_least(table.precision_for(cost))
    starts = (finalists - rows.origin).astype(table.lifted.dtype)
    centers, costs = by_single_rows(table, starts, progress, limit=20)
    return centers[costs.argmin()] + rows.origin


def _finish(run: Lloyd, show: Show) -> Fit:
    falling = False
    while not run.settled and run.iteration < MAX_ITERATIONS:
        run.step(STRETCH if falling else 1)
        show(run.cost, run.labels.copy)
        falling = run.last_gain > 2e-5 * run.cost
        if not falling and len(run.labels) > _SETTLES_UP_TO:
            break
    return run.fit()
