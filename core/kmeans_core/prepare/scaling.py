"""Measures the centre and the spread by which each choice of scaling divides a column."""

from dataclasses import dataclass

from kmeans_core.base.arrays import Floats
from kmeans_core.numerics.weights import mean_and_deviation, quantiles

_IQR_OF_NORMAL = 1.349  # in standard deviations
_TAIL = 0.01  # the share of the rows that "clipped" pulls in at each end


@dataclass(frozen=True)
class Scaling:
    center: float
    spread: float
    deviation: float  # the standard deviation of the values, within the limits
    limits: tuple[float, float] | None = None
    lacks_iqr: bool = False  # robust scaling had to use the standard deviation


def measure_scaling(values: Floats, weights: Floats | None, scale: str) -> Scaling:
    """For the known values of a column that varies."""
    if scale == "clipped":
        return _clipped(values, weights)
    mean, deviation = mean_and_deviation(values, weights)
    if scale == "robust":
        lower, median, upper = quantiles(values, [0.25, 0.5, 0.75], weights).tolist()
        if upper - lower < 1e-9 * deviation:
            return Scaling(median, _IQR_OF_NORMAL * deviation, deviation, lacks_iqr=True)
        return Scaling(median, upper - lower, deviation)
    if scale == "range":
        return Scaling(float(values.min()), float(values.max() - values.min()), deviation)
    # Unscaled columns are centred too: it changes no distance, and keeps sums precise.
    return Scaling(mean, deviation if scale == "zscore" else 1.0, deviation)


def _clipped(values: Floats, weights: Floats | None) -> Scaling:
    """Winsorising, then scaling by the range (Milligan and Cooper 1988; Steinley 2004)."""
    low, high = quantiles(values, [_TAIL, 1 - _TAIL], weights).tolist()
    if high - low <= 1e-12 * max(abs(low), abs(high)):  # nearly all rows hold one value
        low, high = float(values.min()), float(values.max())
    mean, deviation = mean_and_deviation(values.clip(low, high), weights)
    return Scaling(mean, high - low, deviation, (low, high))
