"""Defines a fitted mixture, which gives each row a probability of each class."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import BadRecord, Record, array_from, from_record, to_record
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.methods.labeller import Assignment
from kmeans_core.methods.mixture.items import Item, number_columns
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.numerics.blocks import blocks

# The share of the mean precision added to the diagonal, so that missing columns that repeat each
# other can still be solved for.
_RIDGE = 1e-9


@dataclass(frozen=True)
class _Stored:
    weights: list[float]
    axes: list[list[float]]
    covariances: list[list[list[float]]]
    places_gaps: bool = False
    items: tuple[Item, ...] = ()
    answer_probabilities: list[list[float]] | None = None
    statistics: FitStatistics | None = None


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gives each row the class that most probably made it.

    Within a class, the items are independent of each other and of the numbers, which are Gaussian.
    """

    centers: Floats  # the clusters' means; shape (k, d)
    weights: Floats  # each cluster's share of the mixture
    axes: Floats  # the directions in which the clusters have a shape; shape (d, r)
    shapes: Floats  # each cluster's covariance of `points @ axes`; shape (k, r, r)
    places_gaps: bool = False  # whether the mixture itself labels the rows with missing values
    items: tuple[Item, ...] = ()  # the categorical columns, whose rows of `axes` are 0
    # Each cluster's probability of each answer, question after question; shape (k, levels).
    answer_probabilities: Floats | None = None
    statistics: FitStatistics | None = None  # the fit's log-likelihood, BIC and other figures

    def probabilities_by_item(self) -> list[tuple[Item, Floats]]:
        """Return each item with its levels' probabilities, in shape (k, levels)."""
        if self.answer_probabilities is None:
            return []
        ends = np.cumsum([item.n_levels for item in self.items])[:-1]
        return [*zip(self.items, np.hsplit(self.answer_probabilities, ends), strict=True)]

    def _log_answers(self, points: Floats, gaps: Mask | None = None) -> Floats:
        """Return shape (n, k): the log probability of each row's known answers."""
        logs = np.zeros((len(points), len(self.weights)))
        for item, probabilities in self.probabilities_by_item():
            # Add a last row of zeros, so that a missing answer (code -1) adds nothing to the log
            # probability.
            table = np.vstack([np.log(probabilities).T, np.zeros(len(self.weights))])
            logs += table.take(item.codes(points, gaps), axis=0)
        return logs

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        n, k = len(points), len(self.centers)
        labels, memberships = np.empty(n, np.int32), np.empty((n, k))
        roots = np.linalg.cholesky(self.shapes)
        whiteners = np.linalg.inv(roots)
        log_peaks = np.log(self.weights) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        origin = self.centers[self.weights.argmax()]
        offsets = whiteners @ ((self.centers - origin) @ self.axes)[:, :, None]
        for rows in blocks(n, max(points.shape[1], k * self.axes.shape[1]), progress):
            scores = log_peaks[:, None] + self._log_answers(points[rows]).T
            if self.axes.size:
                white = whiteners @ ((points[rows] - origin) @ self.axes).T - offsets
                scores -= 0.5 * np.einsum("kri,kri->ki", white, white)
            labels[rows] = scores.argmax(axis=0)
            densities = np.exp(scores - scores.max(axis=0))
            memberships[rows] = (densities / densities.sum(axis=0)).T
        squares = squared_distances(points, self.centers, labels, progress)
        return Assignment.of(labels, squares, memberships)

    def assign_with_gaps(
        self, points: Floats, gaps: Mask, progress: Progress = SILENT
    ) -> Assignment:
        """Label rows by the marginal density of their known cells in each class."""
        n, k = len(points), len(self.weights)
        labels, squares, memberships = np.empty(n, np.int32), np.empty(n), np.empty((n, k))
        for rows in blocks(n, points.shape[1], progress):
            scores = self._scores_with_gaps(points[rows], gaps[rows], progress)
            labels[rows] = scores.argmax(axis=1)
            densities = np.exp(scores - scores.max(axis=1, keepdims=True))
            memberships[rows] = densities / densities.sum(axis=1, keepdims=True)
            offsets = np.where(gaps[rows], 0, points[rows] - self.centers[labels[rows]])
            squares[rows] = np.square(offsets).sum(axis=1)
        return Assignment.of(labels, squares, memberships)

    def _scores_with_gaps(self, points: Floats, gaps: Mask, progress: Progress) -> Floats:
        """Return shape (n, k): the log of each class's share times its marginal density."""
        scores = np.log(self.weights) + self._log_answers(points, gaps)
        in_numbers = np.zeros_like(gaps)
        numbers = number_columns(self.items, points.shape[1])
        in_numbers[:, numbers] = gaps[:, numbers]
        counts, rank = in_numbers.sum(axis=1), self.axes.shape[1]
        # Skip rows that lack as many cells as the mixture has axes, since they could lie anywhere
        # along them.
        for count in np.unique(counts[counts < rank]):
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), points.shape[1] + count * rank, progress):
                rows = alike[block]
                scores[rows] += self._log_marginals(points[rows], in_numbers[rows])
        return scores

    def _log_marginals(self, points: Floats, gaps: Mask) -> Floats:
        """Return shape (n, k): the log density of the known cells, up to a constant.

        All rows must lack the same number of cells. Each missing cell takes its likeliest value,
        by least squares, and the determinant allows for how closely that value is pinned down.
        """
        missing = np.nonzero(gaps)[1].reshape(len(points), gaps[0].sum())
        roots = np.linalg.cholesky(self.shapes)
        # Each cluster's whitening matrix; shape (k, d, r).
        whiteners = self.axes @ np.linalg.inv(roots).mT
        ridge = _RIDGE * np.square(whiteners).sum(axis=2).mean() * np.eye(missing.shape[1])
        logs = np.empty((len(points), len(roots)))
        for cluster, (whitener, root) in enumerate(zip(whiteners, roots, strict=True)):
            white = np.where(gaps, 0, points - self.centers[cluster]) @ whitener
            # The rows of the whitening matrix that belong to the missing cells; shape (n, missing
            # cells, r).
            free = whitener[missing]
            precision, pull = free @ free.mT + ridge, free @ white[:, :, None]
            explained = (pull * np.linalg.solve(precision, pull)).sum(axis=(1, 2))
            squares = np.square(white).sum(axis=1) - explained
            log_volume = np.log(root.diagonal()).sum() + np.linalg.slogdet(precision)[1] / 2
            logs[:, cluster] = -squares / 2 - log_volume
        return logs

    def reordered(self, order: Ints) -> Self:
        answers = self.answer_probabilities
        return replace(
            self,
            centers=self.centers[order],
            weights=self.weights[order] / self.weights[order].sum(),
            shapes=self.shapes[order],
            answer_probabilities=None if answers is None else answers[order],
        )

    def shifted(self, shift: Floats) -> Self:
        """Return the mixture for points from which the row `shift` is subtracted."""
        items = tuple(item.shifted(shift) for item in self.items)
        return replace(self, centers=self.centers - shift, items=items)

    def record(self) -> Record:
        answers = self.answer_probabilities
        stored = _Stored(
            self.weights.tolist(),
            self.axes.tolist(),
            self.shapes.tolist(),
            self.places_gaps,
            self.items,
            None if answers is None else answers.tolist(),
            self.statistics,
        )
        return {"mixture": to_record(stored)}

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        stored, (k, d) = from_record(record.get("mixture"), _Stored, "mixture"), centers.shape
        weights = array_from(stored.weights, "mixture.weights", k)
        axes, shapes, answers = np.zeros((d, 0)), np.zeros((k, 0, 0)), None
        if len(number_columns(stored.items, d)):
            axes = array_from(stored.axes, "mixture.axes", d, -1)
            shapes = array_from(stored.covariances, "mixture.covariances", k, *[axes.shape[1]] * 2)
        if weights.min() <= 0 or (np.linalg.eigvalsh(shapes) <= 0).any():
            raise BadRecord("mixture: Expected positive weights and covariances")
        if stored.items:
            levels = sum(item.n_levels for item in stored.items)
            place = "mixture.answer_probabilities"
            answers = array_from(stored.answer_probabilities or [], place, k, levels)
            if answers.min() <= 0 or not all(_is_sound(item, d) for item in stored.items):
                raise BadRecord("mixture.items: Expected columns' levels, and their probabilities")
        return cls(
            centers, weights, axes, shapes, stored.places_gaps, stored.items, answers,
            stored.statistics,
        )  # fmt: skip


def _is_sound(item: Item, width: int) -> bool:
    """Return whether an item is of one kind, has rising values, and lies within the points."""
    is_of_one_kind = bool(item.values) != bool(item.thresholds)
    is_inside = item.start >= 0 and item.span.stop <= width
    return is_of_one_kind and is_inside and bool((np.diff(item.values) >= 0).all())
