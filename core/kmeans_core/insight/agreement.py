"""Measures how well two clusterings of the same table agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.contingency import adjusted_rand, cross_table, jaccard

# The Jaccard overlap from which two clusters match. Above 0.5, a cluster has at most one match.
CLEAR_MATCH = 0.6

_AGREEMENT_WORDS = (
    (0.999999, "The same clusters"),
    (0.9, "Nearly the same clusters"),
    (0.65, "Similar clusters"),
    (0.35, "Partly the same clusters"),
    (0.1, "Mostly different clusters"),
    (-1.0, "Unrelated clusters"),
)


@dataclass(frozen=True, eq=False)
class Overlap:
    """Cross-tabulates two runs, "this" and "other", on the rows that both clustered."""

    counts: Ints  # the rows that each pair of clusters shares; shape (k, other k)
    masses: Floats  # the summed weights of the rows that each pair of clusters shares
    matches: dict[int, int]  # maps each cluster of this run to its counterpart in the other
    agreement: float  # the adjusted Rand index of the two clusterings

    @property
    def moved(self) -> int:
        return int(self.counts.sum() - sum(self.counts[pair] for pair in self.matches.items()))

    @property
    def moved_share(self) -> float:
        """Return the weighted share of rows that are not in their cluster's counterpart."""
        stayed = sum(self.masses[pair] for pair in self.matches.items())
        return float(1 - stayed / self.masses.sum()) if self.moved and self.masses.any() else 0.0

    @cached_property
    def jaccard(self) -> Floats:
        """Return each pair of clusters' overlap: rows in both, divided by rows in either."""
        return jaccard(self.masses)

    @property
    def agreement_words(self) -> str:
        return next(words for least, words in _AGREEMENT_WORDS if self.agreement >= least)


def count_pairs(labels: Ints, k: int, other_labels: Ints, other_k: int) -> Ints:
    """Count the rows in each pair of clusters, as an array of shape (k + 1, other_k + 1).

    Index 0 on each axis counts the rows that the run left out.
    """
    return cross_table(labels + np.intp(1), k + 1, other_labels + np.intp(1), other_k + 1)


def overlap(
    labels: Ints, k: int, other_labels: Ints, other_k: int, weights: Floats | None = None
) -> Overlap:
    """Cross-tabulate two labellings of the same rows, and match their clusters one to one.

    All figures except `counts` use the rows' `weights`.
    """
    from scipy.optimize import linear_sum_assignment

    counts = count_pairs(labels, k, other_labels, other_k)[1:, 1:]
    masses = counts.astype(float)
    if weights is not None:
        both = (labels >= 0) & (other_labels >= 0)
        masses = cross_table(labels[both], k, other_labels[both], other_k, weights[both])
        # Rescale the weights to add up to the number of rows, since the Rand index counts pairs of
        # rows.
        masses = masses * (counts.sum() / (masses.sum() or 1))
    pairs = zip(*linear_sum_assignment(masses, maximize=True), strict=True)
    return Overlap(counts, masses, {int(i): int(j) for i, j in pairs}, _agreement(masses))


def _agreement(counts: Floats) -> float:
    """Return the adjusted Rand index of a contingency table."""
    all_pairs = max(1.0, counts.sum() * (counts.sum() - 1.0))
    groupings = counts, counts.sum(axis=1), counts.sum(axis=0)
    return float(adjusted_rand(*((sizes * (sizes - 1.0)).sum() / all_pairs for sizes in groupings)))


def drivers(per_prepared_column: Floats, spans: dict[str, slice]) -> dict[str, float]:
    """Add up the encoded columns' shares for each original column, and sort them largest first."""
    shares = {name: float(per_prepared_column[span].sum()) for name, span in spans.items()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
