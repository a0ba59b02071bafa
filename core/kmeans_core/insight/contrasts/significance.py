"""Tests whether the clusters differ in a column, and gives intervals for means and rates.

The tests are valid only for columns that were not clustered on. They allow for unequal row weights.
`survey` has those that also allow for strata and sampling units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.insight.contrasts.dispersion import Spread
from kmeans_core.insight.profiles.groups import Groups, divide
from kmeans_core.insight.profiles.profile import CategoryProfile

FEWEST_TESTED = 5  # the rows that a cluster needs for its variance to be usable in a test
LEAST_EXPECTED = 1.0  # the least expected count in a cell of a χ² test (Cochran 1954)
# A mean of n rows is close to normal once n > 25 * skewness² (Cochran 1977, section 2.15).
_ROWS_PER_SQUARED_SKEWNESS = 25
_Z = 1.959963984540054  # the 97.5th percentile of the standard normal distribution


@dataclass(frozen=True)
class Significance:
    """Holds the result of one test. p is NaN if the test could not be made."""

    p: float = np.nan
    symbol: str = ""  # the usual letter for the statistic: F, H or χ²
    statistic: float = np.nan
    freedom: tuple[float, ...] = ()  # the degrees of freedom, of which an F has two


def tested_clusters(spread: Spread) -> Mask:
    """Return which clusters have enough rows to take part in a test of a number."""
    return spread.effective_rows[:-1] >= FEWEST_TESTED - 1e-9


def too_skewed_for_welch(values: Floats, groups: Groups, spread: Spread) -> bool:
    """Return whether a tested cluster is too small for its mean to be close to normal.

    Welch's test then finds differences that are not there: on a lognormal column with a cluster
    of 25 rows, in 13% of draws where 5% is right.
    """
    tested = tested_clusters(spread)
    known = values[np.append(False, tested)[groups.bins] & ~np.isnan(values)]
    if not len(known) or not np.ptp(known):
        return False
    scores = (known - known.mean()) / known.std()
    skewness = (scores * scores) @ scores / len(scores)
    smallest = spread.effective_rows[:-1][tested].min()
    return bool(smallest < _ROWS_PER_SQUARED_SKEWNESS * skewness**2)


def mid_ranks(values: Floats, groups: Groups, tested: Mask) -> Floats:
    """Return each row's rank from 0 to 1 among the `tested` clusters, or NaN outside them.

    Ties share their middle rank. Under row weights the ranks are weighted (Lumley and Scott 2013).
    """
    rows = np.append(False, tested)[groups.bins] & ~np.isnan(values)
    places = np.unique(values[rows], return_inverse=True)[1]
    masses = np.bincount(places, None if groups.weights is None else groups.weights[rows])
    ranks = np.full(len(values), np.nan)
    ranks[rows] = divide(masses.cumsum() - masses / 2, masses.sum())[places]
    return ranks


def kruskal_wallis_test(mean_ranks: Floats, of_ranks: Spread, among: Mask) -> Significance:
    """Test whether these clusters have equal mean ranks (Kruskal and Wallis 1952).

    A cluster counts by its effective rows. For two of several clusters it is Dunn's (1964) test.
    """
    from scipy.special import chdtrc

    # Compute the variance of one row's rank.
    variance = of_ranks.errors[-1] ** 2 * of_ranks.effective_rows[-1]
    means, sizes = mean_ranks[:-1][among], of_ranks.effective_rows[:-1][among]
    if len(means) < 2 or not variance > 1e-24:
        return Significance()
    h = float(sizes @ (means - np.average(means, weights=sizes)) ** 2 / variance)
    return Significance(float(chdtrc(len(means) - 1, h)), "H", h, (len(means) - 1,))


def welch_test(means: Floats, spread: Spread, among: Mask) -> Significance:
    """Test whether these clusters have equal means, by Welch's (1951) analysis of variance.

    It allows unequal variances. For two clusters it is Welch's t-test.
    """
    from scipy.special import fdtrc

    means, errors, rows = (a[:-1][among] for a in (means, spread.errors, spread.effective_rows))
    k, whole = len(means), spread.deviations[-1]
    if k < 2 or not whole > 1e-12 * np.abs(means).max():
        return Significance()
    # A cluster whose values are all equal has no variance and would get infinite weight, so give it
    # the variance of all rows.
    errors = np.where(errors > 1e-9 * whole, errors, whole / np.sqrt(rows))
    precisions = errors**-2.0
    shares = precisions / precisions.sum()
    between = precisions @ (means - shares @ means) ** 2 / (k - 1)
    unsure = ((1 - shares) ** 2 / spread.freedom[:-1][among]).sum() / (k**2 - 1)
    f, below = float(between / (1 + 2 * (k - 2) * unsure)), float(1 / (3 * unsure))
    return Significance(float(fdtrc(k - 1, below, f)), "F", f, (k - 1, below))


def chi_squared_test(found: CategoryProfile, among: Mask) -> Significance:
    """Test whether these clusters have the same shares of the levels, by Pearson's χ².

    Under weights it has the second-order correction of Rao and Scott (1984). Small levels and
    clusters are pooled first, which may leave nothing to compare.
    """
    from scipy.special import chdtrc

    rows, columns = (np.equal.outer(p, range(p.max() + 1)) for p in pools(found, among))
    tables = np.array([found.counts, found.masses, found.squares], float)[:, :-1]
    counts, masses, squares = rows.T @ tables @ columns
    if min(counts.shape) < 2:
        return Significance()
    shares, freedom = masses / masses.sum(), (len(counts) - 1) * (counts.shape[1] - 1)
    scale = counts.sum()
    if not np.array_equal(counts, squares):
        # Apply the Rao-Scott correction for weights: estimate the statistic's mean and variance
        # from the covariance of the cells' residuals, and match a scaled χ² distribution to them.
        down, across = (_residual_products(shares.sum(axis=axis)) for axis in (1, 0))
        cells = _squares_if_unrelated(masses, squares) / masses.sum() ** 2
        mean = down.diagonal() @ cells @ across.diagonal()
        half_variance = (cells * (down**2 @ cells @ across**2)).sum()
        scale, freedom = mean / half_variance, float(mean**2 / half_variance)
    statistic = float(scale * phi_squared(shares))
    return Significance(float(chdtrc(freedom, statistic)), "χ²", statistic, (freedom,))


def cramers_v(found: CategoryProfile) -> float:
    """Return Cramér's V, from 0 to 1, between the clusters and the column's levels."""
    masses = found.masses[:-1]
    masses = masses[masses.any(axis=1)][:, masses.any(axis=0)]
    if min(masses.shape) < 2:
        return np.nan
    return float(np.sqrt(phi_squared(masses / masses.sum()) / (min(masses.shape) - 1)))


def holm(p_values: Sequence[float]) -> Floats:
    """Return the p-values corrected for multiple testing (Holm 1979). NaNs are not counted."""
    corrected = np.array(p_values, float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    steps = corrected[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return corrected


def mean_intervals(means: Floats, spread: Spread) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of Student's 95% interval for each mean.

    They are NaN where a mean rests on fewer than two effective rows.
    """
    from scipy.special import stdtrit

    reach = stdtrit(np.where(spread.freedom > 0.999, spread.freedom, np.nan), 0.975) * spread.errors
    return means - reach, means + reach


