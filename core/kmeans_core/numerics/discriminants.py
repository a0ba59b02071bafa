"""Finds linear discriminants (Fisher 1936, Rao 1948): the directions that separate clusters."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT
from kmeans_core.numerics.covariance import covariance, whitening
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.numerics.pca import Projection, main_axes, principal_components

# The share of the mean variance added in every direction. Without it, a flag that is constant
# inside each cluster would be a perfect direction, and the rows would collapse onto a few lines.
_RIDGE = 0.05


def discriminants(points: Floats, labels: Ints) -> Projection:
    """Return the first two discriminants, with their shares of the variance between clusters.

    Two clusters have only one. The second axis is then the main direction of what is left.
    """
    mean, basis = points.mean(axis=0), main_axes(points, SILENT)
    reduced = (points - mean) @ basis
    centers, places = _centers(reduced, labels)
    whiten = whitening(covariance(reduced - centers[places]), _RIDGE)
    between = centers * np.sqrt(np.bincount(places))[:, None] @ whiten
    _, lengths, directions = np.linalg.svd(between, full_matrices=False)
    axes, shares = np.zeros((points.shape[1], 2)), np.zeros(2)
    count = min(2, len(centers) - 1, len(directions))
    axes[:, :count] = basis @ whiten @ directions[:count].T
    shares[:count] = lengths[:count] ** 2 / (lengths @ lengths or 1)
    if count == 1:
        first = axes[:, 0] / np.linalg.norm(axes[:, 0])
        rest = (points - mean) - np.outer((points - mean) @ first, first)
        axes[:, 1] = principal_components(rest).axes[:, 0]
    # Fix each axis's sign, which is arbitrary, so that the picture does not flip between runs.
    return Projection(mean, axes * np.where(axes.sum(axis=0) < 0, -1, 1), shares)


def nearest_center_accuracy(places: Floats, labels: Ints) -> float:
    """Return the share of the rows nearest to their own cluster's mean, by Mahalanobis distance."""
    places = (places - places.mean(axis=0)) / np.maximum(places.std(axis=0), 1e-300)
    centers, own = _centers(places, labels)
    whiten = whitening(covariance(places - centers[own]), _RIDGE)
    distances = np.linalg.norm((places @ whiten)[:, None] - centers @ whiten, axis=2)
    return float(np.mean(distances.argmin(axis=1) == own))


def _centers(points: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Return the mean of each cluster that has rows, and for each row the index of its mean."""
    places = np.unique(labels, return_inverse=True)[1]
    return cluster_centers(points, places), places
