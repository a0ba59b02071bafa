"""Finds which pairs of clusters differ in a column, and writes that as letters."""

from collections.abc import Callable
from itertools import combinations
from string import ascii_letters

import numpy as np

from kmeans_core.base.arrays import Mask
from kmeans_core.insight.contrasts.significance import Significance, holm

ALPHA = 0.05
# The most clusters that are tested in pairs. More give over 66 pairs, whose significance letters
# nobody could read.
MOST_CLUSTERS_PAIRED = 12

# A function that tests whether the clusters marked in a mask differ in one column.
ClusterTest = Callable[[Mask], Significance]
Pair = tuple[int, int]


def pairwise_p(test: ClusterTest, tested: Mask) -> dict[Pair, float]:
    """Return the p-value of each pair of tested clusters, with Holm's correction for the pairs."""
    pairs = [*combinations(np.flatnonzero(tested).tolist(), 2)]
    raw = [test(np.isin(np.arange(len(tested)), pair)).p for pair in pairs]
    return {pair: p for pair, p in zip(pairs, holm(raw).tolist(), strict=True) if not np.isnan(p)}


def letters(pairs: dict[Pair, float], k: int) -> list[str]:
    """Return letters for each cluster, such that two differ exactly if they share no letter.

    This is the insert-and-absorb algorithm (Piepho 2004). A cluster in no pair gets no letter.
    """
    alike = {frozenset(cluster for pair in pairs for cluster in pair)}
    for pair in (pair for pair, p in pairs.items() if p < ALPHA):
        alike = {
            group - {cluster} if group.issuperset(pair) else group
            for group in alike
            for cluster in pair
        }
        alike = {group for group in alike if not any(group < other for other in alike)}
    named = [*zip(ascii_letters, sorted(alike, key=sorted), strict=False)]
    return ["".join(name for name, group in named if cluster in group) for cluster in range(k)]