def rate_intervals(found: CategoryProfile, level: int) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of Wilson's (1927) 95% interval for a level's rates.

    Under weights, the effective sample size replaces the number of rows.
    """
    rate, mass = found.shares[:, level], found.masses.sum(axis=1)
    hits, every = found.squares[:, level], found.squares.sum(axis=1)
    variance = divide(hits * (1 - rate) ** 2 + (every - hits) * rate**2, mass**2.0)
    rows = np.where(variance > 0, divide(rate * (1 - rate), variance), divide(mass**2.0, every))
    rows = np.minimum(rows, found.known)  # the effective sample size may not exceed the real one
    middle = (rate * rows + _Z**2 / 2) / (rows + _Z**2)
    reach = _Z * np.sqrt(rate * (1 - rate) * rows + _Z**2 / 4) / (rows + _Z**2)
    return np.clip(middle - reach, 0, rate), np.clip(middle + reach, rate, 1)


def phi_squared(shares: Floats) -> float:
    """Return φ², Pearson's χ² divided by n, for a contingency table of shares that add up to 1."""
    expected = np.outer(shares.sum(axis=1), shares.sum(axis=0))
    return float(((shares - expected) ** 2 / expected).sum())


def _residual_products(margin: Floats) -> Floats:
    """Return the inner products of the levels' centred indicators, each divided by its share."""
    return np.diag(1 / margin) - 1


def _squares_if_unrelated(masses: Floats, squares: Floats) -> Floats:
    """Return each cell's expected sum of squared weights if clusters and levels were unrelated.

    The observed sums would weaken the test, since a cell that is high by chance has a high sum.
    """
    expected = np.outer(masses.sum(axis=1), masses.sum(axis=0)) / masses.sum()
    by_cluster = squares.sum(axis=1, keepdims=True) / masses.sum(axis=1, keepdims=True)
    by_level = squares.sum(axis=0) / masses.sum(axis=0)
    return expected * by_cluster * by_level / (squares.sum() / masses.sum())


def pools(found: CategoryProfile, among: Mask, most_cells: float = np.inf) -> tuple[Ints, Ints]:
    """Return the pool of each cluster and of each level, or -1 for one that is not tested.

    The smallest are pooled until every cell's expected count is large enough. Only the row and
    column totals decide what is pooled, which keeps the test unbiased.
    """
    masses = found.masses[:-1] * among[:, None]
    # Rescale the summed weights to effective sample sizes.
    masses = masses * masses.sum() / (found.squares[:-1][among].sum() or 1)
    totals = masses.sum(axis=1), masses.sum(axis=0)
    places = [np.where(each > 0, np.cumsum(each > 0) - 1, -1) for each in totals]
    margins = [each[each > 0] for each in totals]
    while min(map(len, margins)) > 1:
        is_filled = margins[0].min() * margins[1].min() >= LEAST_EXPECTED * margins[0].sum()
        if is_filled and len(margins[0]) * len(margins[1]) <= most_cells:
            break
        side = min((0, 1), key=lambda side: (len(margins[side]) == 2, margins[side].min()))
        smallest, next_up = np.argsort(margins[side], kind="stable")[:2]
        margins[side][next_up] += margins[side][smallest]
        margins[side] = np.delete(margins[side], smallest)
        places[side][places[side] == smallest] = next_up
        places[side] -= places[side] > smallest
    return places[0], places[1]
