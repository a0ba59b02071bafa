"""Detects long, tilted or curved groups that round clusters cut across.

It draws rough versions of such groups with NumPy alone, which is quick. It also returns the test
that they passed, so that a caller can check whether a real method finds them too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import Progress, Unreported
from kmeans_core.insight.verdict.islands import islands
from kmeans_core.methods.columns import Columns, category_spans
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.trials.choice import adapted_metric
from kmeans_core.numerics.contingency import cross_table
from kmeans_core.numerics.covariance import covariance, decorrelating_matrix
from kmeans_core.numerics.distances import cluster_centers, distinct_rows
from kmeans_core.numerics.neighbours import crossing_share, nearest_neighbours
from kmeans_core.numerics.smoothing import smooth_sample
from kmeans_core.numerics.valleys import VALLEY, has_valleys

# These limits were set so that generated tables with round groups, or with none, are not reported
# to have oval or curved groups.
_FEWEST_ROWS, _MOST_COLUMNS, _MOST_K = 60, 20, 10
_ROWS_A_NUMBER = 10  # the rows needed for each cluster and column to estimate a cluster's shape
_OTHER_KS = (5, 4, 3, 2)  # the numbers of groups to try beside the present one
# Each oval or curved group must hold this share of the rows, and as many rows must change group.
_LEAST_SHARE = 0.04
# "Doubt" is the mean probability that a row belongs to another cluster than its own.
_MOST_DOUBT = 0.02  # the most doubt (see above) that well separated groups may have
# If rows belong to another cluster with a higher mean probability than this, other numbers of
# groups are tried too.
_POOR_DOUBT = 0.06
_MOST_CROSSING = 0.003  # curved groups may separate this share of the pairs of nearest neighbours
_MOST_CLIPPED = 0.025  # the largest share of the rows that clipping piles at one end of a column
# Oval groups are reported only if rows are this many times less likely to be misplaced in them than
# in round ones.
_CLEARLY = 2


@dataclass(frozen=True, eq=False)
class Misfit:
    """The finding that the rows hold k groups which are not round."""

    shape: Literal["curved", "elliptical"]
    k: int
    # A function that takes the sample's labels, and tells whether they match the oval or curved
    # groups that were found.
    is_mended_by: Callable[[Ints], bool]


def find_misfit(
    sample: Floats, columns: Columns, labels: Ints, seed: int, progress: Progress
) -> Misfit | None:
    """Return the groups that the present clusters, `labels`, cut across, or None if there are none.

    If all labels are 0, any groups that are not round are returned.
    """
    if not 1 < sample.shape[1] <= _MOST_COLUMNS or len(sample) < _FEWEST_ROWS:
        return None
    if len(distinct_rows(sample)) < _FEWEST_ROWS:
        return None
    trial = _Trial(sample, columns, labels, np.ones(len(sample), bool), seed, progress)
    if trial.doubt > _MOST_DOUBT / 2 and (misfit := trial.curves()):
        return misfit
    if 0 < (clipped := _is_clipped(sample)).mean() < 0.5:
        trial = _Trial(sample, columns, labels, ~clipped, seed, progress)
    own = [k for k in [int(labels.max()) + 1] if 1 < k <= _MOST_K]
    for k in dict.fromkeys([*own, *_OTHER_KS]) if trial.doubt > _POOR_DOUBT else own:
        if misfit := trial.ellipses(k, trial.doubt):
            # One more group is tried, since k-means often merges two tilted groups.
            return trial.ellipses(k + 1, 1.0) or misfit
    return None


class _Trial:
    """Searches one sample for oval or curved groups.

    A little noise is added to rounded values first, so that the steps of a rating or a count do not
    look like gaps between groups.
    """

    def __init__(
        self,
        sample: Floats,
        columns: Columns,
        labels: Ints,
        judged: Mask,
        seed: int,
        progress: Progress,
    ) -> None:
        kept, self._smooth = smooth_sample(sample[judged], category_spans(columns), seed, progress)
        self._kept = np.flatnonzero(judged)[kept]
        self._sample, self._labels = sample[self._kept], _renumbered(labels[self._kept])
        self._white = self._smooth @ decorrelating_matrix(self._smooth)
        self._columns, self._seed, self._progress = columns, seed, progress
        self.doubt = _doubt(self._white, self._labels) if self._labels.any() else 1.0

    def ellipses(self, k: int, present_doubt: float) -> Misfit | None:
        """Return a finding of oval groups, if k of them separate much better than k round ones."""
        sample, white = self._sample, self._white
        if len(white) < _ROWS_A_NUMBER * k * white.shape[1]:
            return None
        round_labels = self._round_labels(k)
        metric = adapted_metric(sample, k, self._seed, Unreported(self._progress), self._columns)
        adapted = quick_fit(sample @ metric, k, self._seed, progress=self._progress)
        sketches = [adapted.labels, _redrawn_by_shape(white, round_labels)]
        best = min(_doubt(white, sketch) for sketch in sketches)
        before = min(_doubt(white, round_labels), present_doubt)
        enough = min(_MOST_DOUBT, before / _CLEARLY, 1.3 * best + 0.001)

        def mends(found: Ints) -> bool:
            is_sure = _doubt(white, found) <= enough
            return is_sure and self._differs(found, round_labels) and _stand_apart(white, found)

        if not any(map(mends, sketches)):
            return None
        return Misfit("elliptical", k, lambda labels: mends(labels[self._kept]))

    def curves(self) -> Misfit | None:
        """Return a finding of curved groups, such as rings, if the rows form separate ones."""
        if self._labels.any() and self._crossing(self._labels) <= _MOST_CROSSING:
            return None
        few = (sketch for sketch in islands(self._neighbours) if sketch.max() < _MOST_K)
        if not (sketches := [sketch for sketch in few if self._follows_curves(sketch)]):
            return None
        k = int(min(sketches, key=self._crossing).max()) + 1  # a tie goes to more groups
        return Misfit("curved", k, lambda labels: self._follows_curves(labels[self._kept]))

    def _follows_curves(self, found: Ints) -> bool:
        crossing = self._crossing(found)
        # Reject groups that ellipses describe well: those are round clusters joined together, and
        # not curved.
        if crossing > _MOST_CROSSING or _doubt(self._white, found) < 2 * _MOST_DOUBT:
            return False
        round_labels = self._round_labels(int(found.max()) + 1)
        # Rows along one line break into pieces by chance. K-means separates few neighbours there
        # too, so groups count as curved only if it separates clearly more than they do.
        parts_more = self._crossing(round_labels) > 2 * _MOST_CROSSING + 4 * crossing
        return parts_more and self._differs(found, round_labels)

    def _differs(self, found: Ints, round_labels: Ints) -> bool:
        """Return whether the groups found are sizeable and differ from those of k-means."""
        k, sample = int(max(found.max(), round_labels.max())) + 1, self._sample
        counts = cross_table(found, k, round_labels, k)
        moved = len(found) - min(counts.max(axis=0).sum(), counts.max(axis=1).sum())
        if min(counts.sum(axis=1).min(), moved) < _LEAST_SHARE * len(found):
            return False
        return not any(_is_heap(sample[found == i], sample[found != i]) for i in range(k))

    def _round_labels(self, k: int) -> Ints:
        return quick_fit(self._sample, k, self._seed, progress=self._progress).labels

    def _crossing(self, labels: Ints) -> float:
        return crossing_share(self._neighbours, labels)

    @cached_property
    def _neighbours(self) -> Ints:
        return nearest_neighbours(self._smooth, self._progress)


def _is_clipped(sample: Floats) -> Mask:
    """Return which rows clipping has piled at the end of a column, which distorts thin groups."""
    at_ends = sample == np.array([[sample.min(axis=0)], [sample.max(axis=0)]])
    counts = at_ends.sum(axis=1, keepdims=True)
    return (at_ends & (counts > 1) & (counts <= _MOST_CLIPPED * len(sample))).any(axis=(0, 2))


def _redrawn_by_shape(white: Floats, labels: Ints) -> Ints:
    """Return labels after moving each row to its likeliest Gaussian cluster until none moves.

    This is the classification EM algorithm (Celeux and Govaert 1992).
    """
    for _ in range(20):
        before, labels = labels, _renumbered(_gaussians(white, labels).assign(white).labels)
        if np.array_equal(before, labels):
            break
    return labels


def _gaussians(white: Floats, labels: Ints) -> Mixture:
    sizes, axes = np.bincount(labels), np.eye(white.shape[1])
    shapes = [covariance(white[labels == i]) + axes / size / 10 for i, size in enumerate(sizes)]
    return Mixture(cluster_centers(white, labels), sizes / len(labels), axes, np.array(shapes))


def _doubt(white: Floats, labels: Ints) -> float:
    """Return the mean probability that a row belongs to another cluster than its own.

    Each cluster is taken as a Gaussian, and counts equally whatever its size.
    """
    labels = _renumbered(labels)
    found = _gaussians(white, labels).assign(white)
    assert found.probabilities is not None
    doubts = np.where(found.labels == labels, 1 - found.probabilities, found.probabilities)
    return float(np.mean(np.bincount(labels, doubts) / np.bincount(labels)))


def _stand_apart(white: Floats, labels: Ints) -> bool:
    """Return whether the density dips between all clusters.

    Sure membership is not enough: a long tail cut off its own group has that, but no dip.
    """
    inside = white - cluster_centers(white, labels)[labels]
    points = white @ decorrelating_matrix(inside)
    centers = cluster_centers(points, labels)
    # Small samples show shallow dips by chance, so they must show deeper ones.
    depth = VALLEY if len(points) >= 2 * _ROWS_A_NUMBER * centers.size else VALLEY / 2
    return has_valleys(points, np.ones(len(points)), labels, centers, depth)


def _is_heap(members: Floats, others: Floats) -> bool:
    """Return whether one repeated value sets the members apart, such as a 0 for "unknown"."""
    usual = np.quantile(members, 0.5, axis=0, method="lower")
    return bool((np.mean(members == usual, axis=0) - np.mean(others == usual, axis=0)).max() > 0.5)


def _renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
