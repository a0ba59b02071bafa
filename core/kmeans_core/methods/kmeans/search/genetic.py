"""Searches for good centres by a genetic algorithm, like HG-means (Gribel and Vidal 2019).

Each generation breeds new starts from the best runs so far, and runs k-means from them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.search.descend import run_hartigan, run_lloyd
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import (
    crossover,
    kmeans_plus_plus,
    random_swap,
    split_and_merge,
)
from kmeans_core.numerics.blocks import Reals, lift_centers, lift_rows, map_blocks

# A generation of the genetic search has as many k-means runs as keep rows times centres under this
# number. It and the limits below were tuned on the published optima and on the benchmark's tables.
_GENERATION_SIZE = 2**18
# The search stops when rows times centres, summed over all its runs, reaches this number.
_BUDGET = 100_000_000
_KEPT = 16  # the number of k-means runs kept in a population
_SAME = 1e-4  # two runs' costs count as equal if they differ by less than this share

Runs = tuple[Reals, Floats]  # several k-means runs: their centres, shape (runs, k, d), and costs
# Yields each generation's centres and costs, with the centres in the table's own coordinates.
Generations = Iterator[tuple[Floats, Floats]]


@dataclass(frozen=True)
class Effort:
    """How hard to search. It counts runs of k-means and not seconds, so that results repeat."""

    # The most k-means runs in one generation.
    at_once: int
    # A population's search ends after this many k-means runs in a row that do not lower the best
    # cost.
    patience: int
    # The most k-means runs in the whole search.
    most: int
    # The number of independent restarts. With many clusters, one population can end in a local
    # optimum.
    populations: int = 1
    # Whether the exact optimum is sought, as on a whole table. On a sample the smallest differences
    # in cost are noise, so only runs with clearly different centres are kept.
    exact: bool = False


def search(
    sample: SearchSample, k: int, effort: Effort, rng: Generator, progress: Progress
) -> Generations:
    """Yield the best runs so far after each generation: their centres and costs, best first.

    The centres have the shape (runs, k, d), in the table's own coordinates.
    """
    # Estimate the work of one k-means run, counted in distances. Rows with many columns count
    # extra.
    size = k * len(sample) * (1 + len(sample.lifted) // 48)
    runs = min(max(_GENERATION_SIZE // size, 8 if k <= 32 else 4), effort.at_once)

    def generations() -> Iterator[Runs]:
        earlier: list[Runs] = []
        for _ in range(effort.populations):
            for kept in _population(sample, k, runs, effort, rng, progress):
                best = _fittest([*earlier, kept], _KEPT, effort, progress) if earlier else kept
                yield best
            earlier = [best]

    for centers, costs in islice(generations(), max(2, min(effort.most, _BUDGET // size) // runs)):
        yield centers + sample.origin, costs


def _population(
    sample: SearchSample, k: int, runs: int, effort: Effort, rng: Generator, progress: Progress
) -> Iterator[Runs]:
    """Evolve one population from k-means++ starts, and yield its survivors each generation."""
    sample, starts = kmeans_plus_plus(sample, runs, k, rng, progress)
    kept, kept_costs, idle = starts[:0], np.empty(0), 0
    while True:
        centers, costs = run_lloyd(sample, starts, 4e-4, progress)
        if effort.exact:
            centers, costs = run_hartigan(sample, centers[costs.argsort()[: runs // 2]], progress)
        improved = not len(kept) or costs.min() < kept_costs[0] * (1 - _SAME)
        idle = 0 if improved else idle + runs
        rivals = [(kept, kept_costs), (centers, costs)]
        kept, kept_costs = _fittest(rivals, min(_KEPT, runs), effort, progress)
        yield kept, kept_costs
        unrivalled = np.all(kept_costs[1:] > 1.25 * kept_costs[0])
        if idle >= effort.patience or (unrivalled and idle >= k and not effort.exact):
            return
        starts = _offspring(sample, kept, runs, rng)


def _fittest(rivals: list[Runs], count: int, effort: Effort, progress: Progress) -> Runs:
    """Return the `count` runs with the lowest cost among `rivals`, leaving out duplicates."""
    centers, costs = map(np.concatenate, zip(*rivals, strict=True))
    order = costs.argsort(kind="stable")
    repeats = _same_cost(costs[order]) if effort.exact else duplicate_runs(centers[order], progress)
    best = order[~repeats][:count]
    return centers[best], costs[best]


def _offspring(sample: SearchSample, kept: Reals, runs: int, rng: Generator) -> Reals:
    """Return `runs` new starts, bred from the surviving runs, which are sorted best first."""
    # Squaring the random number makes better runs, which come first, likelier to be parents.
    parents = kept[(rng.random(runs) ** 2 * len(kept)).astype(int)]
    pairs = runs * 3 // 10 if len(kept) > 1 else 0
    mates = kept[rng.integers(len(kept), size=pairs)]
    crosses = crossover(parents[:pairs], mates, rng)
    lumps, others = np.split(parents[pairs:], [(runs - pairs) * 3 // 5])
    return np.concatenate(
        [split_and_merge(sample, lumps, rng), random_swap(sample, others, rng), crosses]
    )


def _same_cost(costs: Floats) -> Mask:
    """Return which of these sorted costs are practically equal to the one before."""
    return np.append(False, costs[1:] - costs[:-1] <= 1e-5 * np.abs(costs[1:]))


def duplicate_runs(centers: Reals, progress: Progress) -> Mask:
    """Return which runs have nearly the same centres as an earlier run.

    A run does if each of its centres is five times nearer to a centre of that run than to any other
    centre of its own.
    """
    runs, k, d = centers.shape
    flat = centers.reshape(-1, d).astype(np.float64)
    lifted, others = lift_rows(flat.T, np.zeros(d), np.float64), lift_centers(flat, np.float64)

    def compare(some: slice) -> Mask:
        own = slice(some.start * k, some.stop * k)
        squares = others[: own.stop] @ lifted[:, own]
        np.fill_diagonal(squares[own], np.inf)
        # Find the distance from each centre of these runs to the nearest centre of every run so
        # far.
        nearest = squares.reshape(some.stop, k, -1).min(axis=1).reshape(some.stop, -1, k)
        matches = (nearest < 0.04 * nearest.diagonal(-some.start).T).all(axis=2)
        return np.triu(matches, 1 - some.start).any(axis=0)  # a run can only repeat an earlier one

    return np.concatenate(map_blocks(compare, runs, runs * k * k, progress, least=1))
