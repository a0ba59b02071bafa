"""Chooses histogram bins that do not give false spikes on rounded or whole numbers."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.prepare.transforms import Form

BINS = 24
# Values count as rounded only if their step is at least this share of their range.
_FINEST_STEP = 1e-4


def bin_edges(groups: list[Floats], form: Form) -> tuple[Floats, tuple[float, float]]:
    """Return bin edges, after the transform `form`, and the lowest and highest value covered.

    The bins cover the middle 99% of each group. If values come in steps, as whole numbers do, edges
    lie between steps. Otherwise bins would hold unequal numbers of possible values, and the bars
    would spike.
    """
    ends = [np.quantile(v, [0.005, 0.995], method="nearest") for v in groups if len(v)]
    low, high = (float(np.min(ends)), float(np.max(ends))) if ends else (1.0, 1.0)
    first, last = form.apply(np.array([low, high]))
    if not last > first:
        return np.array([first - 1 - abs(first), first + 1 + abs(first)]), (low, high)
    even, values = np.linspace(first, last, BINS + 1), np.unique(np.concatenate(groups))
    step = _step_of(values[(values >= low) & (values <= high)])
    if step is None:
        return even, (low, high)
    count = round((high - low) / step) + 1
    if (first, last) == (low, high):  # the column has no transform, so bins can be equally wide
        held = max(1, round(count / BINS))
        return low + step * (held * np.arange(-(-count // held) + 1) - 0.5), (low, high)
    places = form.apply(low + step * np.arange(count))
    between = (places[1:] + places[:-1]) / 2
    inner = between[np.unique(places.searchsorted(even[1:-1]) - 1)]
    return np.array([2 * first - between[0], *inner, 2 * last - between[-1]]), (low, high)


def densities(values: Floats, edges: Floats, weights: Floats | None) -> Floats:
    """Return each bin's share of the rows divided by its width. Outliers go to the end bins."""
    masses = np.histogram(values.clip(edges[0], edges[-1]), edges, weights=weights)[0]
    return masses / (masses.sum() or 1) / np.diff(edges)


def _step_of(distinct: Floats) -> float | None:
    """Return the step of which all differences between the sorted values are multiples, or None."""
    gaps, span = np.diff(distinct), distinct[-1] - distinct[0]
    for step in (float(gaps.min()), 1.0):
        steps = gaps / step
        if span >= step >= _FINEST_STEP * span and np.allclose(steps, steps.round(), atol=1e-3):
            return step
    return None
