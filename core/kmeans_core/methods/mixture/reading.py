"""Turns prepared points into a mixture's observations, and its solution back into a labeller."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, Gaps
from kmeans_core.methods.mixture.em import EM
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.mixture.gaussians import CovarianceForm
from kmeans_core.methods.mixture.items import Item, number_columns
from kmeans_core.methods.mixture.observations import Observations
from kmeans_core.methods.mixture.search import SEARCH_ROWS, TABLE_ROWS
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.covariance import column_scales
from kmeans_core.numerics.pca import main_axes

# The most number columns that a mixture fits directly, with and without correlations. A wider table
# is fitted in its main directions.
MOST_AXES, _MOST_UNCORRELATED = 30, 200
LEAST_VARIANCE = 1e-4  # a class's least variance in any direction, as a share of the table's
# Values are clipped at this many standard deviations, beyond which a class's least variance would
# be lost in rounding.
FURTHEST = 1e4
# Whole-number weights count people if the smallest is at most this. A survey's whole-number weights
# start far higher.
_LARGEST_LEAST_FREQUENCY = 10


@dataclass(frozen=True, eq=False)
class Reading:
    """Holds the observations, and how their numbers were made: `(points - origin) @ axes`."""

    data: Observations
    items: tuple[Item, ...]
    origin: Floats
    axes: Floats
    leaves_axes_out: bool
    # The log of the factor by which each number was scaled since it was transformed.
    log_factors: Floats
    has_frequencies: bool  # whether weights count people, and so add up to the sample size

    def log_jacobian(self, data: Observations) -> float:
        """Return the log Jacobian that turns a log-likelihood of scaled columns into unscaled."""
        return float(data.weights @ ~np.isnan(data.numbers) @ self.log_factors)

    def mixture(self, points: Floats, em: EM, sums: Floats, memberships: Floats) -> Mixture:
        """Return the fitted mixture that labels rows, built from EM's final state."""
        found, data = em.maximize(sums), em.data
        some = sample_rows(len(data), TABLE_ROWS)
        shares = memberships[:, some] * data.weights[some]
        centers = shares @ points[data.rows[some]] / shares.sum(axis=1, keepdims=True)
        if not self.leaves_axes_out:
            # Use the model's own means, which allow for missing values, except in columns where an
            # extreme value was clipped.
            is_whole = ~(np.abs(data.numbers) >= FURTHEST).any(axis=0)
            columns = number_columns(self.items, len(self.origin))
            means = found.gaussians.means[0] / self.axes[columns].diagonal() + self.origin[columns]
            centers[:, columns[is_whole]] = means[:, is_whole]
        shapes = found.gaussians.covariances()[0]
        # If the mixture ignores some directions, rows with missing values are better placed by the
        # nearest cluster mean, which uses all their known cells.
        return Mixture(
            centers,
            found.shares[0],
            self.axes,
            (shapes + shapes.mT) / 2,
            not self.leaves_axes_out,
            self.items,
            found.probabilities[0] if self.items else None,
        )


def read_points(
    points: Floats, weights: Floats | None, columns: Columns, gaps: Gaps | None,
    items: tuple[Item, ...], form: CovarianceForm, progress: Progress,
) -> Reading:  # fmt: skip
    """Return the points as observations: the items' levels, and the other columns standardised."""
    places = number_columns(items, points.shape[1])
    rows = sample_rows(len(points), TABLE_ROWS if len(places) <= MOST_AXES else SEARCH_ROWS)
    sample = points[rows[:, None], places]
    tame = winsorized(sample)
    origin, scales = np.zeros(points.shape[1]), column_scales(tame)
    origin[places] = tame.mean(axis=0)
    leaves_out = len(places) > (MOST_AXES if form.is_correlated else _MOST_UNCORRELATED)
    factors = np.ones(points.shape[1])
    factors[[column.start for column in columns]] = [column.factor for column in columns]
    if leaves_out:
        rotation = _main_directions((tame - origin[places]) / scales, progress)
        axes = np.zeros((points.shape[1], rotation.shape[1]))
        axes[places] = rotation / scales[:, None]
        floors, log_factors = np.full(axes.shape[1], LEAST_VARIANCE), np.zeros(axes.shape[1])
    else:
        axes = np.zeros((points.shape[1], len(places)))
        axes[places] = np.diag(1 / scales)
        # Set each column's least variance, at which a Gaussian's peak gives one step of a count a
        # probability of 1.
        floors = np.maximum(LEAST_VARIANCE, (_usual_steps(sample) / scales) ** 2 / (2 * math.pi))
        log_factors = np.log(factors[places] / scales)

    def read(rows: slice) -> tuple[Ints, Floats]:
        block, is_gap = points[rows], None
        if gaps and (own := gaps.of_subset(np.arange(rows.start, rows.stop))):
            is_gap = np.zeros(block.shape, bool)
            is_gap[own.rows] = own.cells
        codes = np.empty((len(block), len(items)), np.int16)
        for place, item in enumerate(items):
            codes[:, place] = item.codes(block, is_gap)
        numbers = ((block[:, places] - origin[places]) @ axes[places]).clip(-FURTHEST, FURTHEST)
        if is_gap is not None and not leaves_out:
            numbers[is_gap[:, places]] = np.nan
        return codes, numbers

    parts = map_blocks(read, len(points), points.shape[1], progress)
    codes, numbers = map(np.concatenate, zip(*parts, strict=True))
    levels, each = tuple(item.n_levels for item in items), np.arange(len(points))
    own = np.ones(len(points)) if weights is None else weights
    data = Observations(codes, numbers, own, each, levels, floors).merged(progress)
    has_frequencies = weights is None or _are_frequencies(weights, data)
    if not has_frequencies:
        data = replace(data, weights=data.weights * (np.count_nonzero(own) / data.size))
    return Reading(data, items, origin, axes, leaves_out, log_factors, has_frequencies)


def _are_frequencies(weights: Floats, data: Observations) -> bool:
    """Return whether the weights are frequencies of identical answers, not sampling weights.

    They do if they are whole, and either some are small or the rows list most patterns once each.
    """
    counts = weights[weights > 0]
    lists_patterns = len(counts) == len(data) >= data.possible_patterns / 2
    is_small = counts.min() <= _LARGEST_LEAST_FREQUENCY
    return bool((counts == np.floor(counts)).all() and (is_small or lists_patterns))


def _usual_steps(sample: Floats) -> Floats:
    """Return for each column the median distance from a row's value to the nearest other value."""
    steps = np.zeros(sample.shape[1])
    for place, column in enumerate(sample.T):
        values, counts = np.unique(column, return_counts=True)
        if len(values) > 1:
            between = np.pad(np.diff(values), 1, "edge")
            steps[place] = np.median(np.minimum(between[:-1], between[1:]).repeat(counts))
    return steps


def _main_directions(scores: Floats, progress: Progress) -> Floats:
    """Return the first `MOST_AXES` principal axes that vary."""
    axes = main_axes(scores, progress)
    along = scores @ axes
    variances, directions = np.linalg.eigh(along.T @ along / len(along))
    count = int(np.clip((variances > LEAST_VARIANCE).sum(), 1, MOST_AXES))
    return axes @ directions[:, -count:]


def winsorized(sample: Floats) -> Floats:
    """Return the rows with far outliers pulled in, so that they do not squeeze all the others."""
    low, high = np.quantile(sample, [0.05, 0.95], axis=0)
    reach = np.where(high > low, 5 * (high - low), np.inf)
    return np.clip(sample, low - reach, high + reach)
