"""K-means for the window, the command line and the API."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.arrays import Floats, Ints
from kmeans_core.methods.coreset import coreset
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.notices import Fix, UserError
from kmeans_core.progress import SILENT, Frame, Progress

MAX_K = 1_000


@dataclass(frozen=True, eq=False)
class Clustering:
    centers: Floats
    labels: Ints
    cost: float


@dataclass(frozen=True, eq=False)
class NearestCenter:
    """The smallest sum of squared differences wins; of tied centres, the first in sorted order."""

    centers: Floats

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels, best = np.zeros(len(points), np.int32), np.full(len(points), np.inf)
        for label in np.lexsort(self.centers.T[::-1]):
            progress.check()
            squares = np.zeros(len(points))
            for column, value in zip(points.T, self.centers[label], strict=True):
                squares += (column - value) ** 2
            labels[squares < best] = label
            best = np.minimum(best, squares)
        return Assignment(labels, best)

    def reordered(self, order: Ints) -> Self:
        return type(self)(self.centers[order])


def _lloyd(points: Floats, weights: Floats, centers: Floats, limit: int) -> Clustering:
    found = NearestCenter(centers).assign(points)
    for _ in range(limit):
        mass = np.bincount(found.labels, weights, len(centers))[:, None]
        sums = np.array([np.bincount(found.labels, weights * c, len(centers)) for c in points.T]).T
        centers = np.divide(sums, mass, out=centers.copy(), where=mass > 0)
        before, found = found, NearestCenter(centers).assign(points)
        if np.array_equal(before.labels, found.labels):
            break
    return Clustering(centers, found.labels, float(weights @ found.squared_distances))


def quick_fit(
    points: Floats, k: int, seed: int, *, weights: Floats | None = None, progress: Progress = SILENT
) -> Clustering:
    """A cheap fit of a small sample. It has fewer than `k` centres if the distinct rows do."""
    progress.check()
    weights = np.ones(len(points)) if weights is None else weights
    rng, fits = np.random.default_rng(seed), []
    for _ in range(3):
        centers, gaps = [], np.full(len(points), np.inf)
        chance = weights
        while len(centers) < k and chance.sum() > 0:
            centers.append(points[rng.choice(len(points), p=chance / chance.sum())])
            gaps = np.minimum(gaps, ((points - centers[-1]) ** 2).sum(axis=1))
            chance = weights * gaps
        fits.append(_lloyd(points, weights, np.array(centers), 30))
    return min(fits, key=lambda fit: fit.cost)


class KMeansEngine:
    def __init__(self, points: Floats, seed: int, progress: Progress = SILENT) -> None:
        self._points, self._seed = points, seed
        self._rows, self._weights = coreset(points, 8_000, seed)

    def fit(self, k: int, progress: Progress = SILENT) -> Fit:
        points = self._points
        start = quick_fit(points[self._rows], k, self._seed, weights=self._weights)
        if (count := len(start.centers)) < k:
            fix = Fix(f"Use {count}", "recipe", {"k": count})
            raise UserError(f"Only {count} distinct rows exist. Ask for at most {count}.", fix)
        labeller = NearestCenter(_lloyd(points, np.ones(len(points)), start.centers, 5).centers)
        found = labeller.assign(points, progress)
        progress.show(Frame(1, float(found.squared_distances.sum()), lambda: found.labels))
        return Fit(labeller, found)

    def costs(self, k_max: int, progress: Progress = SILENT) -> Iterator[tuple[int, float]]:
        for k in range(1, min(k_max, len(np.unique(self._points[self._rows], axis=0))) + 1):
            yield k, float(self.fit(k, progress).assignment.squared_distances.sum())


def kmeans(
    array: Floats,
    k: int,
    seed: int = 0,
    *,
    init: Floats | None = None,
    max_iter: int | None = None,
    progress: Progress = SILENT,
) -> Clustering:
    points = np.asarray(array, np.float64)
    if init is not None:
        return _lloyd(points, np.ones(len(points)), np.asarray(init, float), max_iter or 300)
    fit = KMeansEngine(points, seed, progress).fit(k, progress)
    found = fit.assignment
    return Clustering(fit.labeller.centers, found.labels, float(found.squared_distances.sum()))
