"""How cleanly k-means parts a sample, in time that is linear in its rows."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.descend import run_lloyd
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus

_RUNS = 4
_BORDER_WIDTH = 0.35  # as a share of the way from the border to a centre
_BLUR = 0.003  # of the sample's spread, so that repeated rows do not put two centres on one spot


def separation(sample: Floats, ks: Sequence[int], rng: Generator, progress: Progress) -> Floats:
    """Shape (2, len(ks)): the share of the rows on a border, and that of the spread left."""
    points = sample - sample.mean(axis=0)
    points /= np.sqrt(np.square(points).sum(axis=1).mean()) or 1
    points += _BLUR * rng.standard_normal(points.shape)
    rows = SearchSample.whole(LiftedPoints(points, progress), np.ones(len(points)), progress)
    # The first k centres of a k-means++ start are a start for k.
    rows, starts = kmeans_plus_plus(rows, _RUNS, max(ks), rng, progress)
    found = []
    for k in ks:
        centers, costs = run_lloyd(rows, starts[:, :k], 1e-3, progress)
        found.append((_border_share(rows, centers[costs.argmin()]), costs.min() / len(points)))
    return np.transpose(found).clip(0)


def _border_share(rows: SearchSample, centers: Floats) -> float:
    """A Gaussian kernel on each row's place between its two nearest centres."""
    squares, each = rows.squares(centers[None])[0], np.arange(len(rows))
    own, next_best = squares.argsort(axis=0)[:2]
    apart = np.square(centers[:, None] - centers).sum(axis=2)[own, next_best]
    places = (squares[next_best, each] - squares[own, each]) / np.maximum(apart, 1e-12)
    return float(np.exp(-np.square(places / _BORDER_WIDTH) / 2).mean())
