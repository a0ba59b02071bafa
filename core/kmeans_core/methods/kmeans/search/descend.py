"""Improves many runs of k-means on a sample at once, by Lloyd's or Hartigan's method."""

from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import OVER_RELAXATION
from kmeans_core.methods.kmeans.nearest import packed_argmin
from kmeans_core.methods.kmeans.search.sample import SearchSample, means_and_sizes
from kmeans_core.numerics.blocks import Reals, map_blocks, one_hot, sum_block_results

# A cluster with more rows than this counts as large: one row shifts its mean by under 3% of that
# row's distance.
_LARGE_CLUSTER = 40


def run_lloyd(
    sample: SearchSample, centers: Reals, tolerance: float, progress: Progress, limit: int = 30
) -> tuple[Reals, Floats]:
    """Return each run's centres and cost after at most `limit` of Lloyd's iterations.

    A run stops when an iteration lowers its cost by less than the share `tolerance`.
    """
    current = centers.astype(sample.lifted.dtype)
    centers, costs, going = current.copy(), np.empty(len(centers)), np.arange(len(centers))

    def assign(rows: slice) -> tuple[Reals, Reals]:
        squares = sample.squares(current, rows)
        nearest = squares.min(axis=1)
        # A row equally near two centres counts for both. That is quicker, and the final fit breaks
        # ties.
        shares = np.equal(squares, nearest[:, None], out=squares)
        return sample.sums(shares, rows), nearest @ sample.weights[rows]

    for iteration in range(limit):
        runs, k, d = current.shape
        parts = map_blocks(assign, len(sample), runs * k // 2 + d, progress)
        sums, before = sum_block_results(parts)
        means, sizes = means_and_sizes(sums, current)
        shifts = means - current
        gains = np.einsum("rkd,rkd,rk->r", shifts, shifts, sizes)
        centers[going], costs[going] = means, before - gains
        falling = gains > tolerance * np.abs(before)
        current = current + OVER_RELAXATION * shifts if iteration else means
        going, current = going[falling], current[falling]
        if not len(going):
            break
    return centers, costs


def run_hartigan(
    sample: SearchSample, centers: Reals, progress: Progress, limit: int = 12
) -> tuple[Reals, Floats]:
    """Return each run's centres and cost after Hartigan's method (Hartigan and Wong 1979).

    A row moves if that lowers the cost once both clusters' means have shifted. Where clusters have
    few rows, this escapes many local optima of Lloyd's method. All weights must be 1.
    """
    centers, costs, going = centers.copy(), np.empty(len(centers)), np.arange(len(centers))
    k, weights = centers.shape[1], sample.weights
    # Use longer blocks of rows than usual, since the centres must be prepared again for each block.
    width = len(sample.lifted) // 4
    in_blocks = partial(map_blocks, n_rows=len(sample), width=width, progress=progress)

    def all_squares() -> Reals:
        return np.concatenate(in_blocks(partial(sample.squares, centers[going])), axis=2)

    def sums(rows: slice) -> Reals:
        return sample.sums(one_hot(labels[going, rows], k, weights.dtype), rows)

    _, labels = packed_argmin(all_squares())
    for _ in range(limit):
        centers[going], sizes = means_and_sizes(np.sum(in_blocks(sums), axis=0), centers[going])
        squares = all_squares()
        # Each row's cluster, numbered so that no two runs share a number.
        homes = labels[going] + np.arange(len(going))[:, None] * k
        home_cells = homes * len(sample) + np.arange(len(sample))
        at_home, home_sizes = squares.take(home_cells), sizes.take(homes)
        costs[going] = at_home @ weights

        # A row that leaves a cluster of n rows saves n / (n - 1) times its squared distance from
        # the centre. Joining one costs n / (n + 1) times it.
        saved = at_home * home_sizes / np.maximum(home_sizes - 1, 1) * (home_sizes > 1)
        squares *= (sizes / (sizes + 1))[..., None]
        squares.put(home_cells, np.inf)
        gains = saved - squares.min(axis=1)
        run, row = np.nonzero(gains > 1e-7 * np.abs(costs[going, None]))
        if not len(run):
            break

        # Gains add up only for moves that share no cluster, so each cluster takes its best one.
        # Moves out of a large cluster hardly affect each other, so they are all made at once.
        gain, target = gains[run, row], squares[run, :, row].argmin(axis=1)
        ends = np.array([homes[run, row], run * k + target])
        best = np.zeros(sizes.size, gain.dtype)
        np.maximum.at(best, ends.ravel(), np.tile(gain, 2))
        chosen = (best[ends] == gain).all(axis=0) | (home_sizes[run, row] > _LARGE_CLUSTER)
        labels[going[run[chosen]], row[chosen]] = target[chosen]
        going = going[np.unique(run)]
    return centers, costs
