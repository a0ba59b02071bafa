"""Finds principal components (Pearson 1901): the directions in which the rows spread most."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import Progress

_SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Projection:
    """Two axes on which to draw the points, such as the first two principal components."""

    mean: Floats  # the mean of the points, which is subtracted before projecting
    axes: Floats  # the two directions, shape (d, 2); the second is zero for points on a line
    shares: Floats  # the share of the variance along each of the two axes

    def place(self, points: Floats, component: int) -> Floats:
        """Return each point's coordinate on axis 0 or 1."""
        axis = self.axes[:, component]
        return points @ axis - self.mean @ axis


def principal_components(points: Floats) -> Projection:
    """Return the first two principal components, computed on a sample of a large table."""
    n_rows, width = points.shape
    sample = points[sample_rows(n_rows, max(500, _SAMPLE_CELLS // width))]
    mean = sample.mean(axis=0)
    sample = sample - mean
    # Use the smaller of XᵀX and XXᵀ, since both give the same principal components.
    wide = width > len(sample)
    variances, vectors = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
    axes, shares = np.zeros((width, 2)), np.zeros(2)
    for component in range(min(2, len(variances))):
        if variances[-1 - component] <= 1e-14 * variances[-1]:
            break
        axis = sample.T @ vectors[:, -1 - component] if wide else vectors[:, -1 - component]
        # Fix the axis's sign, which is arbitrary, so that the picture does not flip between runs.
        axes[:, component] = axis / np.copysign(np.linalg.norm(axis), axis.sum() + 1e-3 * axis[0])
        shares[component] = variances[-1 - component] / variances.sum()
    return Projection(mean, axes, shares)


MOST_DIRECTIONS = 50


def main_axes(sample: Floats, progress: Progress) -> Floats:
    """Return up to `MOST_DIRECTIONS` orthonormal axes that hold most of the variance, as columns.

    A sample with no more columns than that gets the identity matrix.
    """
    if sample.shape[1] <= MOST_DIRECTIONS:
        return np.eye(sample.shape[1])
    centered = sample[sample_rows(len(sample), 2_000)]
    centered -= centered.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], MOST_DIRECTIONS))
    for _ in range(3):  # randomised subspace iteration (Halko, Martinsson and Tropp 2011)
        progress.check()
        axes = np.linalg.qr(centered.T @ np.linalg.qr(centered @ axes)[0])[0]
    return axes


def main_directions(sample: Floats, progress: Progress) -> Floats:
    """Return the sample projected onto its main principal axes, if it has many columns."""
    return sample @ main_axes(sample, progress)
