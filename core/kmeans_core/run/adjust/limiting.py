"""Adjusts a k-means fit until the labels of its model meet a limit on cluster sizes.

Each cluster gets a price, which is added to a row's squared distance from its centre. A row joins
the cluster where that sum is least, so a higher price makes a cluster smaller.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.base.wording import percent
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.nearest import exact_squares
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.size_limits.limit import (
    TOLERANCE,
    Bounds,
    EqualTotal,
    SizeLimit,
    most_clusters,
)
from kmeans_core.methods.size_limits.priced_centers import PricedCenters
from kmeans_core.methods.size_limits.prices import Quotas, Transport
from kmeans_core.methods.size_limits.search import ConstrainedRun, constrained_kmeans
from kmeans_core.methods.size_limits.whole_rows import evened_prices
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.adjust.totals import (
    NO_LIMIT,
    amounts_of,
    gaps_notice,
    totalled_column,
    why_uneven,
)
from kmeans_core.run.anchors import Anchors
from kmeans_core.run.model import Model
from kmeans_core.tables.table import Column, Table

_PRICED_ROWS = 50_000  # cluster sizes are balanced on this many rows, and then checked on all
# The most attempts to meet the size limit, and how many aim for exact sizes before any fit within
# the tolerance is taken.
_ATTEMPTS, _ATTEMPTS_TO_AIM = 30, 4
_COOLINGS = 9  # the most times that the soft assignment's temperature is cut to a quarter
# The relative error in a cluster's size at which the temperature stops being lowered.
_COOL_ENOUGH = 5e-4
# The largest relative miss of equal totals that is accepted, since whole rows seldom add up
# exactly.
_MOST_UNEVEN = 0.25


def check_limit(recipe: Recipe) -> None:
    """Raise a `UserError` if the method or the number of clusters rules the size limit out."""
    if (limit := recipe.size_limit) is None:
        return
    if not recipe.algorithm.by_nearest_center:
        text = f"Size limits are for k-means, and the method is {recipe.algorithm.title}."
        raise UserError(f"{text} Use k-means, or allow any size.", NO_LIMIT)
    if isinstance(limit, float) and recipe.k and recipe.k > (most := most_clusters(limit)):
        raise UserError(
            f"{recipe.k} clusters cannot each have {100 * limit:g}% of the rows. "
            f"Ask for at most {most:.0f}, or lower the limit.",
            Fix(f"Use {most:.0f} clusters", "recipe", {"k": int(most)}),
            NO_LIMIT,
        )


def within_limit(suggestion: Suggestion, limit: SizeLimit | None) -> Suggestion:
    if limit is None or suggestion.k <= (most := most_clusters(limit)):
        return suggestion
    reason = f"{suggestion.k} clusters would do best, but the size limit allows only {most:.0f}."
    return replace(suggestion, k=int(most), reason=reason)


@one_blas_thread()
def enforce_size_limit(
    model: Model,
    fit: Fit,
    table: Table,
    prepared: Prepared,
    limit: SizeLimit,
    seed: int,
    progress: Progress,
) -> tuple[Model, Fit]:
    """Return a model and fit that meet the size limit, or raise a `UserError`.

    `model` and `fit` were found without a limit, and are returned as they are if they meet it.
    """
    if isinstance(limit, EqualTotal):
        column = totalled_column(table, limit.column)
        return _with_equal_totals(model, fit, prepared, column, seed, progress)
    n_rows, weighted = len(prepared.rows), prepared.weights is not None
    bounds = Bounds.of(limit, model.k, n_rows, weighted=weighted)
    if limit != "equal" and bounds.least < limit * (1 - TOLERANCE):
        text = f"{n_rows:,} rows are too few to give each of {model.k} clusters {100 * limit:g}%."
        raise UserError(f"{text} Ask for fewer clusters, or lower the limit.", NO_LIMIT)
    pricer = _Pricer(model, prepared, prepared.weights, bounds, progress)
    model, fit, sizes = _nearest_to_bounds(pricer, model, fit, seed, progress)
    if bounds.miss(sizes) > TOLERANCE:
        _refuse(bounds, sizes, pricer.weights)
    return model, fit


def _with_equal_totals(
    model: Model, fit: Fit, prepared: Prepared, column: Column, seed: int, progress: Progress
) -> tuple[Model, Fit]:
    """Return the model and fit with the most equal totals found, and a notice if they differ."""
    amounts, k = amounts_of(column, prepared), model.k
    bounds = Bounds.of("equal", k, len(amounts), weighted=True)
    pricer = _Pricer(model, prepared, amounts, bounds, progress)
    cause = why_uneven(column, prepared, pricer.shares, k)
    if pricer.shares.max() * k > 1 + _MOST_UNEVEN:
        raise UserError(f"{k} clusters cannot have equal totals. {cause} Ask for fewer.", NO_LIMIT)
    model, fit, sizes = _nearest_to_bounds(pricer, model, fit, seed, progress)
    low, high = (column.format.text(end * amounts.sum()) for end in (sizes.min(), sizes.max()))
    text = f"At best, the totals of {column.title} run from {low} to {high}. {cause}"
    if bounds.miss(sizes) > _MOST_UNEVEN:
        raise UserError(f"{text} Ask for fewer clusters.", NO_LIMIT)
    # Point the notice at the largest row. That also keeps it out of reports, which omit notices
    # about one person.
    largest = [int(prepared.rows[pricer.shares.argmax()])]
    uneven = [Notice("uneven-totals", text, (), largest)] * (bounds.miss(sizes) > TOLERANCE)
    return model, replace(fit, notices=(*fit.notices, *uneven, *gaps_notice(column, prepared)))


def _nearest_to_bounds(
    pricer: "_Pricer", model: Model, fit: Fit, seed: int, progress: Progress
) -> tuple[Model, Fit, Floats]:
    """Return the model and fit whose cluster sizes come nearest to the limits, and those sizes."""
    bounds = pricer.bounds
    best, best_sizes = model, pricer.sizes(fit.assignment.labels)
    if not bounds.miss(best_sizes):
        return model, fit, best_sizes
    run = constrained_kmeans(pricer.points, pricer.weights, model.centers, bounds, seed, progress)
    for attempt, (tried, sizes) in enumerate(pricer.attempts(run, seed), 1):
        if bounds.miss(sizes) < bounds.miss(best_sizes):
            best, best_sizes = tried, sizes
        is_near = bounds.equal and bounds.miss(best_sizes) <= TOLERANCE
        if bounds.met_closely(best_sizes) or (is_near and attempt >= _ATTEMPTS_TO_AIM):
            break
    assignment = best.labeller.assign(pricer.points, progress)
    return best, Fit(best.labeller, assignment, fit.notices), best_sizes


def _refuse(bounds: Bounds, sizes: Floats, weights: Floats) -> NoReturn:
    cause = "Too many rows are identical, and identical rows stay together"
    if not bounds.row and weights.max() > TOLERANCE * bounds.least:
        cause = "Single or identical rows weigh too much, and a row is never divided"
    raise UserError(
        f"The size limit cannot be met: at best the clusters have from {sizes.min():.1%} to "
        f"{sizes.max():.1%} of the rows, and each needs {percent(bounds.least)}. {cause}. "
        "Use more columns or another number of clusters, or ease the limit.",
        NO_LIMIT,
    )


class _Pricer:
    """Finds an offset (price) to each centre's distances that gives the wanted cluster sizes.

    A row with missing values adds the offsets to its distance over the known columns.
    """

    def __init__(
        self,
        model: Model,
        prepared: Prepared,
        amounts: Floats | None,
        bounds: Bounds,
        progress: Progress,
    ):
        """Keep the points. `amounts` has what each adds to its cluster's size, or None for 1."""
        self._model, self._prepared, self._progress = model, prepared, progress
        self.bounds, self.points = bounds, apply_metric(prepared.points, model.metric)
        self._is_total = amounts is not prepared.weights
        amounts = np.ones(len(self.points)) if amounts is None else amounts
        self.shares = amounts / amounts.sum()
        # The search takes a negative amount, such as a refund, as 0. `attempts` corrects for that.
        self.weights = amounts.clip(min=0) / amounts.clip(min=0).sum()

    def sizes(self, labels: Ints) -> Floats:
        return np.bincount(labels, self.shares, self._model.k).astype(float)

    def attempts(self, run: ConstrainedRun, seed: int) -> Iterator[tuple[Model, Floats]]:
        """Yield successive models that aim at the size limits, with their clusters' shares."""
        rng, bounds, progress = np.random.default_rng(seed), self.bounds, self._progress
        rows = sample_rows(len(self.points), _PRICED_ROWS, seed)
        weights = self.weights[rows] / self.weights[rows].sum()
        rule, anchors = run.rule, self._anchors(run.rule)
        due = bounds.quotas(rule.prices).shares
        raised, offset = np.zeros(len(due)), np.zeros(len(due))
        for attempt in range(_ATTEMPTS):
            costs = self._costs(rule.centers, anchors, rows)
            quotas = _feasible(due + raised - offset, bounds.equal)
            prices, own = self._anneal_prices(costs, weights, quotas, run)
            is_whole = len(rows) == len(self.points)
            if is_whole and self._is_total:
                offset = self.sizes((costs + prices[:, None]).argmin(axis=0)) - own
                prices = evened_prices(costs, self.shares, prices, progress)
            # Rows that would have to be divided between clusters sit on a border. Move the border
            # off them, by far more than a database's sums differ from ours in rounding.
            prices = prices + 1e-7 * run.temperature * rng.random(len(prices))
            model = replace(self._model, labeller=replace(rule, prices=prices), anchors=anchors)
            found = PricedCenters(rule.centers, prices).labels(self.points, progress)
            sizes = self.sizes(model.parts(self._prepared, found, progress))
            yield model, sizes
            offset = offset if is_whole else sizes - own
            if not bounds.equal:
                # Raise the quota of a cluster that fell short, since identical rows move together
                # and it may have to take more than it needs.
                short = np.maximum(due - sizes, 0) * (sizes < bounds.least)
                raised += short if attempt or not offset.any() else 0
            if attempt >= (_ATTEMPTS_TO_AIM if not bounds.equal else offset.any()):
                # Shift the centres at random, to put other rows on the borders whose weights may
                # fit the quotas.
                shift = rng.normal(0, np.sqrt(run.temperature * attempt / 40), rule.centers.shape)
                # For equal totals, start from the means of whole rows, so that a large row lies
                # inside a cluster and does not block a border.
                start = self._means(found, rule.centers) if self._is_total else run.rule.centers
                rule = replace(rule, centers=start + shift)
                anchors = self._anchors(rule) if self._model.metric is None else anchors

    def _means(self, labels: Ints, centers: Floats) -> Floats:
        """Return each cluster's weighted mean, or its present centre if it has no weight."""
        k = len(centers)
        sums = np.column_stack([np.bincount(labels, self.weights * x, k) for x in self.points.T])
        masses = np.bincount(labels, self.weights, k)[:, None]
        return np.divide(sums, masses, out=centers.astype(float), where=masses > 0)

    def _anneal_prices(
        self, costs: Floats, weights: Floats, quotas: Quotas, run: ConstrainedRun
    ) -> tuple[Floats, Floats]:
        """Return the offsets to distances that best meet the wanted cluster sizes, and those sizes.

        The transport problem is solved with soft labels, at lower and lower temperatures.
        """
        prices, tolerance = run.rule.prices, max(0.02 / len(weights), 1e-5 * self.bounds.least)
        transport = Transport(costs, weights, quotas, tolerance, self._progress)
        found: list[tuple[float, Floats, Floats]] = []
        for temperature in run.temperature * 0.25 ** np.arange(_COOLINGS):
            prices = transport.balanced(prices, temperature).prices
            labels = (costs + prices[:, None]).argmin(axis=0)
            sizes = np.bincount(labels, weights, len(prices)).astype(float)
            off = np.abs(sizes / quotas.shares - 1)[quotas.exact | (prices < 0)].max(initial=0)
            found.append((off, prices, sizes))
            if off < _COOL_ENOUGH:
                break
        return min(found, key=lambda each: each[0])[1:]

    def _anchors(self, rule: PricedCenters) -> Anchors | None:
        model, points = self._model, self._prepared.points
        if model.anchors is None or model.metric is None:
            return model.anchors and replace(model.anchors, points=rule.centers)
        own = rule.assign(self.points, self._progress)
        if not np.bincount(own.labels, minlength=model.k).all():
            return model.anchors
        anchors = Anchors.of_clusters(points, own.labels, self._progress)
        # Scale the distances of rows with missing values, about 1 for each column, to the units of
        # the clusters' cost offsets.
        unit = own.squared_distances.mean() / points.shape[1] or 1.0
        return replace(anchors, weights=anchors.weights * unit)

    def _costs(self, centers: Floats, anchors: Anchors | None, rows: Ints) -> Floats:
        costs, gaps = exact_squares(centers, self.points[rows].T), self._prepared.gaps
        if gaps and anchors:
            both, here, there = np.intersect1d(rows, gaps.rows, True, return_indices=True)
            points = self._prepared.points[both]
            costs[:, here] = anchors.costs(points, gaps.cells[there], range(len(centers)))
        return np.asarray(costs, float)


def _feasible(shares: Floats, exact: bool) -> Quotas:
    shares = np.maximum(shares, 1e-9)
    exact = exact or shares.sum() >= 1
    return Quotas(shares / shares.sum() if exact else shares, exact)
