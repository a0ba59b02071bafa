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
class Spread:
    """How the rows fall at some prices and temperature."""

    prices: Floats  # (k,)
    members: Floats  # (k, rows): each row's weight, divided among the clusters
    chances: Floats  # (k, rows): the same with each row adding up to 1
    value: float  # of the dual, which the right prices make largest

    @classmethod
    def at(
        cls, prices: Floats, costs: Floats, weights: Floats, quotas: Quotas, temperature: float
    ) -> "Spread":
        chances = costs + prices[:, None]
        least = chances.min(axis=0)
        chances -= least
        chances *= -1 / temperature
        np.exp(np.maximum(chances, _LEAST_EXPONENT, out=chances), out=chances)
        total = chances.sum(axis=0)
        chances /= total
        value = (least - temperature * np.log(total)) @ weights - prices @ quotas.shares
        return cls(prices, chances * weights, chances, float(value))


def balanced(
    costs: Floats,
    weights: Floats,
    quotas: Quotas,
    start: Floats,
    temperature: float,
    tolerance: float,
    progress: Progress,
) -> Spread:
    """From the prices `start`, until no cluster is off its quota by more than `tolerance`.

    `costs` has the shape (k, rows), and `weights` add up to 1.
    """

    def at(temperature: float, start: Floats) -> tuple[Spread, bool]:
        return _newton(costs, weights, quotas, start, temperature, tolerance, progress)

    # From a far start, as a far outlier gives, it is solved warmer and then cooled step by step.
    colder, (spread, solved) = [], at(temperature, start)
    while not solved and temperature < np.ptp(costs):
        colder.append(temperature)
        temperature *= _WARMING
        spread, solved = at(temperature, spread.prices)
    for temperature in reversed(colder):
        spread, _ = at(temperature, at(temperature * _WARMING**0.5, spread.prices)[0].prices)
    return spread


def _newton(
    costs: Floats,
    weights: Floats,
    quotas: Quotas,
    start: Floats,
    temperature: float,
    tolerance: float,
    progress: Progress,
) -> tuple[Spread, bool]:
    """Also says whether it came to an end."""
    now, reach = Spread.at(start, costs, weights, quotas, temperature), 16 * temperature
    for _ in range(_MOST_STEPS):
        progress.check()
        sizes = now.members.sum(axis=1)
        excess = sizes - quotas.shares
        # A cluster that has more than it needs at the price of 0 keeps that price.
        free = quotas.exact | (now.prices < 0) | (excess < 0)
        error = np.abs(excess[free]).max(initial=0)
        if error <= tolerance:
            return now, True
        slopes = (np.diag(sizes) - now.members @ now.chances.T)[free][:, free] / temperature
        # Levenberg's damping holds a step to `reach`, also for a cluster with no row in doubt.
        slopes[np.diag_indices_from(slopes)] += error / reach
        prices = now.prices.copy()
        prices[free] += np.linalg.lstsq(slopes, excess[free])[0]
        prices = prices - prices.max() if quotas.exact else np.minimum(prices, 0)
        tried = Spread.at(prices, costs, weights, quotas, temperature)
        if tried.value > now.value:
            now, reach = tried, reach * 4
        else:
            reach = min(reach, np.abs(prices - now.prices).max()) / 4
            if reach < 1e-6 * temperature:  # the gain is lost in rounding
                return now, True
    return now, False
