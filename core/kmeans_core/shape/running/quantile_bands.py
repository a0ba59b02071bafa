"""Finds the cut points of `ntile`, which divide values into bands with equal numbers of rows."""

import math

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.base.rounding import round_significant
from kmeans_core.shape.learned import CutPoints

_FIGURES = 13  # values that agree in this many figures are equal, as in a formula's comparisons


def learn_cut_points(values: Floats, n_bands: int, rows: Floats | None = None) -> CutPoints:
    """Return the cut points of `n_bands` bands. Equal values go to the band of their mean rank.

    `rows` has the number of rows with each value, if that is not 1.
    """
    known = round_significant(values[np.isfinite(values)], _FIGURES)
    if not len(known):
        raise UserError("ntile has no values to divide into bands. Choose another column.")
    distinct, places = np.unique(known, return_inverse=True)
    counts = np.bincount(places, None if rows is None else rows[np.isfinite(values)]).astype(int)
    bands = n_bands * (2 * np.cumsum(counts) - counts) // (2 * counts.sum()) + 1
    ends = np.flatnonzero(np.diff(bands))
    cuts = (_round_number_between(*distinct[end : end + 2].tolist()) for end in ends)
    return CutPoints(tuple(cuts), tuple(bands[[*ends, -1]].tolist()))


def _round_number_between(low: float, high: float) -> float:
    """Return a number with few figures, in the middle half of the gap between two values.

    Such a cut point is no row's own value, and a database's rounding moves no row across it.
    """
    middle, room = low / 2 + high / 2, high / 4 - low / 4
    return round(middle, -math.floor(math.log10(room)))


def bands_by_row(points: CutPoints, values: Floats) -> Floats:
    """Return each value's band, or NaN for a gap."""
    bands = np.array(points.bands, float)[np.searchsorted(points.cuts, values, side="right")]
    return np.where(np.isnan(values), np.nan, bands)
