"""Rounds arrays to significant figures."""

import numpy as np

from kmeans_core.base.arrays import Floats, slices

_POWERS = 10.0 ** np.arange(23)  # all that a double holds exactly
_BLOCK = 1 << 15  # values that stay in the cache


def round_significant(values: Floats, figures: int) -> Floats:
    """Digits before the decimal point are all kept, and so are values too small to round."""
    rounded = np.empty(len(values))
    for block in slices(len(values), _BLOCK):
        some = values[block]
        with np.errstate(divide="ignore", invalid="ignore"):
            places = figures - 1 - np.floor(np.log10(np.abs(some)))
        usable = (places >= 0) & (places < len(_POWERS))
        scale = _POWERS[np.where(usable, places, 0).astype(np.intp)]
        rounded[block] = np.where(usable, np.rint(some * scale) / scale, some)
    return rounded
