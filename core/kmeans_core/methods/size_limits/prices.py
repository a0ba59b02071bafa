"""Finds the prices at which each cluster gets its required share of the rows.

The prices are the dual variables of an optimal transport problem. Entropic smoothing (Cuturi 2013)
lets Newton's method solve it: each row is shared among the clusters by a softmax of distance plus
price. As the softmax's *temperature* falls, each row goes wholly to one cluster.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress

# Softmax exponents are clipped here. Smaller terms change nothing and are slow to compute.
_LEAST_EXPONENT = -60.0
# The most Newton steps on the clusters' cost offsets (prices). From a good start, two or three are
# enough.
_MOST_STEPS = 20
_WARMING = 16
# Raising all prices alike changes nothing, so Newton's equations are singular without some damping.
_LEAST_DAMPING = 1e-12


@dataclass(frozen=True, eq=False)
class Quotas:
    """The share of the rows that each cluster must have at least."""

    shares: Floats  # the share of the rows that is due to each cluster
    # True if the shares add up to 1, so that each cluster must get exactly its share.
    exact: bool


@dataclass(frozen=True, eq=False)
class SoftAssignment:
    """Holds how each row is shared among the clusters by a softmax of its adjusted costs."""

    prices: Floats  # each cluster's offset to the costs, which steers its size
    members: Floats  # each row's weight, divided among the clusters; shape (k, rows)
    chances: Floats  # each row's probability of each cluster; shape (k, rows)
    # The dual objective of the transport problem, which is highest when the cost offsets meet the
    # quotas.
    value: float


@dataclass(frozen=True, eq=False)
class Transport:
    """The problem of sharing rows among clusters at the least cost, while meeting the quotas."""

    costs: Floats  # the cost of putting each row in each cluster; shape (k, rows)
    weights: Floats  # the rows' weights, which add up to 1
    quotas: Quotas
    tolerance: float  # the share of all rows by which a cluster may be off its quota
    progress: Progress

    def balanced(self, start: Floats, temperature: float) -> SoftAssignment:
        """Return the assignment at the prices that meet the quotas, searching from `start`.

        If Newton's method fails, as it can with a far outlier, the problem is solved at a higher
        temperature first, and that is lowered in steps.
        """
        colder, (spread, solved) = [], self._newton(start, temperature)
        while not solved and temperature < np.ptp(self.costs):
            colder += [temperature, temperature * _WARMING**0.5]
            temperature *= _WARMING
            spread, solved = self._newton(spread.prices, temperature)
        for temperature in reversed(colder):
            spread, _ = self._newton(spread.prices, temperature)
        return spread

    def _spread(self, prices: Floats, temperature: float) -> SoftAssignment:
        """Return each row's soft assignment to the clusters: a softmax of distance plus offset."""
        chances = self.costs + prices[:, None]
        least = chances.min(axis=0)
        chances -= least
        chances *= -1 / temperature
        np.exp(np.maximum(chances, _LEAST_EXPONENT, out=chances), out=chances)
        total = chances.sum(axis=0)
        chances /= total
        value = (least - temperature * np.log(total)) @ self.weights - prices @ self.quotas.shares
        return SoftAssignment(prices, chances * self.weights, chances, float(value))

    def _newton(self, start: Floats, temperature: float) -> tuple[SoftAssignment, bool]:
        """Return the assignment after damped Newton steps on the prices, and whether they
        converged.
        """
        quotas, now, reach = self.quotas, self._spread(start, temperature), 16 * temperature
        for _ in range(_MOST_STEPS):
            self.progress.check()
            sizes = now.members.sum(axis=1)
            excess = sizes - quotas.shares
            # Mark the clusters whose cost offset (price) may change. One that exceeds its quota at
            # a price of 0 stays at 0.
            free = quotas.exact | (now.prices < 0) | (excess < 0)
            error = np.abs(excess[free]).max(initial=0)
            if error <= self.tolerance:
                return now, True
            slopes = (np.diag(sizes) - now.members @ now.chances.T)[free][:, free] / temperature
            # Levenberg damping keeps each price's step within `reach`, even if no row is near a
            # border.
            slopes[np.diag_indices_from(slopes)] += max(error / reach, _LEAST_DAMPING / temperature)
            prices = now.prices.copy()
            prices[free] += np.linalg.solve(slopes, excess[free])
            prices = prices - prices.max() if quotas.exact else np.minimum(prices, 0)
            tried = self._spread(prices, temperature)
            if tried.value > now.value:
                now, reach = tried, reach * 4
            else:
                reach = min(reach, np.abs(prices - now.prices).max()) / 4
                # Stop once the steps are so small that they are lost in rounding.
                if reach < 1e-6 * temperature:
                    return now, True
        return now, False
