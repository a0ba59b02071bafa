"""Bins that show a column's shape, and not the steps in which it was recorded."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.prepare.transforms import Form

BINS = 24
_FINEST_STEP = 1e-4  # of the range; against a bin, a finer step makes no visible difference


def bin_edges(groups: list[Floats], form: Form) -> tuple[Floats, tuple[float, float]]:
    """Edges on the scale of `form` over nearly all of each group, and the values at both ends.

    Where values come in steps, as whole numbers do, edges lie between steps. Otherwise one bin
    would hold two possible values and the next one or none, and the bars would spike.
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
    if (first, last) == (low, high):  # no transform, so that all bins can be equally wide
        held = max(1, round(count / BINS))
        return low + step * (held * np.arange(-(-count // held) + 1) - 0.5), (low, high)
    places = form.apply(low + step * np.arange(count))
    between = (places[1:] + places[:-1]) / 2
    inner = between[np.unique(places.searchsorted(even[1:-1]) - 1)]
    return np.array([2 * first - between[0], *inner, 2 * last - between[-1]]), (low, high)


def densities(values: Floats, edges: Floats, weights: Floats | None) -> Floats:
    """Each bin's share of the rows over its width. The few rows beyond count in the outermost."""
    masses = np.histogram(values.clip(edges[0], edges[-1]), edges, weights=weights)[0]
    return masses / (masses.sum() or 1) / np.diff(edges)


def _step_of(distinct: Floats) -> float | None:
    """The step of which all differences between the sorted values are multiples, if any."""
    gaps, span = np.diff(distinct), distinct[-1] - distinct[0]
    for step in (float(gaps.min()), 1.0):
        steps = gaps / step
        if span >= step >= _FINEST_STEP * span and np.allclose(steps, steps.round(), atol=1e-3):
            return step
    return None
