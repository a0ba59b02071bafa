"""Evens out the clusters' totals after each row is given to one, moving a border at a time."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress

# The most rows that change cluster in one step. Few are needed, since the search starts close to
# the best answer.
_REACH = 24
_MOST_SWEEPS = 30


def evened_prices(costs: Floats, shares: Floats, prices: Floats, progress: Progress) -> Floats:
    """Return prices at which the clusters' totals of `shares` vary less, by coordinate descent.

    `costs` has shape (k, rows). A row joins the cluster whose cost plus price is least.
    """
    prices = prices.copy()
    for _ in range(_MOST_SWEEPS):
        before = prices.copy()
        for cluster in range(len(prices)):
            progress.check()
            prices[cluster] = _best_price(costs, shares, prices, cluster)
        if np.array_equal(before, prices):
            break
    return prices


def _best_price(costs: Floats, shares: Floats, prices: Floats, cluster: int) -> float:
    """Return the offset to one cluster's distances that makes all clusters' totals most even."""
    others = costs + prices[:, None]
    others[cluster] = np.inf
    # A row is in this cluster while the cluster's cost offset (price) is below the row's limit, and
    # otherwise in its next best one.
    rivals, limits = others.argmin(axis=0), others.min(axis=0) - costs[cluster]
    order, inside = np.argsort(-limits), int(np.count_nonzero(limits > prices[cluster]))
    first = max(1, inside - _REACH)
    taken, near = order[:first], order[first : inside + _REACH]
    if len(near) < 2:
        return float(prices[cluster])
    rivals[taken] = cluster
    moves = np.zeros((len(near), len(prices)))
    moves[np.arange(len(near)), rivals[near]], moves[:, cluster] = -shares[near], shares[near]
    # Work out all clusters' totals just before this cluster takes each of the rows near its border.
    totals = np.bincount(rivals, shares, len(prices)) + moves.cumsum(axis=0) - moves
    edges = limits[order[first - 1 : first + len(near)]]
    # Rows with the same limit, such as identical ones, cannot be put in different clusters.
    can_part = -np.diff(edges) > 1e-9 * np.abs(edges).max()
    squares = np.where(can_part, np.square(totals).sum(axis=1), np.inf)
    best = int(squares.argmin())
    now = np.square(np.bincount((costs + prices[:, None]).argmin(axis=0), shares)).sum()
    return float(edges[best : best + 2].mean() if squares[best] < now - 1e-15 else prices[cluster])
