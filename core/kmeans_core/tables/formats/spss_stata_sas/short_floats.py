"""Stata's short float for 5.1 would widen to 5.099999904632568. This gives 5.1 again.

Take the most decimals whose last one is worth more than the step between two short floats. At most
one such number gives the float back, so if one does, it is the shortest. If none does, one more
decimal is enough. That number of decimals follows from the float's power of two alone.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, slices
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_floats

_BLOCK = 1 << 15  # values that stay in the cache
_MOST_DECIMALS = 20  # beyond them the powers of ten would soon not be exact


def _scales() -> Floats:
    """Ten to that number of decimals, for each sign and exponent of a short float, or else NaN."""
    steps = np.arange(256) - 127 - 23  # as powers of two
    decimals = np.ceil(-steps * np.log10(2)) - 1
    scales = 10 ** np.where((decimals >= 0) & (decimals <= _MOST_DECIMALS), decimals, np.nan)
    scales[0] = 1  # zero's
    return np.tile(scales, 2)


_SCALES = _scales()


def shortest_decimals(values: np.ndarray) -> Floats:
    """Each with the fewest digits that give the same short float."""
    result = np.empty(len(values))
    for block in slices(len(values), _BLOCK):
        some, out = values[block].astype(np.float32, copy=False), result[block]
        scales = _SCALES.take(some.view(np.uint32) >> 23, mode="clip")
        if len(left := _round(some, scales, out)):
            out[left] = _with_more_digits(some[left], scales[left])
    return result


def _with_more_digits(values: np.ndarray, scales: Floats) -> Floats:
    left = _round(values, 10 * scales, result := np.empty(len(values)))
    # The very large and the very small go the slow way, through text.
    if len(rare := left[~np.isnan(values[left])]):
        result[rare] = to_floats(from_numpy(values[rare]).cast("string"))
    return result


def _round(values: np.ndarray, scales: Floats, out: Floats) -> Ints:
    """Gives the places at which `out` is not the same short float."""
    np.rint(np.multiply(values, scales, out=out), out=out)
    out /= scales
    return np.flatnonzero(out.astype(np.float32) != values)
