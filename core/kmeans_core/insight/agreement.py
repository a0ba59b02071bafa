"""Two clusterings of one table, set side by side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.contingency import adjusted_rand, cross_table, jaccard

CLEAR_MATCH = 0.6  # shared rows as a share of the rows in either; above a half it is unique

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
    """How the rows that both runs clustered fall. "This" run is the first, "other" the second."""

    counts: Ints  # (k, other k)
    masses: Floats  # like `counts`, with each row counted by its weight
    matches: dict[int, int]  # a cluster of this run -> its counterpart in the other
    agreement: float  # the adjusted Rand index

    @property
    def moved(self) -> int:
        return int(self.counts.sum() - sum(self.counts[pair] for pair in self.matches.items()))

    @property
    def moved_share(self) -> float:
        stayed = sum(self.masses[pair] for pair in self.matches.items())
        return float(1 - stayed / self.masses.sum()) if self.moved and self.masses.any() else 0.0

    @cached_property
    def jaccard(self) -> Floats:
        """For each pair of clusters, the rows in both as a share of the rows in either."""
        return jaccard(self.masses)

    @property
    def agreement_words(self) -> str:
        return next(words for least, words in _AGREEMENT_WORDS if self.agreement >= least)


def tallied(labels: Ints, k: int, other_labels: Ints, other_k: int) -> Ints:
    """Shape (k + 1, other_k + 1): the rows in each pair of clusters. Those left out come first."""
    return cross_table(labels + np.intp(1), k + 1, other_labels + np.intp(1), other_k + 1)


def overlap(
    labels: Ints, k: int, other_labels: Ints, other_k: int, weights: Floats | None = None
) -> Overlap:
    """Cross two labellings of the same rows. All but the counts follow the rows' `weights`."""
    from scipy.optimize import linear_sum_assignment

    counts = tallied(labels, k, other_labels, other_k)[1:, 1:]
    masses = counts.astype(float)
    if weights is not None:
        both = (labels >= 0) & (other_labels >= 0)
        masses = cross_table(labels[both], k, other_labels[both], other_k, weights[both])
        # The index counts pairs of rows, so the weights' own scale must not matter.
        masses = masses * (counts.sum() / (masses.sum() or 1))
    pairs = zip(*linear_sum_assignment(masses, maximize=True), strict=True)
    return Overlap(counts, masses, {int(i): int(j) for i, j in pairs}, _agreement(masses))


def _agreement(counts: Floats) -> float:
    """Return the adjusted Rand index of a contingency table."""
    all_pairs = max(1.0, counts.sum() * (counts.sum() - 1.0))
    groupings = counts, counts.sum(axis=1), counts.sum(axis=0)
    return float(adjusted_rand(*((sizes * (sizes - 1.0)).sum() / all_pairs for sizes in groupings)))


def drivers(per_prepared_column: Floats, spans: dict[str, slice]) -> dict[str, float]:
    """Shares of the prepared columns added up by table column, largest first."""
    shares = {name: float(per_prepared_column[span].sum()) for name, span in spans.items()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))
