"""Computes each cluster's standard deviation and the standard error of its mean.

Row weights are treated as sampling weights: a heavy row is still one observation. So nothing here
changes when all weights are multiplied by one number.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.insight.profiles.groups import Groups, divide
from kmeans_core.numerics.blocks import blocks


@dataclass(frozen=True, eq=False)
class Spread:
    """Holds a column's variation. Each array has an entry per cluster, and a last for all rows."""

    deviations: Floats  # the sample standard deviation
    errors: Floats  # the standard error of the mean, by linearisation under weights
    effective_rows: Floats  # the effective sample size of Kish (1965), (Σw)² / Σw²
    freedom: Floats  # the standard errors' degrees of freedom, by Satterthwaite (1946)
    eta_squared: float  # the share of the variance that lies between the clusters


def spread(values: Floats, means: Floats, groups: Groups, shown: Mask) -> Spread:
    """Return the spread of `values` in each cluster, ignoring clusters that are not `shown`.

    `means` has each cluster's mean, and last the mean of all shown clusters.
    """
    centers = np.append(np.nan, np.where(shown, means[:-1], np.nan))
    sums = np.zeros((7, groups.k + 1))
    for rows in blocks(len(values), 4):
        bins = groups.bins[rows]
        offsets = values[rows] - centers[bins]
        gaps = np.isnan(offsets)
        bins, offsets = np.where(gaps, 0, bins), np.where(gaps, 0, offsets)
        if groups.weights is None:
            n, squares = (np.bincount(bins, term, groups.k + 1) for term in (None, offsets**2))
            sums += [n, n, n, n, squares, 0 * n, squares]
        else:
            w = groups.weights[rows]
            terms = (
                w > 0,
                w,
                w**2,
                (w * w) ** 2,
                w * offsets**2,
                w**2 * offsets,
                (w * offsets) ** 2,
            )
            sums += [np.bincount(bins, term, groups.k + 1) for term in terms]
    n, mass, mass2, mass4, within, cross, within2 = sums[:, 1:]

    # Derive the sums of squares about the overall mean from those about each cluster's mean.
    shift = np.nan_to_num(centers[1:] - means[-1])
    between = mass @ shift**2
    total2 = (within2 + 2 * shift * cross + shift**2 * mass2).sum()
    within, within2 = np.append(within, within.sum() + between), np.append(within2, total2)
    n, mass, mass2, mass4 = (np.append(each, each.sum()) for each in (n, mass, mass2, mass4))
    bessel = np.where(n > 1, n / np.maximum(n - 1, 1), np.nan)
    return Spread(
        np.sqrt(bessel * divide(within, mass)),
        divide(np.sqrt(bessel * within2), mass),
        divide(mass**2, mass2),
        divide(mass2**2, mass4) - 1,
        float(between / within[-1]) if within[-1] > 0 else 0.0,
    )
