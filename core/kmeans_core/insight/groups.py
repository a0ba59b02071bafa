"""A table's rows by cluster, ready for summing many columns."""

import numpy as np

from kmeans_core.arrays import Floats, Ints


class Groups:
    """A label of -1 counts nowhere. Answers have an entry for each cluster and a last for all."""

    def __init__(self, labels: Ints, k: int) -> None:
        self.k = k
        self.bins = labels + np.intp(1)  # of the type that `bincount` would otherwise copy them to
        self._sizes = np.bincount(self.bins, minlength=k + 1)

    def means(self, values: Floats) -> tuple[Floats, Ints]:
        """The means of the known values, and how many are known."""
        bins, counts, gaps = self.bins, self._sizes, np.isnan(values)
        if gaps.any():
            counts = counts - np.bincount(bins[gaps], minlength=self.k + 1)
            bins = np.where(gaps, 0, bins)
        sums = np.bincount(bins, values, minlength=self.k + 1)[1:]
        counts = np.append(counts[1:], counts[1:].sum())
        return divide(np.append(sums, sums.sum()), counts), counts

    def variance(self, values: Floats, mean: float) -> float:
        """Of the known values of all clustered rows, whose `mean` is given."""
        offsets = values[self.bins > 0] - mean if self._sizes[0] else values - mean
        if (gaps := np.isnan(offsets)).any():
            offsets = offsets[~gaps]
        return float(np.einsum("i,i", offsets, offsets)) / max(1, len(offsets))

    def members(self) -> list[Ints]:
        """The row numbers of each cluster."""
        order = np.argsort(self.bins.astype(np.int16), kind="stable")  # 16 bits get a radix sort
        return [*np.split(order, np.cumsum(self._sizes)[:-1])[1:]]


def divide(top: Floats | Ints, bottom: Floats | Ints | float) -> Floats:
    """NaN, without a warning, for 0 over 0."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(top / bottom, np.float64)
