"""Chooses the number of clusters from the silhouettes of clusterings at each k."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.valleys import DEEP_VALLEY, VALLEY, has_valleys


@dataclass(frozen=True)
class Criterion:
    """Names a rule that chose k, as a paper would."""

    words: str  # the end of the sentence "The number of clusters was chosen by …"
    papers: tuple[str, ...] = ()  # the papers cited for this rule


SILHOUETTE = Criterion("the highest mean silhouette width")
_SILHOUETTE_AND_VALLEYS = Criterion(
    "the mean silhouette width, among solutions with a dip in density between all clusters"
)


@dataclass(frozen=True)
class Suggestion:
    k: int
    reason: str
    silhouettes: dict[int, float]
    sample_size: int
    criterion: Criterion | None = None  # the rule that decided, if the method has several


@dataclass(frozen=True, eq=False)
class KScore:
    """Holds one clustering of a weighted sample into k clusters, with its silhouettes."""

    k: int
    points: Floats
    weights: Floats
    labels: Ints
    centers: Floats
    widths: Floats  # each row's silhouette

    @property
    def silhouette(self) -> float:
        return float(np.average(self.widths, weights=self.weights))

    @property
    def cluster_silhouettes(self) -> Floats:
        sizes = np.bincount(self.labels, self.weights)
        sums = np.bincount(self.labels, self.widths * self.weights)
        return sums[sizes > 0] / sizes[sizes > 0]

    @property
    def cost(self) -> float:
        return float((self.weights @ (self.points - self.centers[self.labels]) ** 2).sum())

    @property
    def groups(self) -> int:
        return count_groups(np.bincount(self.labels, self.weights))

    def has_valleys(self, depth: float) -> bool:
        return has_valleys(self.points, self.weights, self.labels, self.centers, depth)


def count_groups(sizes: np.ndarray) -> int:
    """Return how many clusters are too large to be just a few outliers."""
    total = sizes.sum()
    return int((sizes > min(max(12, total / 1_000), max(1, total / 50))).sum())


class _HasGroups(Protocol):
    @property
    def k(self) -> int: ...
    @property
    def groups(self) -> int: ...


Counted = TypeVar("Counted", bound=_HasGroups)


def without_outlier_clusters(options: list[Counted]) -> list[Counted]:
    """Return the clusterings in which no cluster is just a few outliers.

    If there are none, return those with at least two larger clusters, or else the first.
    """
    clean = [option for option in options if option.groups == option.k]
    return clean or [option for option in options if option.groups > 1] or options[:1]


def best_separated(options: list[KScore]) -> tuple[int, str, Criterion]:
    """Return the k with the best silhouette, or a near rival whose clusters all lie well apart.

    The silhouette alone stops early when one group lies far from two that are near each other, and
    goes too far when it can cut long groups into round pieces.
    """
    best = max(options, key=lambda option: option.silhouette)
    rivals = [option for option in reversed(options) if 0 < option.k - best.k <= 3]
    if not best.has_valleys(VALLEY):
        rivals += [option for option in reversed(options) if 0 < best.k - option.k <= 3]
    for rival in rivals:
        # Require a good silhouette too, since few rows in many columns show a dip in density
        # wherever they are cut.
        good = rival.silhouette >= 0.85 * best.silhouette and rival.cluster_silhouettes.min() > 0.15
        if good and rival.has_valleys(DEEP_VALLEY):
            reason = f"With {rival.k} clusters, a gap still lies between each pair."
            return rival.k, reason, _SILHOUETTE_AND_VALLEYS
    return best.k, f"Separation is highest with {best.k} clusters.", SILHOUETTE
