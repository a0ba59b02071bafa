"""Measures how cleanly k-means splits a sample, in time proportional to its rows."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.descend import run_lloyd
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus

_RUNS = 4  # the number of k-means starts for each k
# The width of the border zone between two clusters, as a share of the way to a centre.
_BORDER_WIDTH = 0.35
# Noise of this share of the sample's spread is added, so that no two centres fall on repeated rows.
_BLUR = 0.003


def separation(sample: Floats, ks: Sequence[int], rng: Generator, progress: Progress) -> Floats:
    """Return two figures for each k, in shape (2, len(ks)). Both are low for clear groups.

    The first is the share of the rows near a border between clusters. The second is the share of
    the total variance that is left inside the clusters.
    """
    points = sample - sample.mean(axis=0)
    points /= np.sqrt(np.square(points).sum(axis=1).mean()) or 1
    points += _BLUR * rng.standard_normal(points.shape)
    rows = SearchSample.whole(LiftedPoints(points, progress), np.ones(len(points)), progress)
    # One k-means++ start serves every k, since its first k centres are a start for k clusters.
    rows, starts = kmeans_plus_plus(rows, _RUNS, max(ks), rng, progress)
    found = []
    for k in ks:
        centers, costs = run_lloyd(rows, starts[:, :k], 1e-3, progress)
        found.append((_border_share(rows, centers[costs.argmin()]), costs.min() / len(points)))
    return np.transpose(found).clip(0)


def _border_share(rows: SearchSample, centers: Floats) -> float:
    """Return the share of the rows near a border between two clusters.

    A row counts fully if it is midway between its two nearest centres, and less the further it is
    from there, by a Gaussian kernel.
    """
    squares, each = rows.squares(centers[None])[0], np.arange(len(rows))
    own, next_best = squares.argsort(axis=0)[:2]
    apart = np.square(centers[:, None] - centers).sum(axis=2)[own, next_best]
    places = (squares[next_best, each] - squares[own, each]) / np.maximum(apart, 1e-12)
    return float(np.exp(-np.square(places / _BORDER_WIDTH) / 2).mean())
