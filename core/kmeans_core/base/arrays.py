"""Names for the kinds of array that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def sample_rows(n_rows: int, limit: int, seed: int = 0) -> Ints:
    """Return all row indices, or a seeded uniform sample of `limit` of them, in rising order."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))


def slices(n_rows: int, size: int) -> list[slice]:
    """Return consecutive slices of `size` rows that cover `n_rows`. The last may be shorter."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
