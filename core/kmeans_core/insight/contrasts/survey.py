"""Gives standard errors, intervals and tests that allow for a survey's strata and sampling units.

Variances are by Taylor linearisation, with the units taken as drawn with replacement (Lumley 2004).
A cluster is a subpopulation: a unit that has none of its rows still counts, with a total of zero.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.insight.contrasts.dispersion import Spread
from kmeans_core.insight.contrasts.significance import Significance, phi_squared, pools
from kmeans_core.insight.profiles.groups import Groups, divide
from kmeans_core.insight.profiles.profile import CategoryProfile
from kmeans_core.prepare.columns import is_mark

if TYPE_CHECKING:
    from scipy.sparse import csc_array

# The most cells in a Rao-Scott test, whose time grows with their cube. Small levels are pooled.
_MOST_CELLS = 400


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """Says in which sampling unit and stratum each row of a table was drawn."""

    # Each row's sampling unit, or -1 if it lacks a stratum or unit, in which case it must have no
    # cluster.
    unit_of_row: Ints
    stratum_of_unit: Ints
    # The number of units in each stratum of the whole sample, also those that a filter removed.
    units_in_stratum: Ints

    def totals(self, cells: Ints, n_cells: int, scores: Floats | None) -> "csc_array":
        """Return the sum of `scores` by sampling unit and category. Category -1 is left out."""
        from scipy.sparse import csc_array

        rows = np.flatnonzero(cells >= 0)
        terms = np.ones(len(rows)) if scores is None else scores[rows]
        shape = len(self.stratum_of_unit), n_cells
        return csc_array((terms, (self.unit_of_row[rows], cells[rows])), shape)

    def covariance(self, totals: "csc_array") -> Floats:
        """Return the covariance matrix of the sums of the columns of `totals`.

        A stratum with one unit has no variance of its own, so that unit is measured from the mean
        of all rows, which errs on the wide side. R's survey package calls this "adjust".
        """
        from scipy.sparse import csr_array, diags_array

        n, strata = self.units_in_stratum, self.stratum_of_unit
        others = np.maximum(n - 1, 1)
        member = csr_array((np.ones(len(strata)), (strata, np.arange(len(strata)))))
        by_stratum = member @ totals
        about_zero = totals.T @ diags_array((n / others)[strata]) @ totals
        of_means = by_stratum.T @ diags_array(((n > 1) / others)[: member.shape[0]]) @ by_stratum
        return np.asarray((about_zero - of_means).toarray())

    def freedom(self, totals: "csc_array") -> int:
        """Return the degrees of freedom: the units with rows in `totals`, less their strata."""
        units = np.unique(totals.indices)
        return len(units) - len(np.unique(self.stratum_of_unit[units]))


@dataclass(frozen=True, eq=False)
class SurveyMeans:
    """Holds each cluster's mean of a column, with what each sampling unit adds to its error."""

    design: SurveyDesign
    means: Floats  # each cluster's mean, and last that of all rows
    influences: "csc_array"  # each sampling unit's part in each mean's error; shape (units, k + 1)
    covariance: Floats

    @classmethod
    def of(cls, values: Floats, groups: Groups, shown: Mask, design: SurveyDesign) -> Self:
        """Estimate the means of the known values in the clusters that are `shown`."""
        from scipy.sparse import hstack

        weights = np.ones(len(values)) if groups.weights is None else groups.weights
        counted = np.append(False, shown)[groups.bins] & ~np.isnan(values) & (weights > 0)
        values = np.where(counted, values, np.nan)
        sums, _, masses = groups.sums(values)
        means, labels = divide(sums, masses), np.where(counted, groups.bins - 1, -1)
        own = divide(weights * (values - means[labels]), masses[labels])
        whole = divide(weights * (values - means[-1]), masses[-1])
        both = design.totals(labels, groups.k, own), design.totals(counted - 1, 1, whole)
        influences = hstack(both, format="csc")
        return cls(design, means, influences, design.covariance(influences))

    def in_place_of(self, spread: Spread) -> Spread:
        """Return a column's spread with design-based standard errors and degrees of freedom."""
        return replace(spread, errors=self.errors, freedom=self.freedom)

    @property
    def errors(self) -> Floats:
        return np.where(np.isnan(self.means), np.nan, self.covariance.diagonal().clip(0) ** 0.5)

    @property
    def freedom(self) -> Floats:
        places = range(len(self.means))
        return np.array([self.design.freedom(self.influences[:, [i]]) for i in places], float)

    def wald_test(self, among: Mask) -> Significance:
        """Test whether the means of these clusters are equal, by the adjusted Wald F.

        The adjustment allows for the few degrees of freedom of a design (Korn and Graubard 1990).
        """
        from scipy.special import fdtrc

        places = np.flatnonzero(among)
        across, freedom = len(places) - 1, self.design.freedom(self.influences[:, places])
        if not 0 < across <= freedom:
            return Significance()
        contrasts = np.diff(np.eye(len(places)), axis=0)
        differences = contrasts @ self.means[places]
        covariance = contrasts @ self.covariance[np.ix_(places, places)] @ contrasts.T
        rounding = (1e-12 * np.abs(self.means[places]).max()) ** 2
        variances = np.linalg.eigvalsh(covariance)
        if variances[0] <= max(rounding, 1e-12 * variances[-1]):
            return Significance()
        below = freedom - across + 1
        f = differences @ np.linalg.solve(covariance, differences) * below / (freedom * across)
        return Significance(float(fdtrc(across, below, f)), "F", float(f), (across, below))


