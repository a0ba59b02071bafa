"""Searches for the best centres and prices under a size limit.

This is constrained k-means (Bradley, Bennett and Demiriz 2000), with prices in place of its linear
program. Several starts compete on a small sample, and the best is refined on a larger one.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus
from kmeans_core.methods.size_limits.limit import Bounds
from kmeans_core.methods.size_limits.priced_centers import PricedCenters
from kmeans_core.methods.size_limits.prices import Transport
from kmeans_core.numerics.blocks import approximate_median, lift_centers, lift_rows

# The fewest and the most fresh starts, and the number of centres that they have in all. The more
# clusters there are, the less the starts differ in cost.
_STARTS, _CENTERS_TRIED = (2, 10), 200
# A sample has at least this many rows for each cluster.
_ROWS_A_CLUSTER = 40
_SETTLED = 1e-4  # iterations end when one lowers the cost by less than this share


class _Round(NamedTuple):
    rows: int  # the size of the sample
    iterations: int  # the most for each run
    # The temperature of the soft assignment, as a share of one column's variance inside the
    # clusters. Warmer prices are found in fewer steps, but at about 2 the centres would merge.
    warmth: float


# With these, tests/benchmarks/segments.py finds costs within 1% of k-means-constrained's.
_ROUNDS = _Round(1_000, 8, 0.2), _Round(2_500, 20, 0.2), _Round(30_000, 30, 0.05)
_KEPT = 0.25  # the share of the runs that go on to the next round


@dataclass(frozen=True, eq=False)
class ConstrainedRun:
    """Holds the centres, cost offsets (prices) and cost that one start has reached."""

    rule: PricedCenters
    cost: float = np.inf  # the mean cost of a row
    temperature: float = 0.0


def constrained_kmeans(
    points: Floats, weights: Floats, start: Floats, bounds: Bounds, seed: int, progress: Progress
) -> ConstrainedRun:
    """Return the best k-means run found within the size bounds, given unconstrained centres."""
    k, runs = len(start), list[ConstrainedRun]()
    for done, stage in enumerate(_ROUNDS):
        progress.report("Fitting the sizes", done / len(_ROUNDS))
        rows = sample_rows(len(points), max(stage.rows, _ROWS_A_CLUSTER * k), seed)
        sample, shares = points[rows], weights[rows] / weights[rows].sum()
        if not runs:
            starts = [start, *_fresh_starts(sample, shares, k, seed, progress)]
            runs = [ConstrainedRun(PricedCenters(centers, np.zeros(k))) for centers in starts]
        runs = [_lloyd(sample, shares, run, bounds, stage, progress) for run in runs]
        runs = sorted(runs, key=lambda run: run.cost)[: math.ceil(_KEPT * len(runs))]
    return runs[0]


def _fresh_starts(points: Floats, weights: Floats, k: int, seed: int, progress: Progress) -> Floats:
    """Return k-means++ starts of shape (runs, k, d), or none if at most k rows are distinct."""
    rows = LiftedPoints(points, progress)
    if len(rows.distinct(k, progress)) <= k:
        return np.empty((0, k, points.shape[1]))
    sample = SearchSample.whole(rows, weights * len(weights), progress)
    count = int(np.clip(_CENTERS_TRIED // k, *_STARTS))
    sample, starts = kmeans_plus_plus(sample, count, k, np.random.default_rng(seed), progress)
    return starts + sample.origin


def _lloyd(
    points: Floats,
    weights: Floats,
    run: ConstrainedRun,
    bounds: Bounds,
    stage: _Round,
    progress: Progress,
) -> ConstrainedRun:
    """Improve a run by turns: find cost offsets that meet the limits, then move the centres."""
    origin = approximate_median(points)
    lifted = lift_rows(points.T, origin, np.float64)
    centers, prices, cost = run.rule.centers - origin, run.rule.prices, np.inf
    for _ in range(stage.iterations):
        costs = lift_centers(centers, np.float64) @ lifted
        temperature = _temperature(costs, stage.warmth / points.shape[1])
        quotas, tolerance = bounds.quotas(prices), bounds.least / 100
        spread = Transport(costs, weights, quotas, tolerance, progress).balanced(
            prices, temperature
        )
        sums, prices = spread.members @ lifted[:-1].T, spread.prices
        centers = sums[:, :-1] / sums[:, -1:]
        # The second term corrects the cost for the small amount by which the sizes miss their
        # quotas.
        earlier = cost
        cost = float(np.vdot(spread.members, costs) + prices @ (sums[:, -1] - quotas.shares))
        if abs(earlier - cost) <= _SETTLED * abs(cost):
            break
    return ConstrainedRun(PricedCenters(centers + origin, prices), cost, temperature)


def _temperature(costs: Floats, share: float) -> float:
    """Return the softmax temperature, as a share of the median row's squared distance.

    The median keeps outliers from raising it. Where most rows lie exactly on a centre it is 0, and
    a tenth of the mean squared distance is used instead.
    """
    some = costs[:, :: max(1, costs.shape[1] // 200)]
    typical = np.sort(some.min(axis=0))[some.shape[1] // 2]
    if typical < 1e-9 * some.mean(axis=0).min():
        typical = some.mean(axis=0).min() / 10
    return share * float(typical) or 1.0
