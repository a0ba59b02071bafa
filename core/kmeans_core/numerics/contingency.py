"""Contingency tables: how the rows fall under two labellings at once."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import blocks


def counts_of(labels: Ints, k: int) -> Ints:
    """`np.bincount` for labels below k, without its copy of them all in 64 bits."""
    counts = np.zeros(k, np.intp)
    for rows in blocks(len(labels), 4):
        counts += np.bincount(labels[rows], minlength=k)
    return counts


def cluster_sizes(labels: Ints) -> Ints:
    """The rows in each cluster, where -1 marks a row that is in none."""
    return counts_of(labels + 1, int(labels.max()) + 2)[1:]


def cross_table(
    labels: Ints, k: int, other_labels: Ints, other_k: int, weights: Floats | None = None
) -> np.ndarray:
    """Shape (k, other_k): the rows with each pair of labels, or the sum of their weights."""
    cells = labels.astype(np.intp, copy=False) * other_k + other_labels
    return np.bincount(cells.ravel(), weights, k * other_k).reshape(k, other_k)


def jaccard(table: np.ndarray) -> Floats:
    """For each pair of labels, the rows with both as a share of the rows with either."""
    either = table.sum(axis=0) + table.sum(axis=1, keepdims=True) - table
    return table / np.where(either > 0, either, 1)
