"""Puts rows with missing numbers into the likelihood of correlated Gaussians.

The features count a gap as 0. This corrects the log density to that of the known cells, and the
sums to their expected values given those cells (Ghahramani and Jordan 1994).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.methods.mixture.gaussians import LOG_2_PI, Gaussians, pairs


@dataclass(frozen=True, eq=False)
class GapGroup:
    """Holds rows that all lack the same number of cells, m, sorted by which cells those are."""

    rows: Ints
    values: Floats  # the rows with 0 for missing cells, above a line of ones; shape (d + 1, rows)
    patterns: Ints  # the columns missing in each pattern of missing cells; shape (patterns, m)
    firsts: Ints  # the index in `rows` at which each pattern of missing cells begins
    pattern_of_row: Ints


def gap_groups(numbers: Floats) -> list[GapGroup]:
    """Return the rows that have gaps, grouped by how many."""
    is_gap, groups = np.isnan(numbers), []
    counts = is_gap.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        lacking = np.nonzero(is_gap[rows])[1].reshape(len(rows), count)
        order = np.lexsort(lacking.T)
        rows, lacking = rows[order], lacking[order]
        is_first = np.r_[True, np.diff(lacking, axis=0).any(axis=1)]
        values = np.vstack([np.nan_to_num(numbers[rows]).T, np.ones(len(rows))])
        firsts = np.flatnonzero(is_first)
        groups.append(GapGroup(rows, values, lacking[firsts], firsts, np.cumsum(is_first) - 1))
    return groups


def marginalize(group: GapGroup, gaussians: Gaussians) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return what to add to the rows' log densities, and a function for what to add to the sums.

    The first has shape (starts * classes, rows). The function takes the rows' weights in the
    classes, in that shape, and returns shape (starts * classes, features).
    """
    assert gaussians.precisions is not None
    d, m = gaussians.means.shape[-1], group.patterns.shape[1]
    precisions = gaussians.precisions.reshape(-1, d, d)
    n_classes, n_rows = len(precisions), len(group.rows)
    lacking, each_row = group.patterns[group.pattern_of_row].T, np.arange(n_rows)
    # The log density's gradient in the missing cells, while those are 0; shape (classes, m, rows).
    linear = np.concatenate([-precisions, gaussians.slopes[..., :d].reshape(-1, d, 1)], axis=2)
    gradients = (linear.reshape(-1, d + 1) @ group.values).reshape(n_classes, d, n_rows)
    gradients = gradients[:, lacking, each_row]
    # The covariance of the missing cells given the known ones, for each class and pattern.
    blocks = precisions[:, group.patterns[:, :, None], group.patterns[:, None, :]]
    if m == 1:
        spreads, log_determinants = 1 / blocks, np.log(blocks[..., 0, 0])
    else:
        spreads, log_determinants = (
            np.linalg.inv(blocks).astype(float, copy=False),
            np.linalg.slogdet(blocks)[1],
        )
    expected = np.einsum("crij,cjr->cir", spreads[:, group.pattern_of_row], gradients)
    log_volumes = (m * LOG_2_PI - log_determinants)[:, group.pattern_of_row]
    to_densities = ((expected * gradients).sum(axis=1) + log_volumes) / 2

    def to_sums(weights: Floats) -> Floats:
        weighted = expected * weights[:, None]
        filled = np.zeros((n_classes, d, n_rows))
        filled[:, lacking, each_row] = weighted
        crossed = (filled.reshape(-1, n_rows) @ group.values.T).reshape(n_classes, d, d + 1)
        among_gaps = np.add.reduceat(weighted[:, :, None] * expected[:, None], group.firsts, axis=3)
        shares = np.add.reduceat(weights, group.firsts, axis=1)
        among_gaps = among_gaps.transpose(0, 3, 1, 2) + spreads * shares[..., None, None]
        cells = (group.patterns[:, :, None] * d + group.patterns[:, None, :]).reshape(1, -1)
        cells = cells + d * d * np.arange(n_classes)[:, None]
        scattered = np.bincount(cells.ravel(), among_gaps.ravel(), n_classes * d * d)
        products = scattered.reshape(-1, d, d) + crossed[..., :d] + crossed[..., :d].mT
        first, second, _ = pairs(d)
        return np.hstack([crossed[..., d], products[:, first, second]])

    return to_densities, to_sums
