"""Computes sums, means and counts by cluster, for any column of a table."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import blocks
from kmeans_core.numerics.contingency import counts_of, cross_table
from kmeans_core.prepare.transforms import ArrayFunction


class Groups:
    """Aggregates columns by cluster, ignoring rows whose label is -1.

    Results have an entry for each cluster and a last for all rows. A *mass* is the sum of the rows'
    weights, which without weights is their number.
    """

    def __init__(self, labels: Ints, k: int, weights: Floats | None = None) -> None:
        self.k, self.weights = k, weights
        self.bins = np.add(labels, 1, dtype=np.int16)
        clusters = counts_of(self.bins, k + 1)[1:]
        self.sizes = np.append(clusters, clusters.sum())
        self.masses = self.sizes if weights is None else self._totals(self.bins, weights)

    @property
    def shares(self) -> Floats:
        return divide(self.masses, self.masses[-1])

    def for_column(self, values: Floats) -> "Groups":
        """Return this aggregator, but unweighted if the column is the column of weights itself.

        Revenue weighted by revenue would be neither its mean nor its total.
        """
        if self.weights is None:
            return self
        for rows in blocks(len(values), 2):
            if ((values[rows] != self.weights[rows]) & (self.bins[rows] > 0)).any():
                return self
        return Groups(self.bins - 1, self.k)

    def sums(
        self, values: Floats, seen_as: ArrayFunction = np.asarray
    ) -> tuple[Floats, Ints, Floats]:
        """Return each cluster's weighted sum, count and total weight of the known values."""
        sums, known = np.zeros(self.k + 1), self.sizes.copy()
        masses = known if self.weights is None else np.zeros(self.k + 1)
        for rows in blocks(len(values), 2):
            bins, some = self.bins[rows], seen_as(values[rows])
            if (gaps := np.isnan(some)).any():
                known -= self._totals(bins[gaps])
                bins = np.where(gaps, 0, bins)
            if self.weights is not None:
                some = some * self.weights[rows]
                masses += self._totals(bins, self.weights[rows])
            sums += self._totals(bins, some)
        return sums, known, masses

    def means(self, values: Floats, seen_as: ArrayFunction = np.asarray) -> Floats:
        """Return each cluster's weighted mean of the known values, transformed by `seen_as`."""
        sums, _, masses = self.for_column(values).sums(values, seen_as)
        return divide(sums, masses)

    def variance(self, values: Floats, mean: float, seen_as: ArrayFunction = np.asarray) -> float:
        """Return the weighted variance about `mean` of the known values of all clustered rows."""
        total = mass = 0.0
        for rows in blocks(len(values), 2):
            offsets = seen_as(values[rows]) - mean
            weights = None if self.weights is None else self.weights[rows]
            if (out := np.isnan(offsets) | (self.bins[rows] == 0)).any():
                offsets, weights = offsets[~out], None if weights is None else weights[~out]
            total += np.einsum("i,i", offsets, offsets if weights is None else offsets * weights)
            mass += len(offsets) if weights is None else weights.sum()
        return float(total / mass) if mass else 0.0

    def tally(self, codes: Ints, n_levels: int) -> Floats:
        """Return counts, summed weights and summed squared weights by cluster and level.

        The shape is (3, k + 1, 1 + n_levels). The first column is for gaps, which have the code -1.
        """
        counts = self._table(codes, n_levels, None)
        if self.weights is None:
            return np.array([counts, counts, counts], float)
        weighted = (self._table(codes, n_levels, w) for w in (self.weights, self.weights**2))
        return np.array([counts, *weighted])

    def members(self) -> list[Ints]:
        """Return the row numbers of each cluster."""
        # This sort is fast, since NumPy radix-sorts 16-bit integers.
        order = np.argsort(self.bins, kind="stable")
        ends = len(order) - self.sizes[-1] + np.cumsum([0, *self.sizes[:-2]])
        return [*np.split(order, ends)[1:]]

    def _table(self, codes: Ints, n_levels: int, weights: Floats | None) -> np.ndarray:
        clusters = cross_table(self.bins, self.k + 1, codes + np.intp(1), n_levels + 1, weights)[1:]
        return np.vstack([clusters, clusters.sum(axis=0)])

    def _totals(self, bins: Ints, values: Floats | None = None) -> np.ndarray:
        clusters = np.bincount(bins, values, self.k + 1)[1:]
        return np.append(clusters, clusters.sum())


def divide(top: Floats | Ints, bottom: Floats | Ints | float) -> Floats:
    """Return `top / bottom` without NumPy's warning on zeros. 0 / 0 gives NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(top / bottom, np.float64)
