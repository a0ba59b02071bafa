"""Measures the centre and the spread by which each choice of scaling divides a column."""

import math
from dataclasses import dataclass

from kmeans_core.base.arrays import Floats
from kmeans_core.numerics.weights import effective_row_count, mean_and_deviation, quantiles

_IQR_OF_NORMAL = 1.349  # a normal distribution's interquartile range, in standard deviations
_TAIL = 0.02  # the share of a column's values that "clipped" scaling clips at each end
# The clipping limits lie this many standard deviations beyond the tail quantiles. A small far group
# then stays apart from the tail of the rest, and a saved model holds no row's own value.
_MARGIN = 0.25
# The distance between yes and no, or between two levels of a category, under "clipped" scaling. At
# 1 they would vary twice as much as a measurement does, and split the rows by themselves.
FLAG_STEP = 0.4
# The fewest rows at which values are clipped, since in a smaller table one row may be a group.
_LEAST_ROWS_TO_CLIP = 20


@dataclass(frozen=True)
class Scaling:
    """Holds what is subtracted from a column, and what it is then divided by."""

    center: float
    spread: float
    deviation: float  # the standard deviation of the values, after any clipping
    limits: tuple[float, float] | None = None
    lacks_iqr: bool = False  # whether robust scaling fell back on the standard deviation


def measure_scaling(values: Floats, weights: Floats | None, scale: str) -> Scaling:
    """Return the scaling named `scale` for the known values of a column that varies."""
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
    # Centre even the columns that are not scaled: it changes no distance, and keeps sums precise.
    return Scaling(mean, deviation if scale == "zscore" else 1.0, deviation)


def _clipped(values: Floats, weights: Floats | None) -> Scaling:
    """Return range scaling after winsorising (Milligan and Cooper 1988; Steinley 2004)."""
    # Clip a whole number of rows at each end, since an interpolated quantile would move a limit
    # towards an outlier.
    n_rows = effective_row_count(len(values), weights)
    steps = n_rows - 1
    tail = math.ceil(_TAIL * steps) / steps if n_rows >= _LEAST_ROWS_TO_CLIP else 0.0
    low, high = quantiles(values, [tail, 1 - tail], weights).tolist()
    # If nearly all rows hold one value, clip nothing, or the column would become constant.
    if high - low <= 1e-12 * max(abs(low), abs(high)):
        low, high = float(values.min()), float(values.max())
    inside = values.clip(low, high)
    mean, deviation = mean_and_deviation(inside, weights)
    limits = low - _MARGIN * deviation, high + _MARGIN * deviation
    # Check whether the column has only two values. The first 100 rows rule that out quickly for
    # most.
    is_flag = all(((part == low) | (part == high)).all() for part in (inside[:100], inside))
    spread = (high - low) / FLAG_STEP if is_flag else limits[1] - limits[0]
    return Scaling(mean, spread, deviation, limits)
