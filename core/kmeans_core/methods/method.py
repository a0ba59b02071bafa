"""What the rest of the program knows about a clustering method.

docs/architecture.md says how to add one, and tests/core/methods/test_new_method.py has an example.
Code outside `methods/` asks for a trait, and never compares a method's key.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from kmeans_core.base.arrays import Floats
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, Gaps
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

    # A row gets the label of its nearest centre. Size limits need this.
    by_nearest_center: ClassVar[bool] = False
    # A row gets the label of its nearest centre or patch, which a query can work out.
    has_sql: ClassVar[bool] = False
    # It minimises the sum of squared distances to the centres, so its clusters tend to be round.
    lowers_cost: ClassVar[bool] = False
    # The recipe's choice of distance applies. If not, the method always gets the plain points.
    uses_distance: ClassVar[bool] = True
    # Giving a column more weight changes the clusters.
    uses_column_weights: ClassVar[bool] = True
    # `fit` accepts a weight for each row, such as a survey weight.
    takes_row_weights: ClassVar[bool] = False
    # It chooses the number of clusters itself, and k is only the most that it may use.
    k_is_ceiling: ClassVar[bool] = False
    # `curve` gives the sum of squared distances. If not, it gives the BIC.
    curve_is_cost: ClassVar[bool] = True
    # `dendrogram` gives a tree.
    builds_tree: ClassVar[bool] = False
    # A cluster may be curved, so that its mean lies outside it.
    follows_curves: ClassVar[bool] = False
    # The map outlines each cluster with an ellipse.
    draws_ellipses: ClassVar[bool] = False
    # Its labeller holds rows of the table, so it gets no model file, which would reveal them.
    stores_rows: ClassVar[bool] = False
    # Its labeller holds a covariance for each cluster, which can reveal a rare category's rows.
    stores_covariances: ClassVar[bool] = False

    def __init__(
        self,
        points: Floats,
        seed: int,
        weights: Floats | None = None,
        *,
        columns: Columns = (),
        gaps: Gaps | None = None,
    ) -> None:
        """Take points of shape (n, d), which are never changed, and a weight for each, if any.

        `columns` and `gaps` are given only in the plain distance, since a metric mixes the columns.
        """
        self.columns, self.gaps = columns, gaps
        self.points, self.seed, self.weights = points, seed, weights
        self.unweighted = unweighted(points, weights)  # rows repeated by their weights

    @abstractmethod
    def fit(self, k: int, progress: Progress) -> Fit:
        """Find k clusters. Raise `UserError` if the points have too few distinct rows."""

    @abstractmethod
    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """Return the number of clusters that Auto takes, with its reason."""

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        """Yield each k from 1 with its value for the elbow plot; by default the k-means cost."""
        return self.engine(progress).costs(k_max, progress)

    def proves_groups(self, progress: Progress) -> bool:
        """Return whether it has evidence of groups that the verdict, by k-means, would miss."""
        return False

    def dendrogram(self, most_leaves: int, progress: Progress) -> Dendrogram | None:
        """Return the top of its tree, or None if it builds none or all points are the same."""
        return None

    @memoize
    def engine(self, progress: Progress) -> KMeansEngine:
        """Return k-means on the same points, on which any method may build."""
        return KMeansEngine(self.unweighted, self.seed, progress, self.columns)
