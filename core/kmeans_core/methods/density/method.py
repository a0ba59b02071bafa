"""Clusters by density with HDBSCAN (Campello, Moulavi and Sander 2013).

scikit-learn finds the clusters and the noise in a sample. Means of neighbouring rows then summarise
them, so that every row, now or later, is labelled by one rule and the model holds no rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.density.labeller import DensePatches, patch_radii
from kmeans_core.methods.k_scores import Suggestion
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.patches import FEWEST_ROWS, ShapeSample, cover_with_patches
from kmeans_core.methods.row_limits import sample_notice
from kmeans_core.numerics.distances import cluster_centers

_SMALLEST_SHARE = 0.02  # the least share of the rows that a cluster must hold
_NEIGHBOURS = 10  # the most neighbours by which a row's density is measured
# The number of patches (means of neighbouring rows), as a multiple of the square root of the number
# of rows.
_PATCHES = 4

_NO_GROUPS = Notice(
    "no-dense-groups",
    "No region is denser than its surroundings, so all rows are in one cluster.",
    (Fix("Use k-means", "recipe", {"method": "kmeans"}),),
)


class Density(Method):
    key = "density"
    title = "Density"
    when_to_use = "HDBSCAN. Finds dense groups of any shape, and leaves scattered rows out."
    description = (
        "HDBSCAN (Campello et al. 2013) with clusters of at least 2% of the rows, after which each "
        "cluster was covered with small k-means clusters, the nearest of which labels a row or "
        "leaves it out as noise"
    )
    k_criterion = "how long each cluster lasts as the density rises"
    papers = ("Campello",)
    labeller = DensePatches
    k_is_ceiling = follows_curves = True
    uses_distance = False

    @one_blas_thread()
    def fit(self, k: int, progress: Progress) -> Fit:
        """Find up to k clusters. The assignment gives noise rows their nearest cluster too."""
        sample, found = self._sample(progress), self._at_most(k, progress)
        count = _PATCHES * math.isqrt(len(found))
        patches, clusters = cover_with_patches(sample.points, found, count, self.seed, progress)
        radii = patch_radii(sample.points, found < 0, patches, progress)
        means = cluster_centers(patches, clusters, progress)
        restore = sample.order.restore_columns
        labeller = DensePatches(restore(means), restore(patches), clusters, radii)

        progress.report("Labelling the rows")
        points = self.points
        labels = labeller.assign(points, progress).labels
        is_kept = ~labeller.noise(points, None, progress)
        centers = cluster_centers(points, labels, progress, is_kept.astype(float))
        filled = np.flatnonzero(np.bincount(labels[is_kept]))
        labeller = replace(labeller, centers=centers).reordered(filled)
        # Handle a cluster that is empty because all of its rows lie nearer to other clusters' local
        # means.
        if len(filled) < len(means):
            labels = labeller.assign(points, progress).labels
        squares = squared_distances(points, labeller.centers, labels, progress)
        notices = (
            *[_NO_GROUPS] * (k > 1 and not self._at_most(len(found), progress).any()),
            *sample_notice("density", len(found), len(points), "by where they fall"),
        )
        return Fit(labeller, Assignment(labels, squares), notices)

    def suggest(self, k_max: int, progress: Progress) -> Suggestion:
        labels = self._at_most(k_max, progress)
        k = int(labels.max()) + 1
        reason = f"{k} regions are denser than their surroundings."
        return Suggestion(k, reason if k > 1 else "No dense groups stand apart.", {}, len(labels))

    def curve(self, k_max: int, progress: Progress) -> Iterator[tuple[int, float]]:
        """Yield each k with the sum of squares of up to k clusters, noise joining the nearest."""
        most = self.suggest(k_max, progress).k
        for k in range(1, most + 1):
            yield k, self._cost(k, progress)

    @memoize
    def _cost(self, k: int, progress: Progress) -> float:
        return float(self.fit(k, progress).assignment.squared_distances.sum())

    @memoize
    def _sample(self, progress: Progress) -> ShapeSample:
        return ShapeSample.draw(self.points, self.columns, self.seed, progress)

    def _at_most(self, k: int, progress: Progress) -> Ints:
        """Return HDBSCAN's labels, with its minimum cluster size raised until at most k remain."""
        smallest = max(FEWEST_ROWS, round(_SMALLEST_SHARE * len(self._sample(progress).points)))
        neighbours = min(smallest, _NEIGHBOURS)
        while (labels := self._hdbscan(smallest, neighbours, progress)).max() >= k:
            sizes = np.sort(np.bincount(labels[labels >= 0]))
            smallest = max(smallest, int(sizes[-k - 1])) + 1
        return labels

    @memoize
    def _hdbscan(self, smallest: int, neighbours: int, progress: Progress) -> Ints:
        """Return the sample's labels, with -1 for noise, or all zeros if it has no two clusters."""
        from sklearn.cluster import HDBSCAN

        progress.report("Finding dense regions")
        points = self._sample(progress).points
        if len(points) < 2 * smallest:
            return np.zeros(len(points), int)
        finder = HDBSCAN(min_cluster_size=smallest, min_samples=neighbours, copy=True)
        labels: Ints = run_cancellable(partial(finder.fit_predict, points), progress)
        return labels if labels.max() > 0 else np.zeros(len(points), int)
