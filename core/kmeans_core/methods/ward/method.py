"""Ward's method (Ward 1963): again and again, the two clusters whose union costs least are joined.

SciPy builds the tree. A large table is first boiled down to micro-clusters, as in BIRCH (Zhang,
Ramakrishnan and Livny 1996), because the tree takes memory in the square of its leaves.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.dendrogram import Dendrogram
from kmeans_core.methods.k_scores import Option, Suggestion, best_separated, count_groups
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.landmarks import NearestLandmark, fit_from_landmarks
from kmeans_core.methods.method import Method
from kmeans_core.methods.row_limits import check_enough_rows
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.silhouette import row_silhouettes

MOST_LEAVES = 5_000  # SciPy then takes 200 MB and about a second
_MICRO_CLUSTERS = 1_000
_LEAVES_A_MICRO_CLUSTER = 3  # on average
_SCORED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Linkage:
    landmarks: Floats  # the distinct rows, or the micro-clusters
    nearest: Ints  # each row's landmark
    merges: Floats  # SciPy's linkage matrix, whose leaves are copies of the landmarks
    leaves: Ints  # one leaf of each landmark

    def cut(self, k: int) -> Ints:
        """Each landmark's cluster, once all merges but the last k - 1 are made."""
        return np.unique(self._nodes(k), return_inverse=True)[1]

    def top(self, k: int) -> Dendrogram:
        """The last k - 1 merges, with the clusters of `cut(k)` as their leaves."""
        nodes, cut = np.unique(self._nodes(k), return_inverse=True)
        last = self.merges[len(self.merges) + 1 - k :]
        kept_nodes = np.append(
            nodes, np.arange(2 * len(self.merges) + 2 - k, 2 * len(self.merges) + 1)
        )
        return Dendrogram(kept_nodes.searchsorted(last[:, :2]), last[:, 2], cut[self.nearest])

    def _nodes(self, k: int) -> Ints:
        n_leaves = len(self.merges) + 1
        roots = np.arange(2 * n_leaves - 1)
        for step in reversed(range(n_leaves - k)):
            roots[self.merges[step, :2].astype(np.intp)] = roots[n_leaves + step]
        return roots[self.leaves]


class Ward(Method):
    key = "ward"
    title = "Ward"
    when_to_use = "Builds a tree, so that each cluster lies whole inside one of fewer clusters."
    description = "Ward's hierarchical clustering (Ward 1963)"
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
        """The cut with the best silhouette, among those that give no outliers a cluster."""
        tree, rows = self.tree(progress), sample_rows(len(self.points), _SCORED_ROWS, self.seed)
        sample, weights, options = self.points[rows], np.ones(len(rows)), []
        ks = range(2, min(k_max, len(tree.landmarks)) + 1)
        if not ks:
            return Suggestion(1, "There are too few different rows to split.", {}, 0)
        cuts = [np.unique(tree.cut(k)[tree.nearest[rows]], return_inverse=True)[1] for k in ks]
        for k, cut, widths in zip(
            ks, cuts, row_silhouettes(sample, cuts, weights, progress), strict=True
        ):
            options.append(Option(k, sample, weights, cut, cluster_centers(sample, cut), widths))
        clean = [
            option for option in options if count_groups(np.bincount(option.labels)) == option.k
        ]
        k, reason = best_separated(clean or options)
        return Suggestion(k, reason, {option.k: option.silhouette for option in options}, len(rows))

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        for k in range(1, min(k_max, len(self.tree(progress).landmarks)) + 1):
            yield k, self._cost(k, progress)

    def dendrogram(self, most_leaves: int, progress: Progress) -> Dendrogram | None:
        tree = self.tree(progress)
        return tree.top(min(most_leaves, len(tree.landmarks))) if len(tree.landmarks) > 1 else None

    @memoize
    @one_blas_thread()
    def tree(self, progress: Progress) -> Linkage:
        from scipy.cluster.hierarchy import linkage

        progress.report("Building the tree")
        landmarks, nearest = self._landmarks(progress)
        # SciPy takes no weights. Copies of a landmark join first, at no cost, and so weigh for it.
        copies = np.bincount(nearest)
        if len(self.points) > MOST_LEAVES:
            share = _LEAVES_A_MICRO_CLUSTER * _MICRO_CLUSTERS / len(self.points)
            copies = np.maximum(np.rint(copies * share), 1).astype(np.intp)
        leaves = np.repeat(landmarks, copies, axis=0)
        merges = np.empty((0, 4))
        if len(leaves) > 1:
            merges = run_cancellable(partial(linkage, leaves, "ward"), progress)
        return Linkage(landmarks, nearest, merges, np.cumsum(copies) - 1)

    def _landmarks(self, progress: Progress) -> tuple[Floats, Ints]:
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