def level_of_rows(found: CategoryProfile) -> Ints:
    """Return each row's index among the profile's levels, or -1 if it has no value.

    A profile for a report pools its rare values under a level that the column does not have.
    """
    if (numbers := found.column.numbers) is not None:
        # A yes/no column has ones and zeros, or ones and blanks. A blank means no only in the
        # second case.
        return np.where(numbers == 1, 0, np.where(np.isnan(numbers) & (numbers == 0).any(), -1, 1))
    codes, names = found.column.categories()
    if is_mark(found.column):
        return np.where(codes < 0, 1, 0)
    places = {level: place for place, level in enumerate(found.levels)}
    pool = next((place for level, place in places.items() if level not in names), -1)
    return np.array([*(places.get(name, pool) for name in names), -1])[codes]


def korn_graubard_intervals(rates: SurveyMeans, found: CategoryProfile) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of Korn and Graubard's (1998) 95% intervals for rates.

    These are Clopper-Pearson intervals at the effective sample size, which is at most the real one.
    """
    from scipy.special import betaincinv, stdtrit

    rate, variance, freedom = rates.means, rates.errors**2, rates.freedom
    kish = divide(found.masses.sum(axis=1) ** 2.0, found.squares.sum(axis=1))
    rows = np.where(rate * (1 - rate) > 1e-12, divide(rate * (1 - rate), variance), kish)
    t_of_rows, t_of_design = (
        stdtrit(np.where(each > 0, each, np.nan), 0.975) for each in (found.known - 1, freedom)
    )
    rows = np.minimum(rows * (t_of_rows / t_of_design) ** 2, found.known)
    hits, misses = rate * rows, (1 - rate) * rows
    lows = np.where(hits <= 0, 0, betaincinv(hits, misses + 1, 0.025))
    return lows, np.where(misses <= 0, 1, betaincinv(hits + 1, misses, 0.975))


@dataclass(frozen=True, eq=False)
class SurveyCounts:
    """Holds each sampling unit's summed weights, by cluster and level of a category."""

    design: SurveyDesign
    found: CategoryProfile
    # The summed weights in shape (units, k * levels), with each cluster's levels side by side.
    totals: "csc_array"

    @classmethod
    def of(cls, found: CategoryProfile, groups: Groups, design: SurveyDesign) -> Self:
        codes, n_levels = level_of_rows(found), len(found.levels)
        counted = np.append(False, found.known[:-1] > 0)[groups.bins] & (codes >= 0)
        counted &= groups.weights is None or groups.weights > 0
        cells = np.where(counted, (groups.bins - np.intp(1)) * n_levels + codes, -1)
        return cls(design, found, design.totals(cells, groups.k * n_levels, groups.weights))

    def rao_scott_test(self, among: Mask) -> Significance:
        """Test whether these clusters have the same shares, by Rao and Scott's (1984) F.

        It is Pearson's χ² divided by the sum of the design effects, as in R's `svychisq`.
        """
        from scipy.special import fdtrc

        totals, (down, across) = self._pooled(among)
        freedom = self.design.freedom(totals)
        if min(down, across) < 2 or freedom < 1:
            return Significance()
        masses = totals.sum(axis=0)
        shares = masses / masses.sum()
        # A share is a ratio of totals, so the delta method gives its covariance from theirs.
        gradient = (np.eye(len(shares)) - shares) / masses.sum()
        covariance = gradient.T @ self.design.covariance(totals) @ gradient
        interactions = np.kron(*(np.diff(np.eye(size)) for size in (down, across)))
        scaled = interactions * np.where(shares > 0, divide(np.ones(1), shares), 0)[:, None]
        # The eigenvalues of this matrix are the design effects, each divided by the number of rows.
        effects = np.linalg.lstsq(interactions.T @ scaled, scaled.T @ covariance @ scaled)[0]
        if not (total := np.trace(effects)) > 1e-14:
            return Significance()
        above = float(total**2 / (effects * effects.T).sum())
        f = phi_squared(shares.reshape(down, across)) / float(total)
        p = float(fdtrc(above, above * freedom, f))
        return Significance(p, "F", f, (above, above * freedom))

    def _pooled(self, among: Mask) -> tuple["csc_array", tuple[int, int]]:
        """Return the totals of these clusters after small ones and small levels are pooled."""
        from scipy.sparse import csc_array

        of_cluster, of_level = pools(self.found, among, _MOST_CELLS)
        down, across = int(of_cluster.max()) + 1, int(of_level.max()) + 1
        kept = np.flatnonzero(np.logical_and.outer(of_cluster >= 0, of_level >= 0))
        places = np.arange(len(kept)), np.add.outer(of_cluster * across, of_level).ravel()[kept]
        adding = csc_array((np.ones(len(kept)), places), (len(kept), down * across))
        return csc_array(self.totals[:, kept] @ adding), (down, across)
