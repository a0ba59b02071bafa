"""What the rest of the program knows about a clustering method.

To add one, give it a folder with a subclass of `Method`, and list that in `catalog.py`. The window,
the command line, the reports, saved files and the tests in `test_every_method.py` follow from that.
Code outside `methods/` asks for a trait, and never compares a method's key.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from kmeans_core.base.arrays import Floats
from kmeans_core.base.memo import kept
from kmeans_core.base.progress import Progress
from kmeans_core.methods.dendrogram import Dendrogram
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.engine import KMeansEngine
from kmeans_core.methods.labeller import Fit, Labeller
from kmeans_core.numerics.weights import unweighted


class Method(ABC):
    """The class declares a method. An instance runs it on one set of points, for any k."""

    key: ClassVar[str]  # in recipes, options and saved files
    title: ClassVar[str]
    when_to_use: ClassVar[str]
    description: ClassVar[str]  # completes "The method was …" in a report
    k_criterion: ClassVar[str]  # completes "The choice goes by …", of the number of clusters
    papers: ClassVar[tuple[str, ...]] = ()  # that `description` cites; see report/references.py
    k_papers: ClassVar[tuple[str, ...]] = ()  # that `k_criterion` cites
    labeller: ClassVar[type[Labeller]]  # what a fit leaves, which also owns the saved record

    # A row joins its nearest centre, so the model can be written as SQL and take size limits.
    by_nearest_center: ClassVar[bool] = False
    # It seeks a low sum of squared distances, so its centres describe its clusters well.
    lowers_cost: ClassVar[bool] = False
    # Each cluster has a shape of its own, so distances and column weights have no effect.
    learns_shapes: ClassVar[bool] = False
    # It settles the number of clusters itself, and k is only the most that it may use.
    k_is_ceiling: ClassVar[bool] = False
    # Its labeller holds rows of the table, so a model file would give them away.
    keeps_rows: ClassVar[bool] = False
    builds_tree: ClassVar[bool] = False  # and gives it through `dendrogram`
    takes_row_weights: ClassVar[bool] = False
    curve_is_cost: ClassVar[bool] = True  # and otherwise a score with no natural zero

    def __init__(self, points: Floats, seed: int, weights: Floats | None = None) -> None:
        self.points, self.seed, self.weights = points, seed, weights
        self.unweighted = unweighted(points, weights)  # for scores that count each row once

    @abstractmethod
    def fit(self, k: int, progress: Progress) -> Fit: ...

    @abstractmethod
    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """The number of clusters that Auto takes."""

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        """The elbow, k by k from 1. Unless a method has its own, it is the cost of k-means."""
        return self.engine(progress).costs(k_max, progress)

    def dendrogram(self, most_leaves: int, progress: Progress) -> Dendrogram | None:
        """The top of its tree. None if it builds none, or if all points are the same."""
        return None

    @kept
    def engine(self, progress: Progress) -> KMeansEngine:
        return KMeansEngine(self.unweighted, self.seed, progress)
