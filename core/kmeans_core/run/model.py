"""Defines the model: all that a run learned, which is enough to label new rows.

The clusters as fitted or split are called *parts*. Merges map them to those that users see.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.kmeans.nearest import NearestCenter, squared_distances
from kmeans_core.methods.labeller import Assignment, GapAssigner, Labeller, NoiseFinder
from kmeans_core.methods.size_limits.priced_centers import PricedCenters
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.run.anchors import Anchors

CLUSTER_LEFT_OUT = "its cluster was left out"
NOISE = "noise, too far from any dense group"


@dataclass(frozen=True, eq=False)
class Division:
    """Records the split of a cluster: each of its rows goes to the nearer of two new centres."""

    parts: tuple[int, ...]
    centers: Floats  # the centres of the two halves, after the distance metric


@dataclass(frozen=True, eq=False)
class PartMap:
    divisions: tuple[Division, ...]
    # The cluster shown for each fitted group (part); -1 if that group is left out or was split.
    cluster_of_part: tuple[int, ...]
    centers: Floats  # the clusters' centres, after the distance metric
    sizes: tuple[int, ...] = ()  # the number of rows that each fitted group had when it was made


@dataclass(frozen=True, eq=False)
class Model:
    """Labels rows: it scales them, applies the distance, finds their cluster and applies edits."""

    preparation: Preparation
    # The matrix, shape (d, d'), that gives the decorrelated or the adapted distance.
    metric: Floats | None
    labeller: Labeller
    names: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()  # the number of rows in each cluster when it was fitted
    anchors: Anchors | None = None  # the cluster means by which rows with missing values are placed
    # Maps the fitted clusters to the edited ones. None means that they are the same.
    part_map: PartMap | None = None

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def centers(self) -> Floats:
        """Return the clusters' centres, in the space after the metric."""
        return (self.part_map or self.labeller).centers

    @property
    def prices(self) -> Floats | None:
        """Return what a size limit adds to the squared distance from each centre, if any."""
        return self.labeller.prices if isinstance(self.labeller, PricedCenters) else None

    def reordered(self, order: Ints) -> Self:
        """Return the model with its clusters in `order`. It must have no names or edits yet."""
        anchors = self.anchors and replace(self.anchors, points=self.anchors.points[order])
        return replace(self, labeller=self.labeller.reordered(order), anchors=anchors)

    def noise(self, prepared: Prepared, progress: Progress = SILENT) -> Mask | None:
        """Return which points the method leaves in no cluster, or None if it never does so."""
        if not isinstance(self.labeller, NoiseFinder):
            return None
        return self.labeller.noise(prepared.points, prepared.gaps, progress)

    def place(
        self, prepared: Prepared, progress: Progress = SILENT, found: Assignment | None = None
    ) -> tuple[Prepared, Assignment]:
        """Return the rows that get a cluster, and their assignment.

        Pass `found` if the labeller has labelled these points already.
        """
        found = found or self.labeller.assign(apply_metric(prepared.points, self.metric), progress)
        if (noise := self.noise(prepared, progress)) is not None:
            prepared = prepared.without(noise, NOISE)
            found = Assignment(found.labels[~noise], found.squared_distances[~noise])
        if prepared.gaps is None and self.part_map is None:
            return prepared, found
        labels = parts = self.parts(prepared, found.labels, progress)
        squares, memberships = (
            found.squared_distances.copy(),
            self._memberships(prepared, found, progress),
        )
        if self.part_map:
            labels = np.array(self.part_map.cluster_of_part, np.int32)[parts]
            if (dropped := labels < 0).any():
                prepared = prepared.without(dropped, CLUSTER_LEFT_OUT)
                labels, parts = labels[~dropped], parts[~dropped]
                memberships = None if memberships is None else memberships[~dropped]
            points = apply_metric(prepared.points, self.metric)
            squares = squared_distances(points, self.centers, labels, progress)
        if prepared.gaps and self.anchors:
            rows, cells = prepared.gaps.rows, prepared.gaps.cells
            whole = np.where(cells, self.anchors.points[parts[rows]], prepared.points[rows])
            points = apply_metric(whole, self.metric)
            squares[rows] = squared_distances(points, self.centers, labels[rows], progress)
        return prepared, Assignment.of(labels, squares, memberships)

    def _memberships(
        self, prepared: Prepared, found: Assignment, progress: Progress
    ) -> Floats | None:
        """Return each row's probability of each cluster, added up over clusters that were merged.

        The probability of a cluster that was split goes to the half in which the row would fall.
        """
        if (memberships := found.memberships) is None:
            return None
        if prepared.gaps:
            own, memberships = self._own_placement(prepared, progress), memberships.copy()
            of_gaps = own.memberships if own else None
            memberships[prepared.gaps.rows] = np.nan if of_gaps is None else of_gaps
        if self.part_map is None:
            return memberships
        rows, clusters = np.arange(len(memberships)), np.array(self.part_map.cluster_of_part)
        # The extra last column collects the clusters that are left out.
        merged = np.zeros((len(rows), self.k + 1))
        for part, probabilities in enumerate(memberships.T):
            halves = self._after_splits(prepared, np.full(len(rows), part), progress)
            merged[rows, clusters[halves]] += probabilities
        return merged[:, :-1]

    def _own_placement(self, prepared: Prepared, progress: Progress) -> Assignment | None:
        """Return the method's own labels for the rows with missing values, if it gives any."""
        gaps = prepared.gaps
        if gaps and self.metric is None and isinstance(self.labeller, GapAssigner):
            return self.labeller.assign_with_gaps(prepared.points[gaps.rows], gaps.cells, progress)
        return None

    def parts(self, prepared: Prepared, found: Ints, progress: Progress) -> Ints:
        """Return each point's cluster before merges, allowing for missing values and for splits."""
        if prepared.gaps is None and self.part_map is None:
            return found
        parts, labeller = found.copy(), self.labeller
        if gaps := prepared.gaps:
            places_gaps = isinstance(labeller, GapAssigner) and labeller.places_gaps
            if places_gaps and (own := self._own_placement(prepared, progress)):
                parts[gaps.rows] = own.labels
            elif self.anchors:
                points, among = prepared.points[gaps.rows], range(len(labeller.centers))
                parts[gaps.rows] = self.anchors.nearest(
                    points, gaps.cells, among, self.prices, progress
                )
        return self._after_splits(prepared, parts, progress)

    def _after_splits(self, prepared: Prepared, parts: Ints, progress: Progress) -> Ints:
        """Relabel the rows of each split cluster by the half they fall in, in place."""
        gaps, count = prepared.gaps, len(self.labeller.centers)
        for division in self.part_map.divisions if self.part_map else ():
            inside = np.isin(parts, division.parts)
            if inside.any():
                points = apply_metric(prepared.points[inside], self.metric)
                parts[inside] = count + NearestCenter(division.centers).labels(points, progress)
            if gaps and self.anchors:
                places, halves = inside[gaps.rows], range(count, count + 2)
                rows = gaps.rows[places]
                parts[rows] = self.anchors.nearest(
                    prepared.points[rows], gaps.cells[places], halves, None, progress
                )
            count += 2
        return parts
