"""Turns a size limit into bounds on each cluster's share, and checks sizes against them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.methods.size_limits.prices import Quotas


@dataclass(frozen=True)
class EqualTotal:
    """Asks for clusters in each of which this column adds up to the same total."""

    column: str


# A limit on cluster sizes: the least share of the rows in each, "equal" for equal sizes, or equal
# totals of a column.
SizeLimit = float | Literal["equal"] | EqualTotal

# A cluster may miss its least or greatest allowed size by this share of that size.
TOLERANCE = 0.01
_AIM = 0.001  # the search goes on until the clusters' sizes are this close to their bounds
_ROUNDING = 1e-9


def most_clusters(limit: SizeLimit) -> float:
    """Return the largest k with which the limit can be met."""
    return np.inf if isinstance(limit, str | EqualTotal) else (1 + _ROUNDING) // limit


@dataclass(frozen=True)
class Bounds:
    """The least and the most of the table that a cluster may hold, as shares of 1."""

    least: float
    most: float
    equal: bool
    row: float  # the share of one row, or 0 where rows have weights

    @classmethod
    def of(cls, limit: SizeLimit, k: int, n_rows: int, *, weighted: bool) -> "Bounds":
        """Return the bounds that `limit` sets for k clusters.

        Without weights, they are whole rows.
        """
        share = 1 / k if isinstance(limit, str | EqualTotal) else limit
        equal = share * k > 1 - _ROUNDING
        if weighted:
            return cls(share, share if equal else 1, equal, 0)
        # Allow sizes to differ by one row, since 100 rows divide into 33, 33 and 34 at best.
        least = min(np.ceil(share * n_rows - _ROUNDING), n_rows // k)
        most = np.ceil(n_rows / k) if equal else n_rows
        return cls(least / n_rows, most / n_rows, equal, 1 / n_rows)

    def quotas(self, prices: Floats) -> Quotas:
        """Return the share of the rows that the search should give each cluster.

        Under equal sizes, leftover rows go to the clusters with the highest prices, since those
        attract the most rows.
        """
        shares = np.full(len(prices), self.least)
        spare = 1 - shares.sum()
        if self.equal and self.row:
            shares[np.argsort(-prices)[: round(spare / self.row)]] += self.row
        # Aim a little above the least share, so that rounding cannot leave a cluster below it.
        elif not self.equal:
            over = min(_AIM * self.least, spare / len(shares) / 2)
            shares += over // self.row * self.row if self.row else over
        return Quotas(shares, self.equal)

    def miss(self, sizes: Floats) -> float:
        """Return how far the worst of these shares is outside the bounds, relative to the bound."""
        outside = max(1 - sizes.min() / self.least, sizes.max() / self.most - 1)
        return float(outside) if outside > _ROUNDING else 0.0

    def met_closely(self, sizes: Floats) -> bool:
        """Return whether the cluster sizes meet the limit: equal within 0.1%, or none too small."""
        return self.miss(sizes) <= _AIM * self.equal
