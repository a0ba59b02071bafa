"""A table's rows by cluster, ready for summing many columns."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import blocks
from kmeans_core.prepare.transforms import Function


class Groups:
    """A label of -1 counts nowhere. Answers have an entry for each cluster and a last for all."""

    def __init__(self, labels: Ints, k: int) -> None:
        self.k = k
        self.bins = labels + np.intp(1)  # of the type that `bincount` would otherwise copy them to
        self._sizes = np.bincount(self.bins, minlength=k + 1)

    def means(self, values: Floats, seen_as: Function = np.asarray) -> tuple[Floats, Ints]:
        """The means of the known values, and how many are known."""
        sums, counts = np.zeros(self.k + 1), self._sizes.copy()
        for rows in blocks(len(values), 2):
            bins, some = self.bins[rows], seen_as(values[rows])
            if (gaps := np.isnan(some)).any():
                counts -= np.bincount(bins[gaps], minlength=self.k + 1)
                bins = np.where(gaps, 0, bins)
            sums += np.bincount(bins, some, minlength=self.k + 1)
        sums, counts = (np.append(each[1:], each[1:].sum()) for each in (sums, counts))
        return divide(sums, counts), counts

    def variance(self, values: Floats, mean: float, seen_as: Function = np.asarray) -> float:
        """Of the known values of all clustered rows, whose `mean` is given."""
        total, count = 0.0, 0
        for rows in blocks(len(values), 2):
            offsets = seen_as(values[rows]) - mean
            if (out := np.isnan(offsets) | (self.bins[rows] == 0)).any():
                offsets = offsets[~out]
            total, count = total + float(np.einsum("i,i", offsets, offsets)), count + len(offsets)
        return total / max(1, count)

    def tally(self, codes: Ints, n_levels: int) -> Ints:
        """Shape (k, 1 + n_levels): each cluster's count of the code -1, and of each level."""
        width = n_levels + 1
        cells = self.bins * width + codes + 1
        return np.bincount(cells, minlength=(self.k + 1) * width).reshape(-1, width)[1:]

    def members(self) -> list[Ints]:
        """The row numbers of each cluster."""
        order = np.argsort(self.bins.astype(np.int16), kind="stable")  # 16 bits get a radix sort
        return [*np.split(order, np.cumsum(self._sizes)[:-1])[1:]]


def divide(top: Floats | Ints, bottom: Floats | Ints | float) -> Floats:
    """NaN, without a warning, for 0 over 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(top / bottom, np.float64)
