"""Rounds arrays to significant figures."""

import numpy as np

from kmeans_core.base.arrays import Floats, slices

# The powers of ten that float64 holds exactly.
_POWERS = 10.0 ** np.arange(23)
# Values are rounded in blocks of this many, which fit the processor's cache.
_BLOCK = 1 << 15


def round_significant(values: Floats, figures: int) -> Floats:
    """Return the values rounded to this many significant figures.

    Digits before the decimal point are never rounded away, and tiny values are left as they are.
    """
    rounded = np.empty(len(values))
    for block in slices(len(values), _BLOCK):
        some = values[block]
        with np.errstate(divide="ignore", invalid="ignore"):
            places = figures - 1 - np.floor(np.log10(np.abs(some)))
        usable = (places >= 0) & (places < len(_POWERS))
        scale = _POWERS[np.where(usable, places, 0).astype(np.intp)]
        rounded[block] = np.where(usable, np.rint(some * scale) / scale, some)
    return rounded
