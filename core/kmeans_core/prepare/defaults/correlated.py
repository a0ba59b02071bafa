"""Finds correlated columns, in blocks, so that a wide table needs no full correlation matrix."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints

# Columns are correlated in blocks of this many; one block against 20,000 others takes 20 MB.
BLOCK = 128


def unit_columns(values: Floats) -> Floats:
    """Return the columns centred and of length 1, so that their dot products are correlations.

    A gap counts as its column's mean.
    """
    known = ~np.isnan(values)
    centred = np.where(known, values, 0)
    centred -= centred.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred *= known
    lengths = np.linalg.norm(centred, axis=0)
    centred /= np.where(lengths > 0, lengths, 1)
    return centred


def ranks_of(values: Floats) -> Floats:
    """Return the values' ranks. Ties share their mean rank, and gaps stay NaN."""
    ordered = np.sort(values)
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.where(np.isnan(values), np.nan, ranks / 2)


def correlation_blocks(unit: Floats, reach: int | None = None) -> Iterator[tuple[int, Floats]]:
    """Yield (start, block), where block[i, j] correlates columns start + i and start + j.

    Entries with j <= i are zero. With a `reach`, each column is only sure to be compared with that
    many of the columns after it, so that the time grows in step with the number of columns.
    """
    for start in range(0, unit.shape[1], BLOCK):
        end = None if reach is None else start + BLOCK + reach
        block = unit[:, start : start + BLOCK].T @ unit[:, start:end]
        block[:, :BLOCK] = np.triu(block[:, :BLOCK], 1)
        yield start, block


def strong_pairs(unit: Floats, least: float) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield the pairs of columns that correlate by at least `least`, in batches.

    A batch holds the first columns, the second columns and their correlations. Columns over
    `BLOCK` places apart may not be compared.
    """
    for start, block in correlation_blocks(unit, BLOCK):
        first, second = np.nonzero(np.abs(block) >= least)
        yield start + first, start + second, block[first, second]
