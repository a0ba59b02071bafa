"""Fits k-means in stages, so that most of the work is done on small summaries of the table.

It searches for good centres on micro-clusters, compares the best few on a coreset (a weighted
sample), and finishes the winner with Lloyd's iterations on all rows.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.progress import SILENT, FitSnapshot, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.base.wording import plural
from kmeans_core.methods.columns import Columns, array_names
from kmeans_core.methods.kmeans import sizes
from kmeans_core.methods.kmeans.coreset import coreset, draw_coreset
from kmeans_core.methods.kmeans.lloyd import (
    EXACT_UP_TO,
    MAX_ITERATIONS,
    OVER_RELAXATION,
    LiftedPoints,
    Lloyd,
)
from kmeans_core.methods.kmeans.micro_clusters import build_micro_clusters
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.kmeans.race import best_by_hartigan, best_by_lloyd
from kmeans_core.methods.kmeans.search.descend import run_lloyd
from kmeans_core.methods.kmeans.search.genetic import Generations, search
from kmeans_core.methods.kmeans.search.sample import Precision, SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus
from kmeans_core.methods.kmeans.subspace import Subspace
from kmeans_core.methods.labeller import Fit
from kmeans_core.numerics.content_order import ContentOrder, content_order

MAX_K = 1_000

# A callback for the live view. It takes the cost so far and a function that labels every row.
Show = Callable[[float, Callable[[], Ints]], None]


class KMeansEngine:
    """Fits k-means for any k on one array of points, which it never changes.

    A fit depends only on the points, the seed and k. The search runs on samples sorted by their
    content, so the order of rows and columns does not matter. Threads may share an engine: it
    caches only finished work, and two threads that need the same thing at once both compute it.
    """

    def __init__(
        self,
        points: Floats,
        seed: int,
        progress: Progress = SILENT,
        columns: Columns = (),
        *,
        sort: bool = True,
    ) -> None:
        """Set up k-means. `sort=False` is faster, but lets the rows' order change the result."""
        self._sort = sort
        self._rows, self._seed, self._columns = LiftedPoints(points, progress), seed, columns
        self._found: dict[int, tuple[NearestCenter, float]] = {}

    def fit(self, k: int, progress: Progress = SILENT) -> Fit:
        """Return the best k clusters that the search finds. Raise `UserError` if k is too high."""
        if k in self._found:
            labeller, _ = self._found[k]
            return Fit(labeller, labeller.assign(self._rows.points, progress))
        return self._fit(k, progress, _announcer(progress))

    def costs(self, k_max: int, progress: Progress = SILENT) -> Iterator[tuple[int, float]]:
        """Yield each k from 1 with the cost of its fit, up to `k_max` or the distinct rows."""
        last = min(k_max, MAX_K, len(self._rows.distinct(k_max, progress)))
        for k in range(1, last + 1):
            progress.report(f"Trying {plural(k, 'cluster')}", (k - 1) / last)
            if k not in self._found:
                self._fit(k, progress, lambda cost, labels: None)
            yield k, self._found[k][1]

    def micro_clusters(self, cells: int, progress: Progress) -> SearchSample:
        """Return the means of about `cells` small groups of nearby rows, weighted by size."""
        summary = self._summary(cells, Precision.FLOAT32, progress)
        means = self._restore_columns(summary.table.points, progress)
        return SearchSample.whole(LiftedPoints(means, progress), summary.weights, progress)

    def _fit(self, k: int, progress: Progress, show: Show) -> Fit:
        distinct = checked_distinct(self._rows, k, progress)
        with one_blas_thread():
            obvious = k in (1, len(distinct))
            start = distinct[:k] if obvious else self._best_start(k, progress, show)
            rough = len(self._rows) > EXACT_UP_TO and not obvious
            fit = _finish(Lloyd(self._rows, start, progress, rough=rough, near_end=True), show)
        cost = float(fit.assignment.squared_distances.sum())
        self._found[k] = NearestCenter(fit.labeller.centers), cost
        return fit

    def _best_start(self, k: int, progress: Progress, show: Show) -> Floats:
        """Return the centres from which Lloyd's iterations on all rows should start."""
        restore = partial(self._restore_columns, progress=progress)

        def show_centers(centers: Floats, cost: float) -> None:
            show(cost, partial(NearestCenter(restore(centers)).labels, self._rows.points, progress))

        return restore(self._search(k, progress, show_centers))

    def _search(
        self, k: int, progress: Progress, show_centers: Callable[[Floats, float], None]
    ) -> Floats:
        """Return the best centres found, with their columns in the search's canonical order."""
        n_rows, d = self._rows.points.shape
        cells = sizes.cells_for(k, d)
        sample, rng = self._coreset(cells, progress), self._generator(0, k)
        if n_rows <= 2 * min(cells, 2_000):
            effort = sizes.effort_on_all(k, n_rows, d)
            for centers, costs in search(sample, k, effort, rng, progress):
                show_centers(centers[0], costs[0])
            return centers[0]

        # The live view shows a cost measured on a few real rows. A cost measured on micro-clusters
        # would be too low, since it leaves out the spread inside each of them.
        stride = max(1, len(sample) // max(500, 2 * k))
        few_rows = sample.part(np.arange(0, len(sample), stride), progress, stands_for=stride)
        few_rows, start = kmeans_plus_plus(few_rows, 1, k, rng, progress)
        first, costs = run_lloyd(few_rows, start, 0, progress, limit=2)
        show_centers(first[0] + few_rows.origin, costs[0])

        is_wide = sizes.is_wide(k, n_rows, d)
        in_float32 = max(sample.precision, sample.precision_for(costs[0])) is Precision.FLOAT32
        size = sizes.directions_for(k, d) if is_wide and in_float32 else 0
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
            # Continue all runs, since in many columns their costs on micro-clusters rank them
            # poorly. After a search in a subspace, continue only the close ones.
            finalists = close if size else centers
            return best_by_hartigan(self._sorted_rows(progress), finalists, costs[0], progress)
        return best_by_lloyd(sample, close, costs[0], progress)

    def _search_on_summary(
        self, k: int, rng: Generator, progress: Progress, precision: Precision = Precision.FLOAT32
    ) -> Generations:
        """Yield the generations of a genetic search on the micro-clusters."""
        n_rows, d = self._rows.points.shape
        cells = sizes.cells_for(k, d)
        summary = self._summary(cells, precision, progress)
        effort = sizes.effort_on_summary(k, n_rows // cells)
        for centers, costs in search(summary, k, effort, rng, progress):
            yield centers, costs
        # If the clusters are very tight, float32 rounding has blurred the micro-clusters, so search
        # again in a higher precision. The factor 100 asks for two correct digits of the cost, not
        # four.
        if (needed := summary.precision_for(100 * costs[0])) > precision:
            yield from self._search_on_summary(k, rng, progress, needed)

    def _search_in_subspace(
        self, k: int, size: int, rng: Generator, progress: Progress
    ) -> Generations:
        """Yield the generations of a search in the `size` main directions of a wide table."""
        subspace, narrow = self._narrowed(size, progress)
        for centers, costs in narrow._search_on_summary(k, rng, progress):
            yield subspace.in_all_columns(narrow._restore_columns(centers, progress)), costs

    @memoize
    def _narrowed(self, size: int, progress: Progress) -> tuple[Subspace, "KMeansEngine"]:
        subspace = Subspace(self._sorted_rows(progress), size, self._generator(3, size), progress)
        return subspace, KMeansEngine(subspace.points, self._seed, progress, sort=self._sort)

    @memoize
    def _coreset(self, cells: int, progress: Progress) -> SearchSample:
        size = sizes.coreset_size(cells, self._rows.points.shape[1])
        points, rng = self._rows.points, self._generator(1, cells)
        if len(points) <= size:
            return SearchSample.whole(self._sorted_rows(progress), np.ones(len(points)), progress)
        if (order := self._order(progress)) is None:
            # The distances that are known already will do, which saves a pass over the rows.
            rows, weights = draw_coreset(self._rows.squares(progress), size, rng, progress)
            return SearchSample.of(self._rows, rows, weights, progress)
        rows, weights = coreset(points, size, rng, order.rows, progress)
        drawn = LiftedPoints(order.take(points, rows), progress)
        return SearchSample.whole(drawn, weights, progress)

    @memoize
    def _order(self, progress: Progress) -> ContentOrder | None:
        """Return the order in which the search takes rows and columns, or None for their own."""
        if not self._sort:
            return None
        return content_order(self._rows.points, array_names(self._columns), progress)

    def _restore_columns(self, values: Floats, progress: Progress) -> Floats:
        order = self._order(progress)
        return values if order is None else order.restore_columns(values)

    @memoize
    def _sorted_rows(self, progress: Progress) -> LiftedPoints:
        if (order := self._order(progress)) is None:
            return self._rows
        return LiftedPoints(order.take(self._rows.points, order.rows), progress)

    @memoize
    def _summary(self, cells: int, precision: Precision, progress: Progress) -> SearchSample:
        sample = self._coreset(cells, progress).at_least(precision)
        return build_micro_clusters(sample, cells, self._generator(2, cells), progress)

    def _generator(self, purpose: int, size: int) -> Generator:
        """Return a random generator for one stage, so that no stage affects another's numbers."""
        return np.random.default_rng([self._seed, purpose, size])


def checked_distinct(rows: LiftedPoints, k: int, progress: Progress) -> Floats:
    """Return distinct rows as `LiftedPoints.distinct` does, or raise `UserError` for a bad k."""
    if not 1 <= k <= MAX_K:
        raise UserError(f"The number of clusters is {k:,}. Choose from 1 to {MAX_K:,}.")
    distinct = rows.distinct(k, progress)
    if (most := len(distinct)) < k:
        raise UserError(
            f"Only {plural(most, 'distinct row')} {'exists' if most == 1 else 'exist'}, too few "
            f"for {k:,} clusters. Ask for at most {most:,}, or use more columns.",
            Fix(f"Use {plural(most, 'cluster')}", "recipe", {"k": most}),
        )
    return distinct


def _announcer(progress: Progress) -> Show:
    """Return a callback that reports each iteration and offers its labels for drawing."""
    iterations = count(1)

    def show(cost: float, labels: Callable[[], Ints]) -> None:
        iteration = next(iterations)
        progress.report(f"Iteration {iteration} · cost falling")
        progress.show(FitSnapshot(iteration, max(float(cost), 0.0), labels))

    return show


def _finish(run: Lloyd, show: Show) -> Fit:
    """Run Lloyd's iterations until no label changes or, in a large table, the gain is tiny."""
    falling = False
    while not run.settled and run.iteration < MAX_ITERATIONS:
        run.step(OVER_RELAXATION if falling else 1)
        show(run.cost, run.labels.copy)
        falling = run.last_gain > 2e-5 * run.cost
        if not falling and len(run.labels) > EXACT_UP_TO:
            break
    return run.fit()
