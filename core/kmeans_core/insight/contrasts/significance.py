"""Tests whether the clusters differ in a column, and gives intervals for means and rates.

The tests are valid only for columns that were not clustered on. They allow for unequal row weights,
but not for a survey's strata or sampling units.
"""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.insight.contrasts.dispersion import Spread, spread
from kmeans_core.insight.profiles.groups import Groups, divide
from kmeans_core.insight.profiles.profile import CategoryProfile

FEWEST_TESTED = 5  # the rows that a cluster needs for its variance to be usable in a test
LEAST_EXPECTED = 1.0  # the least expected count in a cell of a χ² test (Cochran 1954)
# A mean of n rows is close to normal once n > 25 * skewness² (Cochran 1977, section 2.15).
_ROWS_PER_SQUARED_SKEWNESS = 25
_Z = 1.959963984540054  # the 97.5th percentile of the standard normal distribution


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


def kruskal_wallis_p(values: Floats, groups: Groups, tested: Mask) -> float:
    """Return the p-value of Kruskal and Wallis's (1952) rank test among the `tested` clusters.

    Under row weights the ranks are weighted (Lumley and Scott 2013), and a cluster counts by its
    effective rows. NaN unless two clusters are tested and the values vary.
    """
    from scipy.special import chdtrc

    rows = np.append(False, tested)[groups.bins] & ~np.isnan(values)
    distinct, places = np.unique(values[rows], return_inverse=True)
    if tested.sum() < 2 or len(distinct) < 2:
        return np.nan
    masses = np.bincount(places, None if groups.weights is None else groups.weights[rows])
    ranks = np.full(len(values), np.nan)
    ranks[rows] = ((masses.cumsum() - masses / 2) / masses.sum())[places]  # ties share a mid-rank
    means = groups.means(ranks)
    of_ranks = spread(ranks, means, groups, tested)
    # The variance of one row's rank.
    variance = of_ranks.errors[-1] ** 2 * of_ranks.effective_rows[-1]
    means, sizes = means[:-1][tested], of_ranks.effective_rows[:-1][tested]
    between = sizes @ (means - np.average(means, weights=sizes)) ** 2
    return float(chdtrc(len(means) - 1, between / variance)) if variance > 0 else np.nan


def welch_p(means: Floats, spread: Spread) -> float:
    """Return the p-value of Welch's (1951) analysis of variance, which allows unequal variances.

    It is NaN unless two clusters can be tested.
    """
    from scipy.special import fdtrc

    tested = tested_clusters(spread)
    means, errors, rows = (a[:-1][tested] for a in (means, spread.errors, spread.effective_rows))
    k, whole = len(means), spread.deviations[-1]
    if k < 2 or not whole > 1e-12 * np.abs(means).max():
        return np.nan
    # A cluster whose values are all equal has no variance and would get infinite weight, so give it
    # the variance of all rows.
    errors = np.where(errors > 1e-9 * whole, errors, whole / np.sqrt(rows))
    precisions = errors**-2.0
    shares = precisions / precisions.sum()
    between = precisions @ (means - shares @ means) ** 2 / (k - 1)
    unsure = ((1 - shares) ** 2 / spread.freedom[:-1][tested]).sum() / (k**2 - 1)
    return float(fdtrc(k - 1, 1 / (3 * unsure), between / (1 + 2 * (k - 2) * unsure)))


def chi_squared_p(found: CategoryProfile) -> float:
    """Return the p-value of Pearson's χ² test of clusters against levels.

    Under weights it has the second-order correction of Rao and Scott (1984). Small levels and
    clusters are pooled first, and the result is NaN if that leaves nothing to compare.
    """
    from scipy.special import chdtrc

    counts, masses, squares = _pooled(np.array([found.counts, found.masses, found.squares])[:, :-1])
    if min(counts.shape) < 2:
        return np.nan
    shares, freedom = masses / masses.sum(), (len(counts) - 1) * (counts.shape[1] - 1)
    if np.array_equal(counts, squares):
        return float(chdtrc(freedom, counts.sum() * _phi_squared(shares)))
    # Rao-Scott correction: estimate the mean and variance of the weighted statistic from the
    # covariance of the cells' residuals, and match a scaled χ² distribution to them.
    down, across = (_residual_products(shares.sum(axis=axis)) for axis in (1, 0))
    cells = _squares_if_unrelated(masses, squares) / masses.sum() ** 2
    mean = down.diagonal() @ cells @ across.diagonal()
    half_variance = (cells * (down**2 @ cells @ across**2)).sum()
    return float(chdtrc(mean**2 / half_variance, _phi_squared(shares) * mean / half_variance))


def cramers_v(found: CategoryProfile) -> float:
    """Return Cramér's V, from 0 to 1, between the clusters and the column's levels."""
    masses = found.masses[:-1]
    masses = masses[masses.any(axis=1)][:, masses.any(axis=0)]
    if min(masses.shape) < 2:
        return np.nan
    return float(np.sqrt(_phi_squared(masses / masses.sum()) / (min(masses.shape) - 1)))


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
    rows = np.minimum(rows, found.known)  # the effective size may not exceed the real one
    middle = (rate * rows + _Z**2 / 2) / (rows + _Z**2)
    reach = _Z * np.sqrt(rate * (1 - rate) * rows + _Z**2 / 4) / (rows + _Z**2)
    return np.clip(middle - reach, 0, rate), np.clip(middle + reach, rate, 1)


def _phi_squared(shares: Floats) -> float:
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


def _pooled(tables: Floats) -> Floats:
    """Merge the smallest levels or clusters until every cell's expected count is large enough.

    `tables` stacks counts, summed weights and summed squared weights. Only the row and column
    totals decide what is merged, which keeps the test unbiased.
    """
    tables = tables[:, tables[1].any(axis=1)][:, :, tables[1].any(axis=0)].astype(float)
    scale = tables[1].sum() / (tables[2].sum() or 1)  # converts summed weights to effective rows
    while min(tables.shape[1:]) > 1:
        margins = scale * tables[1].sum(axis=1), scale * tables[1].sum(axis=0)
        if margins[0].min() * margins[1].min() >= LEAST_EXPECTED * margins[0].sum():
            break
        side = min((0, 1), key=lambda side: (len(margins[side]) == 2, margins[side].min()))
        smallest, next_up = np.argsort(margins[side], kind="stable")[:2]
        lines = np.moveaxis(tables, side + 1, 0)
        lines[next_up] += lines[smallest]
        tables = np.delete(tables, smallest, side + 1)
    return tables
