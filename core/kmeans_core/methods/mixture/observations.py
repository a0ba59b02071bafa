"""Holds the rows that a mixture is fitted to, with equal rows merged into one of more weight."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, slices
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import map_blocks

_BLOCK_ROWS = 20_000
# An arbitrary, unusual number that stands for a missing value when rows are sorted.
_GAP_KEY = -0.318


@dataclass(frozen=True, eq=False)
class Observations:
    """Holds n rows of answers and numbers. A row counts in the likelihood by its weight."""

    codes: Ints  # each row's answers as level indices, or -1 if missing; shape (n, items)
    numbers: Floats  # each row's standardised numbers, or NaN if missing; shape (n, d)
    weights: Floats
    rows: Ints  # for each row, the index of a point that it was read from
    levels: tuple[int, ...]  # the number of levels of each categorical column
    floors: Floats  # the least variance that a class may have in each number column

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        """Return the number of number columns."""
        return self.numbers.shape[1]

    @cached_property
    def size(self) -> float:
        """Return the sample size: the sum of the weights."""
        return float(self.weights.sum())

    @cached_property
    def offsets(self) -> Ints:
        """Return where each item's levels start, if the levels of all items are put in a row."""
        return np.cumsum([0, *self.levels])[:-1]

    @cached_property
    def levels_in_use(self) -> list[int]:
        """Return how many levels of each item some row has, and at least 1."""
        is_used = np.zeros(sum(self.levels) + 1, bool)
        for rows in slices(len(self), _BLOCK_ROWS):
            codes = self.codes[rows]
            is_used[np.where(codes < 0, -1, codes + self.offsets)] = True
            if is_used[:-1].all():
                break
        return [max(1, int(own.sum())) for own in np.split(is_used[:-1], self.offsets)[1:]]

    @property
    def possible_patterns(self) -> float:
        """Return how many different complete rows there can be. A number makes it endless."""
        return math.inf if self.width else math.prod(map(float, self.levels_in_use))

    def take(self, rows: Ints | slice) -> Self:
        codes, numbers, weights = self.codes[rows], self.numbers[rows], self.weights[rows]
        return replace(self, codes=codes, numbers=numbers, weights=weights, rows=self.rows[rows])

    def merged(self, progress: Progress) -> Self:
        """Return the different rows, in an order that depends only on their values.

        So a shuffled table, or a table of patterns with their frequencies, gives the same fit.
        """
        n_items, width = len(self.levels), len(self.levels) + self.width
        factors = np.random.default_rng(0).uniform(1, 2, width)

        def cells(rows: Ints | slice) -> Floats:
            numbers = np.nan_to_num(self.numbers[rows], nan=_GAP_KEY)
            return np.hstack([self.codes[rows], numbers]) if n_items else numbers

        def keys(rows: slice) -> Floats:
            return (cells(rows) * factors).sum(axis=1)

        order = np.argsort(np.concatenate(map_blocks(keys, len(self), width, progress)))

        def differ(rows: slice) -> Mask:
            steps = np.diff(cells(order[rows.start : rows.stop + 1]), axis=0)
            return np.asarray(steps.any(axis=1))

        firsts = np.flatnonzero(
            np.concatenate([[True], *map_blocks(differ, len(self), width, progress)])
        )
        weights = np.add.reduceat(self.weights[order], firsts)
        counted = weights > 0
        progress.check()
        return replace(self.take(order[firsts[counted]]), weights=weights[counted])

    def sample(self, most: int, seed: int) -> Self:
        """Return all rows, or a systematic sample of `most` by weight if there are more."""
        if len(self) <= most:
            return self
        places = (np.arange(most) + np.random.default_rng(seed).random()) * (self.size / most)
        drawn = np.cumsum(self.weights).searchsorted(places).clip(max=len(self) - 1)
        rows, counts = np.unique(drawn, return_counts=True)
        return replace(self.take(rows), weights=counts.astype(float))

    def indicators(self, out: Floats) -> None:
        """Write a column of 0 and 1 for each level of each item into `out`."""
        levels = np.concatenate([np.arange(count, dtype=np.int16) for count in (0, *self.levels)])
        out.T[:] = self.codes.T.repeat(self.levels, axis=0) == levels[:, None]
