"""Smooths a sample so that discrete values, categories and outliers do not look like clusters."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.pca import main_directions

# An outlier lies this many times the range of a column's middle 90% beyond that range.
# In a normal column that is 11 standard deviations from the mean.
_OUTLIER_RANGES = 3
# The largest share of rows that may count as outliers. More may be a real group.
_MOST_OUTLIERS = 0.01


def smooth_sample(
    sample: Floats, categories: Sequence[slice], seed: int, progress: Progress
) -> tuple[Ints, Floats]:
    """Return the indices of the rows that are no outliers, and those rows made continuous.

    `categories` gives the indicator columns of each category.
    """
    smooth = jitter(_categories_as_ranks(sample, categories), seed, progress)
    inliers = inlier_rows(smooth)
    return inliers, main_directions(smooth[inliers], progress)


def inlier_rows(sample: Floats) -> Ints:
    """Return the indices of all rows but the few that lie far outside a column's usual values."""
    low, high = np.quantile(sample, [0.05, 0.95], axis=0)
    reach = np.where(high > low, _OUTLIER_RANGES * (high - low), np.inf)
    beyond = np.maximum((low - sample) / reach, (sample - high) / reach).max(axis=1)
    furthest = np.argsort(-beyond)[: max(2, int(_MOST_OUTLIERS * len(sample)))]
    return np.delete(np.arange(len(sample)), furthest[beyond[furthest] > 1])


def _categories_as_ranks(sample: Floats, categories: Sequence[slice]) -> Floats:
    """Replace each category's indicators by one column: the level's rank by frequency."""
    ranked, keep = sample.copy(), np.ones(sample.shape[1], bool)
    for span in categories:
        indicators = sample[:, span]
        yes = indicators > indicators.min(axis=0)
        ranks = yes[:, np.argsort(-yes.sum(axis=0), kind="stable")].argmax(axis=1)
        # The ranks are scaled to have the same total variance as the category's 0/1 columns.
        spread = np.sqrt(indicators.var(axis=0).sum())
        ranked[:, span.start] = ranks / (ranks.std() or 1) * spread
        keep[span.start + 1 : span.stop] = False
    return ranked[:, keep]


def jitter(points: Floats, seed: int, progress: Progress) -> Floats:
    """Return the points with uniform noise that fills the steps between counts or ratings.

    Each value moves at most halfway to the next value of its column, so measurements hardly move.
    A step much wider than those beside it is taken for a real gap, and stays open.
    """
    # Add 3 to the seed to get a separate random stream, in case the table was generated from the
    # same seed.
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
