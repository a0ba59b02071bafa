"""Clusters rows by cutting their nearest-neighbour graph where empty space separates them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.connected.tree import GapTree, gap_tree
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.nearest import NearestCenter, squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.patches import SAMPLE, NearestPatch, ShapeSample, cover_with_patches
from kmeans_core.methods.row_limits import check_enough_rows, sample_notice
from kmeans_core.numerics.distances import cluster_centers, distinct_rows

# The numbers of patches (means of neighbouring rows) to try, as multiples of the square root of the
# number of rows. Fewer patches make a shorter model and query.
_PATCHES = (1, 2, 4)
# The share of the sample that may change cluster when rows are labelled by their nearest patch.
_MISPLACED = 0.001

# Empty space between groups is trusted only in tables within these limits, which come from the
# tuning set of tests/benchmarks/held_out.
_FEWEST_ROWS, _MOST_COLUMNS = 60, 10
# A column is too coarse if this share of the rows has one value: the steps between its values would
# pass for gaps between groups.
_HEAP = 0.05
# Rows with under this share of their variance across the main axis form a line, which falls apart
# by chance.
_THIN = 0.03
_LUMP = 0.85  # if one group holds this share of the rows, the other groups are only outliers


class Connected(Method):
    key = "connected"
    title = "Connected groups"
    when_to_use = "For groups of any shape that gaps keep apart, such as rings or bands."
    description = (
        "average linkage on a nearest-neighbour graph (Bonald et al. 2018), after which each "
        "cluster was covered with small k-means clusters, the nearest of which labels a row"
    )
    k_criterion = (
        "the gaps, which are cuts that meet far fewer links between neighbours than a cut through "
        "either side does (Karypis et al. 1999)"
    )
    papers, k_papers = ("Bonald",), ("Karypis",)
    labeller = NearestPatch
    has_sql = follows_curves = takes_row_weights = True
    uses_distance = False

    @one_blas_thread()
    def fit(self, k: int, progress: Progress) -> Fit:
        """Find k clusters. Row weights affect their centres, but not their borders."""
        sample = self.sample(progress)
        check_enough_rows(k, len(sample.points))
        patches, clusters = self._patches(self.tree(progress).cut(k), progress)
        patches = sample.order.restore_columns(patches)
        progress.report("Labelling the rows")
        nearest = NearestCenter(patches).labels(self.points, progress)
        in_use = np.bincount(nearest, minlength=len(patches)) > 0
        clusters[in_use] = np.unique(clusters[in_use], return_inverse=True)[1]
        labels = clusters[nearest]
        centers = cluster_centers(self.points, labels, progress, self.weights)
        fitted = min(len(labels), SAMPLE)
        return Fit(
            NearestPatch(centers, patches[in_use], clusters[in_use]),
            Assignment(labels, squared_distances(self.points, centers, labels, progress)),
            (*sample_notice("shape of each group", fitted, len(labels), "by where they fall"),),
        )

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        """Choose as many clusters as empty space separates, and at least 2."""
        groups, rows = self.tree(progress).count_groups(), len(self.sample(progress).points)
        if rows < 2:
            return Suggestion(1, "There are too few different rows to split.", {}, 0)
        if groups == 1:
            return Suggestion(2, "No gap parts the rows, so they are cut where thinnest.", {}, rows)
        limit = f", of which the nearest are joined to leave {k_max}" * (groups > k_max)
        reason = f"Gaps part the rows into {groups} connected groups{limit}."
        return Suggestion(min(groups, k_max), reason, {}, rows)

    def proves_groups(self, progress: Progress) -> bool:
        """Return whether empty space separates sizeable groups. The quick tests come first."""
        is_measured = all(column.kind == "number" for column in self.columns)
        if not (is_measured and 1 < self.points.shape[1] <= _MOST_COLUMNS):
            return False
        points = self.sample(progress).points
        heap = max(np.unique(column, return_counts=True)[1].max() for column in points.T)
        if len(points) < _FEWEST_ROWS or heap > _HEAP * len(points):
            return False
        variances = np.linalg.eigvalsh(np.cov(points.T))
        if variances[:-1].sum() < _THIN * variances.sum():
            return False
        tree = self.tree(progress)
        labels = tree.cut(tree.count_groups())
        sizes = np.bincount(labels[labels >= 0])
        return bool(sizes.max() <= _LUMP * sizes.sum())

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        for k in range(1, min(k_max, len(self.sample(progress).points)) + 1):
            yield k, self._cost(k, progress)

    @memoize
    def sample(self, progress: Progress) -> ShapeSample:
        """Return a sample of different rows. Copies would be each other's only neighbours."""
        drawn = ShapeSample.draw(self.points, self.columns, self.seed, progress)
        return replace(drawn, points=distinct_rows(drawn.points))

    @memoize
    @one_blas_thread()
    def tree(self, progress: Progress) -> GapTree:
        progress.report("Linking neighbouring rows")
        return gap_tree(self.sample(progress).points, progress)

    def _patches(self, labels: Ints, progress: Progress) -> tuple[Floats, Ints]:
        """Return as few local means of rows as reproduce the labels, and each mean's cluster."""
        points = self.sample(progress).points
        for factor in _PATCHES:
            count = factor * math.isqrt(len(points))
            patches, clusters = cover_with_patches(points, labels, count, self.seed, progress)
            placed = clusters[NearestCenter(patches).labels(points, progress)]
            if np.mean((placed != labels) & (labels >= 0)) <= _MISPLACED:
                break
        return patches, clusters

    @memoize
    def _cost(self, k: int, progress: Progress) -> float:
        squares = self.fit(k, progress).assignment.squared_distances
        return float(squares.sum() if self.weights is None else squares @ self.weights)
