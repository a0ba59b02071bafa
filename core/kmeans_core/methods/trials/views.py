"""Transforms one sample of rows into the several spaces in which trials are fitted and judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.normal_scores import normal_scores
from kmeans_core.numerics.pca import main_axes
from kmeans_core.numerics.ward_linkage import ward_linkage

# Limits on the ridge: the share of the mean variance added in every direction, so that whitening
# does not stretch one that holds next to nothing. A table with few rows for its columns needs more.
_LEAST_RIDGE, _MOST_RIDGE = 0.01, 0.5
_DOMINANT = 0.8  # A direction with this share of the variance counts as dominant; a judgement.
# The classification likelihood that each row loses when one normal distribution is cut in half.
LOSS_OF_HALVING = math.log(2) + math.log(1 - 2 / math.pi) / 2


@dataclass(frozen=True, eq=False)
class Views:
    """Holds the same rows under several scalings, each centred and in at most 50 columns."""

    rows: Floats  # the prepared points themselves, with all their columns
    weights: Floats
    plain: Floats  # the centred rows, with the same distances between them as the prepared points
    # The rows half decorrelated: columns that move together count less, but still most.
    half_white: Floats
    white: Floats  # the rows fully decorrelated
    ranked: Floats  # each column's normal scores, decorrelated
    whitening: Floats  # the matrix that decorrelates prepared points, giving `white`
    stripes: Mask  # the columns of `white` that run across thin parallel groups

    @cached_property
    def dimensions(self) -> float:
        """Return the effective number of columns. One that repeats others adds next to nothing."""
        return float(np.average((self.white**2).sum(axis=1), weights=self.weights))


def views_of(
    sample: Floats, weights: Floats, progress: Progress, categories: Sequence[Ints] = ()
) -> Views:
    """Return `sample` under each scaling. `categories` gives each category's column numbers."""
    shares = weights / weights.sum()
    centered = sample - shares @ sample
    scores, steps = _normal_scores_and_steps(sample, shares, progress)
    # A count, rating or flag is treated as a rounded measurement, by adding the variance that
    # rounding removes. Otherwise a split on any such column would leave clusters of no volume.
    added, added_to_scores = steps**2 / 12, np.maximum(1 - shares @ scores**2, 0) * (steps > 0)
    for span in categories:
        if np.ptp(sample[:, span], axis=0).any():
            levels = shares @ (centered[:, span] > 0)
            entropy = -float(levels @ np.log(levels + (levels == 0)))
            added[span] = _spread_of_category(centered[:, span], shares, entropy)
            loss = min(LOSS_OF_HALVING, entropy / 2)
            added_to_scores[span] = _spread_of_category(scores[:, span], shares, entropy - loss)
    axes, variances = _principal_axes(centered, shares, added, progress)
    score_axes, score_variances = _principal_axes(scores, shares, added_to_scores, progress)

    def widened(variances: Floats, ridge: float) -> Floats:
        return variances + ridge * (variances.mean() or 1.0)

    def white_scale(variances: Floats, ridge: float) -> Floats:
        # If one direction dominates, base the ridge on the median variance, since a share of the
        # mean would drown all other directions.
        if len(variances) > 2 and variances.max() > _DOMINANT * variances.sum():
            ridge *= max(np.median(variances) / variances.mean(), _LEAST_RIDGE)
        return widened(variances, ridge) ** -0.5

    ridge = _LEAST_RIDGE + _MOST_RIDGE * min(1, len(variances) / len(sample))
    plain, stretch = centered @ axes, white_scale(variances, ridge)
    # Whiten a direction with thin parallel groups in full, since the added variance (ridge) would
    # hide them.
    stripes = _holds_stripes(plain, shares, variances, ridge)
    stretch[stripes] = ((1 + ridge) * variances[stripes]) ** -0.5
    return Views(
        sample,
        weights,
        plain,
        plain * widened(variances, _LEAST_RIDGE) ** -0.25,
        plain * stretch,
        scores @ (score_axes * white_scale(score_variances, ridge)),
        axes * stretch,
        stripes,
    )


def _holds_stripes(plain: Floats, shares: Floats, variances: Floats, ridge: float) -> Mask:
    """Return which principal axes are thin enough for the ridge to matter, yet hold groups.

    Such an axis has a kurtosis below the 3 of normal noise (Peña and Prieto 2001), and its values
    fall into separate lumps. Rounding makes lumps too, but then much of the axis's variance is
    the part added for the steps.
    """
    seen = shares @ plain**2
    is_thin = (variances < 20 * ridge * variances.mean()) & (variances > 1e-6 * variances.mean())
    stripes: Mask = is_thin & (shares @ plain**4 < 3 * seen**2) & (seen > 0.9 * variances)
    for axis in np.flatnonzero(stripes):
        stripes[axis] = _has_lumps(plain[:, axis], shares)
    return stripes


def _has_lumps(values: Floats, shares: Floats) -> bool:
    """Return whether 2 to 8 groups fit these values clearly better than one, by the ICL.

    Cutting up an even spread gains nothing by that measure, and cutting up a normal one loses.
    """
    masses, edges = np.histogram(values, 48, weights=shares)
    middles, masses = edges[:-1][masses > 0, None], masses[masses > 0]
    tree, n = ward_linkage(middles, masses, SILENT), len(values)
    in_bins = (edges[1] - edges[0]) ** 2 / 12
    for k in range(2, min(8, len(masses)) + 1):
        sizes = np.bincount(tree.labels(k), masses)
        inside = (tree.costs[: len(masses) - k].sum() + in_bins) / (tree.costs.sum() + in_bins)
        gain = -math.log(inside) / 2 + sizes @ np.log(sizes)
        # The gain must exceed twice the BIC's penalty, plus a margin.
        if gain > 2 * (k - 1) * math.log(n) / n + 0.05:
            return True
    return False


def _spread_of_category(indicators: Floats, shares: Floats, gain: float) -> float:
    """Return the variance to add to a category's indicators so that they do not pass for groups.

    With it, one cluster for each level lowers the log volume of the clusters by only `gain`.
    """
    directions = indicators.shape[1] - 1
    return float((shares @ indicators**2).sum() / directions / np.expm1(2 * gain / directions))


def _principal_axes(
    centered: Floats, shares: Floats, added: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    """Return the principal axes and their variances, after adding to each column's variance."""
    main = main_axes(centered, progress)
    placed = centered @ main
    variances, axes = np.linalg.eigh((placed.T * shares) @ placed + (main.T * added) @ main)
    return main @ axes, np.maximum(variances, 0)


def _normal_scores_and_steps(
    sample: Floats, shares: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    """Return the normal scores, and each column's median gap between neighbouring values."""
    scores, steps = np.empty(sample.shape, order="F"), np.zeros(sample.shape[1])
    for place, column in enumerate(sample.T):
        progress.check()
        values, scores[:, place] = np.unique(column), normal_scores(column, shares)
        if len(values) > 1:
            steps[place] = np.sort(values[1:] - values[:-1])[(len(values) - 1) // 2]
    return scores, steps
