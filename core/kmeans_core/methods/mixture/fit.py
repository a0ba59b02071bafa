"""Gaussian mixtures: clusters of any size, stretch and tilt, and a probability for each row."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import BadRecord, Record, array_from, from_record, to_record
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.mixture.search import MOST_AXES, MixtureSearch
from kmeans_core.methods.row_limits import check_enough_rows, sample_notice
from kmeans_core.numerics.blocks import blocks

# This share of the mean precision is added, so that missing columns that repeat each other can be
# solved for.
_RIDGE = 1e-9


@dataclass(frozen=True)
class _Stored:
    weights: list[float]
    axes: list[list[float]]
    covariances: list[list[list[float]]]
    places_gaps: bool = False


@dataclass(frozen=True, eq=False)
class Mixture:
    """Each row goes to the Gaussian that most probably made it."""

    centers: Floats  # the clusters' means; shape (k, d)
    weights: Floats  # each cluster's share of the mixture
    axes: Floats  # the directions in which the clusters have a shape; shape (d, r)
    shapes: Floats  # each cluster's covariance of `points @ axes`; shape (k, r, r)
    places_gaps: bool = False  # whether the mixture itself labels the rows with missing values

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        n, k = len(points), len(self.centers)
        labels, memberships = np.empty(n, np.int32), np.empty((n, k))
        roots = np.linalg.cholesky(self.shapes)
        whiteners = np.linalg.inv(roots)
        log_peaks = np.log(self.weights) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        origin = self.centers[self.weights.argmax()]
        offsets = whiteners @ ((self.centers - origin) @ self.axes)[:, :, None]
        for rows in blocks(n, max(points.shape[1], k * self.axes.shape[1]), progress):
            gaps = whiteners @ ((points[rows] - origin) @ self.axes).T - offsets
            scores = log_peaks[:, None] - 0.5 * np.einsum("kri,kri->ki", gaps, gaps)
            labels[rows] = scores.argmax(axis=0)
            densities = np.exp(scores - scores.max(axis=0))
            memberships[rows] = (densities / densities.sum(axis=0)).T
        squares = squared_distances(points, self.centers, labels, progress)
        return Assignment.of(labels, squares, memberships)

    def assign_with_gaps(
        self, points: Floats, gaps: Mask, progress: Progress = SILENT
    ) -> Assignment:
        """Label rows by the marginal density of their known cells under each Gaussian."""
        scores = np.tile(np.log(self.weights), (len(points), 1))
        counts, rank = gaps.sum(axis=1), self.axes.shape[1]
        # A row that lacks as many cells as there are axes could lie anywhere along them.
        for count in np.unique(counts[counts < rank]):
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), points.shape[1] + count * rank, progress):
                rows = alike[block]
                scores[rows] += self._log_marginals(points[rows], gaps[rows])
        labels = scores.argmax(axis=1).astype(np.int32)
        densities = np.exp(scores - scores.max(axis=1, keepdims=True))
        squares = np.square(np.where(gaps, 0, points - self.centers[labels])).sum(axis=1)
        return Assignment.of(labels, squares, densities / densities.sum(axis=1, keepdims=True))

    def _log_marginals(self, points: Floats, gaps: Mask) -> Floats:
        """Return shape (n, k): the log density of the known cells, up to a constant.

        All rows must lack the same number of cells. Each missing cell takes its likeliest value,
        by least squares, and the determinant allows for how closely that value is pinned down.
        """
        missing = np.nonzero(gaps)[1].reshape(len(points), -1)
        roots = np.linalg.cholesky(self.shapes)
        # Each cluster's whitening matrix; shape (k, d, r).
        whiteners = self.axes @ np.linalg.inv(roots).mT
        ridge = _RIDGE * np.square(whiteners).sum(axis=2).mean() * np.eye(missing.shape[1])
        logs = np.empty((len(points), len(roots)))
        for cluster, (whitener, root) in enumerate(zip(whiteners, roots, strict=True)):
            white = np.where(gaps, 0, points - self.centers[cluster]) @ whitener
            free = whitener[missing]  # the missing cells' whitening rows: (n, missing cells, r)
            precision, pull = free @ free.mT + ridge, free @ white[:, :, None]
            explained = (pull * np.linalg.solve(precision, pull)).sum(axis=(1, 2))
            squares = np.square(white).sum(axis=1) - explained
            log_volume = np.log(root.diagonal()).sum() + np.linalg.slogdet(precision)[1] / 2
            logs[:, cluster] = -squares / 2 - log_volume
        return logs

    def reordered(self, order: Ints) -> Self:
        centers, weights, shapes = self.centers[order], self.weights[order], self.shapes[order]
        return replace(self, centers=centers, weights=weights, shapes=shapes)

    def record(self) -> Record:
        stored = {"weights": self.weights, "axes": self.axes, "covariances": self.shapes}
        return {"mixture": to_record(stored) | {"places_gaps": self.places_gaps}}

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        stored, (k, d) = from_record(record.get("mixture"), _Stored, "mixture"), centers.shape
        weights = array_from(stored.weights, "mixture.weights", k)
        axes = array_from(stored.axes, "mixture.axes", d, -1)
        shapes = array_from(stored.covariances, "mixture.covariances", k, *[axes.shape[1]] * 2)
        if weights.min() <= 0 or np.linalg.eigvalsh(shapes).min() <= 0:
            raise BadRecord("mixture: Expected positive weights and covariances")
        return cls(centers, weights, axes, shapes, stored.places_gaps)


@one_blas_thread()
def fit_mixture(points: Floats, search: MixtureSearch, k: int, progress: Progress = SILENT) -> Fit:
    progress.report("Fitting the mixture")
    check_enough_rows(k, search.distinct)
    if search.distinct == 1:
        return _one_cluster(points, progress)
    model = search.refined(search.gaussian(k, progress), progress)
    fit = _fit(points, search, model, progress)
    if (found := len(fit.labeller.centers)) < k:
        text = f"No row is most likely in {k - found} of the {k} clusters, which leaves {found}."
        return replace(fit, notices=(Notice("fewer-clusters", text), *fit.notices))
    return fit


@one_blas_thread()
def fit_bayesian(
    points: Floats, search: MixtureSearch, k_max: int, progress: Progress = SILENT
) -> Fit:
    """A Dirichlet-process mixture (Blei and Jordan 2006), with at most `k_max` clusters."""
    progress.report("Fitting the mixture")
    if search.distinct == 1:
        return _one_cluster(points, progress)
    return _fit(
        points, search, search.refined(search.bayesian(k_max, progress), progress), progress
    )


def _one_cluster(points: Floats, progress: Progress) -> Fit:
    """For rows that are all the same, which scikit-learn refuses when there is only one."""
    axes = np.eye(points.shape[1], 1)
    mixture = Mixture(points[:1].copy(), np.ones(1), axes, np.ones((1, 1, 1)))
    return Fit(mixture, mixture.assign(points, progress))


def _fit(points: Floats, search: MixtureSearch, model: Any, progress: Progress) -> Fit:
    sample = search.sample
    # Take the centres from the rows themselves, as the model knows only the directions along its
    # axes.
    shares = model.predict_proba(search.white) + 1e-12
    centers = shares.T @ sample / shares.sum(axis=0)[:, None]
    # If the mixture ignores some directions, rows with missing values are better placed by the
    # nearest cluster mean, which uses all their known cells.
    places_gaps = not search.leaves_axes_out
    mixture = Mixture(centers, model.weights_, search.axes, model.covariances_, places_gaps)
    progress.report("Labelling the rows")
    mixture = _in_use(mixture, mixture.assign(sample, progress))
    notices = list(sample_notice("mixture", len(sample), len(points), "by their probabilities"))
    if search.leaves_axes_out:
        text = (
            f"The mixture uses the {MOST_AXES} directions in which the columns vary most: "
            "more would give each cluster too many numbers to estimate."
        )
        notices.append(Notice("main-directions", text))
    return Fit(mixture, mixture.assign(points, progress), tuple(notices))


def _in_use(mixture: Mixture, assignment: Assignment) -> Mixture:
    used = mixture.reordered(np.unique(assignment.labels))
    return replace(used, weights=used.weights / used.weights.sum())
