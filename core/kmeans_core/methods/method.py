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

    key: ClassVar[str]  # the method's name in recipes, options and saved files
    title: ClassVar[str]
    when_to_use: ClassVar[str]
    description: ClassVar[str]  # the end of a report's sentence "The method was …"
    # How k is chosen, as the end of the sentence "The choice goes by …".
    k_criterion: ClassVar[str]
    # The papers cited for the method, which report/references.py lists.
    papers: ClassVar[tuple[str, ...]] = ()
    k_papers: ClassVar[tuple[str, ...]] = ()  # the papers cited for the way in which k is chosen
    # The class of the fitted object that labels rows and writes the saved model's record.
    labeller: ClassVar[type[Labeller]]

    # Whether a row gets the label of its nearest centre. Size limits need this.
    by_nearest_center: ClassVar[bool] = False
    # Whether an SQL query can label the rows, by finding the nearest of some stored points.
    has_sql: ClassVar[bool] = False
    # Whether the method minimises squared distances to the centres, which favours round clusters.
    lowers_cost: ClassVar[bool] = False
    # Whether the method uses the recipe's choice of distance. If not, it gets the plain points.
    uses_distance: ClassVar[bool] = True
    # Whether giving a column more weight changes the clusters.
    uses_column_weights: ClassVar[bool] = True
    # Whether `fit` accepts a weight for each row, such as a survey weight.
    takes_row_weights: ClassVar[bool] = False
    # Whether the method chooses the number of clusters itself, with k as the upper limit.
    k_is_ceiling: ClassVar[bool] = False
    # Whether the curve over k shows the sum of squared distances. If not, it shows the BIC.
    curve_is_cost: ClassVar[bool] = True
    # Whether the method can give a dendrogram of its clusters.
    builds_tree: ClassVar[bool] = False
    # Whether a cluster may be curved, so that its mean lies outside it.
    follows_curves: ClassVar[bool] = False
    # Whether the map outlines each cluster with an ellipse.
    draws_ellipses: ClassVar[bool] = False
    # Whether the fitted model holds rows of the table. If so, no model file is written.
    stores_rows: ClassVar[bool] = False
    # Whether the method fits a mixture by maximum likelihood, with the recipe's form of covariance.
    maximizes_likelihood: ClassVar[bool] = False
    # The form of covariance that a mixture has unless the recipe names one.
    usual_covariance: ClassVar[str] = ""
    # Whether each level of a rating gets a probability. Such a method takes ratings as they were
    # given, and places a row by any one known column.
    models_answers: ClassVar[bool] = False

    def __init__(
        self,
        points: Floats,
        seed: int,
        weights: Floats | None = None,
        *,
        columns: Columns = (),
        gaps: Gaps | None = None,
        covariance: str = "usual",
    ) -> None:
        """Take points of shape (n, d), which are never changed, and a weight for each, if any.

        `columns` and `gaps` are given only in the plain distance, since a metric mixes the columns.
        """
        self.columns, self.gaps = columns, gaps
        self.covariance = self.usual_covariance if covariance == "usual" else covariance
        self.points, self.seed, self.weights = points, seed, weights
        # The rows, each repeated according to its weight.
        self.unweighted = unweighted(points, weights)

    @abstractmethod
    def fit(self, k: int, progress: Progress) -> Fit:
        """Find k clusters. Raise `UserError` if the points have too few distinct rows."""

    def refit(self, k: int, progress: Progress) -> Fit:
        """Find k clusters in a resample, without checking that it has enough rows for that many."""
        return self.fit(k, progress)

    @abstractmethod
    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """Return the suggested number of clusters, with the reason for it."""

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        """Yield each k from 1 with its value for the elbow plot; by default the k-means cost."""
        return self.engine(progress).costs(k_max, progress)

    def proves_groups(self, progress: Progress) -> bool:
        """Return whether this method finds evidence of groups that a test by k-means would miss."""
        return False

    def dendrogram(self, most_leaves: int, progress: Progress) -> Dendrogram | None:
        """Return the method's dendrogram, or None if it builds none or all points are the same."""
        return None

    @memoize
    def engine(self, progress: Progress) -> KMeansEngine:
        """Return k-means on the same points, on which any method may build."""
        return KMeansEngine(self.unweighted, self.seed, progress, self.columns)
