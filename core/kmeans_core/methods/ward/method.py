"""Ward's method (Ward 1963): it keeps merging the two clusters whose union adds least to the cost.

The tree takes memory in the square of its leaves. So a large table is first reduced to
micro-clusters, as in BIRCH (Zhang, Ramakrishnan and Livny 1996), and those are the leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.dendrogram import Dendrogram
from kmeans_core.methods.k_scores import KScore, Suggestion, best_separated, count_groups
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.landmarks import NearestLandmark, fit_from_landmarks
from kmeans_core.methods.method import Method
from kmeans_core.methods.row_limits import check_enough_rows
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.silhouette import row_silhouettes
from kmeans_core.numerics.ward_linkage import WardLinkage, ward_linkage

MOST_LEAVES = 5_000  # the most leaves in Ward's tree, which then takes 200 MB and under a second
_MICRO_CLUSTERS = 1_000
_SCORED_ROWS = 2_000  # the size of the sample on which silhouettes choose k


@dataclass(frozen=True, eq=False)
class _RowTree:
    """Ward's tree, with the leaf that each row belongs to."""

    landmarks: Floats  # the tree's leaves: the distinct rows, or the means of micro-clusters
    nearest: Ints  # the index of the tree's leaf that is nearest to each row
    linkage: WardLinkage

    def cut(self, k: int) -> Ints:
        """Return the cluster of each leaf of the tree when it is cut into k clusters."""
        return self.linkage.labels(k)

    def top(self, k: int) -> Dendrogram:
        """Return the last k - 1 merges, with the clusters of `cut(k)` as their leaves."""
        n = self.linkage.n_leaves
        leaves, cut = np.unique(self.linkage.ancestors(k), return_inverse=True)
        nodes = np.append(leaves, np.arange(2 * n - k, 2 * n - 1))
        joins = nodes.searchsorted(self.linkage.children[n - k :])
        # Heights are defined as in SciPy and in R's ward.D2.
        heights = np.sqrt(2 * self.linkage.costs[n - k :])
        return Dendrogram(joins, heights, cut[self.nearest])


class Ward(Method):
    key = "ward"
    title = "Ward"
    when_to_use = "Builds a tree, so that each cluster lies whole inside one of fewer clusters."
    description = "Ward's hierarchical clustering (Ward 1963; ward.D2 in R)"
    k_criterion = "the highest silhouette (Rousseeuw 1987), or a near one with cleaner borders"
    papers, k_papers = ("Ward",), ("Rousseeuw",)
    labeller = NearestLandmark
    lowers_cost = stores_rows = builds_tree = True

    def fit(self, k: int, progress: Progress) -> Fit:
        tree = self.tree(progress)
        check_enough_rows(k, len(tree.landmarks))
        fit = fit_from_landmarks(self.points, tree.landmarks, tree.cut(k), tree.nearest, progress)
        if len(self.points) <= MOST_LEAVES:
            return fit
        text = f"Ward's tree joins {len(tree.landmarks):,} small groups of like rows, not each row."
        return replace(fit, notices=(Notice("sampled", text),))

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """Choose the k with the best silhouette, among those with no cluster of a few outliers."""
        tree, rows = self.tree(progress), sample_rows(len(self.points), _SCORED_ROWS, self.seed)
        sample, weights, options = self.points[rows], np.ones(len(rows)), []
        ks = range(2, min(k_max, len(tree.landmarks)) + 1)
        if not ks:
            return Suggestion(1, "There are too few different rows to split.", {}, 0)
        cuts = [np.unique(tree.cut(k)[tree.nearest[rows]], return_inverse=True)[1] for k in ks]
        for k, cut, widths in zip(
            ks, cuts, row_silhouettes(sample, cuts, weights, progress), strict=True
        ):
            options.append(KScore(k, sample, weights, cut, cluster_centers(sample, cut), widths))
        clean = [
            option for option in options if count_groups(np.bincount(option.labels)) == option.k
        ]
        k, reason, criterion = best_separated(clean or options)
        silhouettes = {option.k: option.silhouette for option in options}
        return Suggestion(k, reason, silhouettes, len(rows), criterion)

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        for k in range(1, min(k_max, len(self.tree(progress).landmarks)) + 1):
            yield k, self._cost(k, progress)

    def dendrogram(self, most_leaves: int, progress: Progress) -> Dendrogram | None:
        tree = self.tree(progress)
        return tree.top(min(most_leaves, len(tree.landmarks))) if len(tree.landmarks) > 1 else None

    @memoize
    @one_blas_thread()
    def tree(self, progress: Progress) -> _RowTree:
        progress.report("Building the tree")
        landmarks, nearest = self._landmarks(progress)
        linkage = ward_linkage(landmarks, np.bincount(nearest).astype(float), progress)
        return _RowTree(landmarks, nearest, linkage)

    def _landmarks(self, progress: Progress) -> tuple[Floats, Ints]:
        """Return the leaves of the tree, and the index of each row's nearest leaf."""
        if len(self.points) <= MOST_LEAVES:
            candidates = self.points
        else:
            cells = self.engine(progress).micro_clusters(_MICRO_CLUSTERS, progress)
            candidates = cells.table.points
        candidates = distinct_rows(candidates)
        nearest = NearestCenter(candidates).labels(self.points, progress)
        in_use = np.bincount(nearest, minlength=len(candidates)) > 0
        return candidates[in_use], (np.cumsum(in_use) - 1)[nearest]

    @memoize
    def _cost(self, k: int, progress: Progress) -> float:
        return float(self.fit(k, progress).assignment.squared_distances.sum())
