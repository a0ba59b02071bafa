"""Counts rows by their labels, and compares two labellings of the same rows."""

import numpy as np
from numpy.typing import ArrayLike

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import blocks


def counts_of(labels: Ints, k: int) -> Ints:
    """Count the rows with each label, as `np.bincount` does but in less memory."""
    counts = np.zeros(k, np.intp)
    for rows in blocks(len(labels), 4):
        counts += np.bincount(labels[rows], minlength=k)
    return counts


def cluster_sizes(labels: Ints) -> Ints:
    """Return the number of rows in each cluster. Rows labelled -1 are not counted."""
    return counts_of(labels + 1, int(labels.max()) + 2)[1:]


def cross_table(
    labels: Ints, k: int, other_labels: Ints, other_k: int, weights: Floats | None = None
) -> np.ndarray:
    """Return the contingency table of two labellings, as counts or as sums of the rows' weights."""
    cells = labels.astype(np.intp, copy=False) * other_k + other_labels
    return np.bincount(cells.ravel(), weights, k * other_k).reshape(k, other_k)


def jaccard(table: np.ndarray) -> Floats:
    """Return the Jaccard index of each pair of clusters, from their contingency table."""
    either = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
    return table / np.where(either > 0, either, 1)


def adjusted_rand(in_both: ArrayLike, in_one: ArrayLike, in_other: ArrayLike) -> Floats:
    """Return the adjusted Rand index (Hubert and Arabie 1985): 1 if identical, 0 by chance.

    Each argument is the share of all pairs of rows that are clustered together: in both
    clusterings, in one, and in the other. Arrays give an index for each element.
    """
    by_chance = np.multiply(in_one, in_other)
    room = np.add(in_one, in_other) / 2 - by_chance
    index: Floats = np.divide(in_both - by_chance, room, out=np.ones(room.shape), where=room > 0)
    return index
