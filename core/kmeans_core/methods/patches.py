"""Describes clusters of any shape by patches, so that a model need hold no rows of the table.

A patch is the mean of a few neighbouring rows of one cluster. A row joins the cluster of its
nearest patch, so the patches trace a ring or a spiral as beads trace a string.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.columns import Columns, array_names
from kmeans_core.methods.kmeans.nearest import NearestCenter, squared_distances
from kmeans_core.methods.kmeans.search.starts import draw_centers
from kmeans_core.methods.labeller import Assignment
from kmeans_core.methods.landmarks import NearestLandmark
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.content_order import ContentOrder, content_order, stratified_sample
from kmeans_core.numerics.distances import cluster_centers

SAMPLE = 3_000  # the number of rows on which the clusters' shapes are found
# The fewest rows averaged into one patch, since the mean of fewer would reveal single people.
FEWEST_ROWS = 5
_LLOYD_STEPS = 6


@dataclass(frozen=True, eq=False)
class NearestPatch(NearestLandmark):
    """Labels each row by its nearest patch, which is the mean of a few neighbouring rows."""

    places_gaps = True

    def assign_with_gaps(
        self, points: Floats, gaps: Mask, progress: Progress = SILENT
    ) -> Assignment:
        """Label rows by the local mean (patch) that is nearest in the columns that they have."""
        labels = self.landmark_labels[self.nearest_by_known(points, gaps, progress)]
        return Assignment(labels, squared_distances(points, self.centers, labels, progress))

    def nearest_by_known(self, points: Floats, gaps: Mask, progress: Progress) -> Ints:
        """Return each row's nearest local mean (patch), ignoring `gaps`. The first wins a tie."""

        def choose(rows: slice) -> Ints:
            block, known = points[rows], ~gaps[rows]
            squares = [(np.square(block - patch) * known).sum(axis=1) for patch in self.landmarks]
            return np.argmin(squares, axis=0)

        width = len(self.landmarks) + 4 * points.shape[1]
        return np.concatenate([np.empty(0, int), *map_blocks(choose, len(points), width, progress)])


@dataclass(frozen=True, eq=False)
class ShapeSample:
    """Holds a sample of rows that is the same, in the same order, however the table was sorted."""

    points: Floats  # the sampled rows, with the columns too sorted by their content
    order: ContentOrder

    @classmethod
    def draw(cls, points: Floats, columns: Columns, seed: int, progress: Progress) -> Self:
        order = content_order(points, array_names(columns), progress)
        rows = stratified_sample(order.rows, SAMPLE, seed)
        return cls(np.ascontiguousarray(order.take(points, rows)), order)


def cover_with_patches(
    points: Floats, labels: Ints, count: int, seed: int, progress: Progress
) -> tuple[Floats, Ints]:
    """Return up to about `count` patches, and the cluster of each. Rows labelled -1 get none.

    Each cluster is divided by k-means, into a number of patches that goes by its size.
    """
    rng, found = np.random.default_rng(seed), []
    for cluster in range(labels.max() + 1):
        members = points[labels == cluster]
        wanted = min(round(count * len(members) / len(points)), len(members) // FEWEST_ROWS)
        start = draw_centers(members, np.ones(len(members)), max(wanted, 1), rng, progress)
        found.append(_settled_patches(members, start, progress))
    clusters = np.arange(len(found), dtype=np.int32).repeat([len(each) for each in found])
    return np.vstack(found), clusters


def _settled_patches(members: Floats, patches: Floats, progress: Progress) -> Floats:
    """Return local means (patches) after Lloyd's iterations, dropping any with too few rows."""
    steps = 0
    while steps < _LLOYD_STEPS:
        nearest = NearestCenter(patches).labels(members, progress)
        sizes = np.bincount(nearest, minlength=len(patches))
        if len(patches) > 1 and sizes.min() < FEWEST_ROWS:
            patches = np.delete(patches, sizes.argmin(), axis=0)
        else:
            patches, steps = cluster_centers(members, nearest, progress), steps + 1
    return patches
