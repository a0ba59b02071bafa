"""Finds the prices at which each cluster gets its share of the rows.

The prices are the dual variables of a transport problem. Smoothing it by entropy (Cuturi 2013)
lets Newton's method solve it: a row is then spread over the clusters whose priced costs lie within
about one *temperature* of its least. As the temperature falls, that becomes the plain rule.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress

_LEAST_EXPONENT = -60.0  # a share this small counts for nothing, and smaller ones are slow
_MOST_STEPS = 20  # from a near start Newton's method takes two or three
_WARMING = 16


@dataclass(frozen=True, eq=False)
class Quotas:
    """The share of the rows that each cluster must have at least."""

    shares: Floats  # (k,)
    exact: bool  # they add up to 1, so no cluster can have more


@dataclass(frozen=True, eq=False)
class SoftAssignment:
    """How the rows fall at some prices and temperature."""

    prices: Floats  # (k,)
    members: Floats  # (k, rows): each row's weight, divided among the clusters
    chances: Floats  # (k, rows): the same with each row adding up to 1
    value: float  # of the dual, which the right prices make largest


@dataclass(frozen=True, eq=False)
class Transport:
    """Rows to be shared out among clusters."""

    costs: Floats  # (k, rows)
    weights: Floats  # (rows,), adding up to 1
    quotas: Quotas
    tolerance: float  # the share of all rows by which a cluster may be off its quota
    progress: Progress

    def balanced(self, start: Floats, temperature: float) -> SoftAssignment:
        """From a far `start`, as a far outlier gives, it is solved warmer and then cooled."""
        colder, (spread, solved) = [], self._newton(start, temperature)
        while not solved and temperature < np.ptp(self.costs):
            colder += [temperature, temperature * _WARMING**0.5]
            temperature *= _WARMING
            spread, solved = self._newton(spread.prices, temperature)
        for temperature in reversed(colder):
            spread, _ = self._newton(spread.prices, temperature)
        return spread

    def _spread(self, prices: Floats, temperature: float) -> SoftAssignment:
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
        """Also says whether it came to an end."""
        quotas, now, reach = self.quotas, self._spread(start, temperature), 16 * temperature
        for _ in range(_MOST_STEPS):
            self.progress.check()
            sizes = now.members.sum(axis=1)
            excess = sizes - quotas.shares
            # A cluster that has more than it needs at the price of 0 keeps that price.
            free = quotas.exact | (now.prices < 0) | (excess < 0)
            error = np.abs(excess[free]).max(initial=0)
            if error <= self.tolerance:
                return now, True
            slopes = (np.diag(sizes) - now.members @ now.chances.T)[free][:, free] / temperature
            # Levenberg's damping holds a step to `reach`, also for a cluster with no row in doubt.
            slopes[np.diag_indices_from(slopes)] += error / reach
            prices = now.prices.copy()
            prices[free] += np.linalg.lstsq(slopes, excess[free])[0]
            prices = prices - prices.max() if quotas.exact else np.minimum(prices, 0)
            tried = self._spread(prices, temperature)
            if tried.value > now.value:
                now, reach = tried, reach * 4
            else:
                reach = min(reach, np.abs(prices - now.prices).max()) / 4
                if reach < 1e-6 * temperature:  # the gain is lost in rounding
                    return now, True
        return now, False
