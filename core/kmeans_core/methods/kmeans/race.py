"""Picks the best of the search's final runs, by improving each of them on real rows."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.descend import run_hartigan, run_lloyd
from kmeans_core.methods.kmeans.search.genetic import duplicate_runs
from kmeans_core.methods.kmeans.search.sample import Precision, SearchSample
from kmeans_core.numerics.blocks import Reals, lift_centers, map_blocks, panel_product

_FINALISTS = 6


def best_by_lloyd(
    sample: SearchSample, finalists: Floats, cost: float, progress: Progress
) -> Floats:
    """Return the centres that end with the lowest cost after Lloyd's iterations on `sample`.

    `finalists` has the shape (runs, k, d). `cost` is roughly theirs, and sets the precision.
    """
    if len(finalists) == 1:
        return finalists[0]
    sample = sample.at_least(sample.precision_for(cost))
    centers: Reals = finalists[:_FINALISTS] - sample.origin
    # Three iterations are enough to drop most losing and duplicate runs before the long round.
    for iterations in 3, 27:
        centers, costs = run_lloyd(sample, centers, 5e-5, progress, iterations)
        close = costs.argsort()[: np.count_nonzero(costs - costs.min() <= 0.01 * abs(costs.min()))]
        close = close[~duplicate_runs(centers[close], progress)]
        centers, costs = centers[close], costs[close]
    is_part = len(sample) < len(sample.table)
    if is_part and len(centers) > 1 and sample.precision is Precision.FLOAT32:
        # Score close rivals on all rows, since costs on a sample are off by some tenths of a
        # percent.
        costs = _costs_on_all(sample.table, centers, progress)
    return centers[costs.argmin()] + sample.origin


def best_by_hartigan(
    rows: LiftedPoints, finalists: Floats, cost: float, progress: Progress
) -> Floats:
    """Return the centres that end with the lowest cost after Hartigan's method on all rows.

    This is for tables with many columns, in which Lloyd's iterations stop too early.
    """
    table = SearchSample.whole(rows, np.ones(len(rows)), progress)
    table = table.at_least(table.precision_for(cost))
    starts = (finalists[:_FINALISTS] - rows.origin).astype(table.lifted.dtype)
    centers, costs = run_hartigan(table, starts, progress, limit=20)
    return centers[costs.argmin()] + rows.origin


def _costs_on_all(table: LiftedPoints, centers: Reals, progress: Progress) -> Floats:
    """Return the cost of each run's centres on the whole table."""
    runs, k, d = centers.shape
    lifted = lift_centers(centers.reshape(-1, d), np.float32)

    def measure(rows: slice) -> Floats:
        squares = panel_product(lifted, table.lifted_block(rows)).reshape(runs, k, -1)
        return squares.min(axis=1).sum(axis=1).astype(np.float64)

    return np.sum(map_blocks(measure, len(table), len(lifted) + d, progress), axis=0)
