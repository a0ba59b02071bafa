"""How rows spread: their covariance, its independent directions, and the columns' step sizes."""

from collections.abc import Callable, Iterator

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.methods.blocks import lift_centers, lift_rows, middle_of
from kmeans_core.progress import SILENT, Progress

# A direction with under a thousandth of a column's spread holds only the rounding of a column that
# repeats others. Stretched to full size, it would add a column of noise.
_LEAST_VARIANCE = 1e-6
MOST_DIRECTIONS = 50


def blocks(n_rows: int, width: int, progress: Progress = SILENT) -> Iterator[slice]:
    """Runs of rows that stay in the cache at `width` numbers a row. Cancels between runs."""
    step = max(256, 2**18 // width)
    for start in range(0, n_rows, step):
        progress.check()
        yield slice(start, start + step)


def covariance(points: Floats, progress: Progress = SILENT) -> Floats:
    n, d = points.shape
    # Clipped, or the rounding of its mean would give a constant column a variance.
    mean = points.mean(axis=0).clip(points.min(axis=0), points.max(axis=0))
    total = np.zeros((d, d))
    for rows in blocks(n, d, progress):
        centered = points[rows] - mean
        total += centered.T @ centered
    return total / n


def whitening(spread: Floats) -> Floats:
    """Shape (d, d'): takes rows of covariance `spread` to uncorrelated columns of variance 1.

    The directions that most columns share come first, and those without variance are dropped.
    """
    deviations = np.sqrt(np.diag(spread))
    # Correlations, because a column in millions would bury the others' eigenvalues in rounding.
    inverse = np.divide(1, deviations, out=np.zeros(len(spread)), where=deviations > 0)
    variances, directions = np.linalg.eigh(spread * inverse * inverse[:, None])
    kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    if not len(kept):
        return np.eye(len(spread), 1)
    return inverse[:, None] * directions[:, kept] / np.sqrt(variances[kept])


def column_scales(points: Floats) -> Floats:
    """Standard deviations, with 1 for a constant column, whose own would be rounding."""
    deviations = points.std(axis=0)
    return np.where((np.ptp(points, axis=0) > 0) & (deviations > 0), deviations, 1)


def standardized(points: Floats) -> Floats:
    return (points - points.mean(axis=0)) / column_scales(points)


def unrounded(points: Floats, seed: int, progress: Progress) -> Floats:
    """Each value moved at random towards its neighbours, so that counts and ratings leave no gaps.

    A gap much wider than those beside it is real, and stays. Measurements hardly move.
    """
    # A stream of its own: a table generated from the same seed would otherwise get its own noise.
    rng, smooth = np.random.default_rng([seed, 3]), np.array(points, order="F")
    for column in smooth.T:
        progress.check()
        values, places = np.unique(column, return_inverse=True)
        if len(values) == 1:
            continue
        gaps = np.diff(values)
        beside = np.pad(gaps, 1, mode="reflect")
        reach = np.pad(np.minimum(gaps, 2 * np.maximum(beside[:-2], beside[2:])) / 2, 1, "edge")
        column += rng.uniform(-reach[places], reach[places + 1])
    return smooth


def distinct_rows(points: Floats) -> Floats:
    """The rows without their repeats, in their order."""
    cells = np.ascontiguousarray(points + 0.0)  # adding zero turns -0.0 into 0.0
    keys = cells.view(np.dtype((np.void, cells.strides[0]))).ravel()
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def distances(points: Floats, others: Floats) -> Floats:
    """Shape (len(points), len(others))."""
    return distances_to(others)(points)


def distances_to(others: Floats) -> Callable[[Floats], Floats]:
    """`distances` with the work on `others` done once, for many blocks of points."""
    middle = middle_of(others)  # measuring from here keeps the squares precise
    lifted = lift_rows(others.T, middle, np.float64)

    def measure(points: Floats) -> Floats:
        squares = lift_centers(points - middle, np.float64) @ lifted
        return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can go below zero

    return measure


def cluster_centers(points: Floats, labels: Ints, progress: Progress = SILENT) -> Floats:
    sizes = np.bincount(labels)
    sums = np.zeros((len(sizes), points.shape[1]))
    for rows in blocks(len(points), max(sums.shape), progress):
        sums += (labels[rows] == np.arange(len(sizes))[:, None]) @ points[rows]
    return sums / np.maximum(sizes, 1)[:, None]


def main_axes(sample: Floats, progress: Progress) -> Floats:
    """Shape (d, at most MOST_DIRECTIONS): where a wide sample spreads most; else the identity."""
    if sample.shape[1] <= MOST_DIRECTIONS:
        return np.eye(sample.shape[1])
    centered = sample[sample_rows(len(sample), 2_000)]
    centered -= centered.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], MOST_DIRECTIONS))
    for _ in range(3):  # subspace iteration, since a full decomposition would take seconds
        progress.check()
        axes = np.linalg.qr(centered.T @ np.linalg.qr(centered @ axes)[0])[0]
    return axes


def main_directions(sample: Floats, progress: Progress) -> Floats:
    return sample @ main_axes(sample, progress)


def flattest_view(decorrelated: Floats) -> Floats:
    """The rows along the direction of least kurtosis, which runs across parallel stripes.

    Decorrelated stripes fill a round cloud, and k-means would as soon cut along them.
    """
    centered = decorrelated - decorrelated.mean(axis=0)
    fourth_moments = (centered.T * (centered**2).sum(axis=1)) @ centered
    return centered @ np.linalg.eigh(fourth_moments)[1][:, :1]
