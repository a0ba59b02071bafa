"""Gaussian mixtures: clusters of any size, stretch and tilt, and a probability for each row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.spread import blocks, covariance, whitening
from kmeans_core.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class Mixture:
    """Each row goes to the Gaussian that most probably made it."""

    centers: Floats  # (k, d)
    weights: Floats  # (k,)
    axes: Floats  # (d, r): the directions in which the clusters have a shape
    shapes: Floats  # (k, r, r): the covariances of `points @ axes`

    @property
    def covariances(self) -> Floats:
        """Shape (k, d, d), in the prepared space."""
        back = np.linalg.pinv(self.axes)
        return back.T @ self.shapes @ back

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        n, k = len(points), len(self.centers)
        labels, squares, probabilities = np.empty(n, np.int32), np.empty(n), np.empty(n)
        roots = np.linalg.cholesky(self.shapes)
        rounders = np.linalg.inv(roots)
        heights = np.log(self.weights) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        origin = self.centers[self.weights.argmax()]
        offsets = rounders @ ((self.centers - origin) @ self.axes)[:, :, None]
        for rows in blocks(n, max(points.shape[1], k * self.axes.shape[1]), progress):
            block = points[rows]
            gaps = rounders @ ((block - origin) @ self.axes).T - offsets
            scores = heights[:, None] - 0.5 * np.einsum("kri,kri->ki", gaps, gaps)
            labels[rows] = scores.argmax(axis=0)
            probabilities[rows] = 1 / np.exp(scores - scores.max(axis=0)).sum(axis=0)
            away = block - self.centers[labels[rows]]
            squares[rows] = np.einsum("ij,ij->i", away, away)
        return Assignment(labels, squares, probabilities)

    def reordered(self, order: Ints) -> Self:
        centers, weights, shapes = self.centers[order], self.weights[order], self.shapes[order]
        return replace(self, centers=centers, weights=weights, shapes=shapes)


def fit_mixture(points: Floats, k: int, seed: int, progress: Progress = SILENT) -> Fit:
    from sklearn.mixture import GaussianMixture

    return _fit(points, GaussianMixture(k, random_state=seed), progress)


def fit_bayesian(points: Floats, k_max: int, seed: int, progress: Progress = SILENT) -> Fit:
    from sklearn.mixture import BayesianGaussianMixture

    model = BayesianGaussianMixture(n_components=k_max, max_iter=500, random_state=seed)
    return _fit(points, model, progress)


def bic_by_k(
    points: Floats, k_max: int, seed: int, progress: Progress = SILENT
) -> Iterator[tuple[int, float]]:
    from sklearn.mixture import GaussianMixture

    sample = points[sample_rows(len(points), 5_000, seed)]
    for k in range(1, min(k_max, len(sample)) + 1):
        progress.check()
        yield k, GaussianMixture(k, random_state=seed).fit(sample).bic(sample)


def _fit(points: Floats, model: Any, progress: Progress) -> Fit:
    sample = points[sample_rows(len(points), 5_000)]
    axes = whitening(covariance(sample))
    model.fit(sample @ axes)
    mixture = Mixture(model.means_ @ np.linalg.pinv(axes), model.weights_, axes, model.covariances_)
    mixture = mixture.reordered(np.unique(mixture.assign(sample).labels))
    return Fit(mixture, mixture.assign(points, progress))
