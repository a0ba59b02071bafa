"""What a size limit asks for, and whether given sizes meet it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.methods.size_limits.prices import Quotas

SizeLimit = float | Literal["equal"]  # a number is the least share of the rows in each cluster

TOLERANCE = 0.01  # of a cluster's size
_AIM = 0.001  # the search goes on until the sizes are this close, if they can be
_ROUNDING = 1e-9


def most_clusters(limit: SizeLimit) -> float:
    return np.inf if limit == "equal" else (1 + _ROUNDING) // limit


@dataclass(frozen=True)
class Bounds:
    """A limit, for one table and number of clusters. All sizes are shares of the table."""

    least: float
    most: float
    equal: bool
    row: float  # the share of one row, or 0 where rows have weights

    @classmethod
    def of(cls, limit: SizeLimit, k: int, n_rows: int, *, weighted: bool) -> "Bounds":
        share = 1 / k if limit == "equal" else limit
        equal = share * k > 1 - _ROUNDING
        if weighted:
            return cls(share, share if equal else 1, equal, 0)
        # Rows are whole, so 100 of them fall equally into 33, 33 and 34.
        least = min(np.ceil(share * n_rows - _ROUNDING), n_rows // k)
        most = np.ceil(n_rows / k) if equal else n_rows
        return cls(least / n_rows, most / n_rows, equal, 1 / n_rows)

    def quotas(self, prices: Floats) -> Quotas:
        """Rows that do not divide evenly go to the dearest clusters, which draw rows the most."""
        shares = np.full(len(prices), self.least)
        spare = 1 - shares.sum()
        if self.equal and self.row:
            shares[np.argsort(-prices)[: round(spare / self.row)]] += self.row
        elif not self.equal:  # a little over the limit, so that rounding falls on its right side
            over = min(_AIM * self.least, spare / len(shares) / 2)
            shares += over // self.row * self.row if self.row else over
        return Quotas(shares, self.equal)

    def miss(self, sizes: Floats) -> float:
        """How far the worst cluster is outside the bounds, as a share of its due size."""
        outside = max(1 - sizes.min() / self.least, sizes.max() / self.most - 1)
        return float(outside) if outside > _ROUNDING else 0.0

    def met_closely(self, sizes: Floats) -> bool:
        return self.miss(sizes) <= _AIM * self.equal
