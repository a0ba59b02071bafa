"""Runs EM (Dempster, Laird and Rubin 1977) for answers and numbers, on many starts at once.

A start's state is its *sums*: for each class, the weighted sum of every feature of the rows. The
features are a 1, an indicator for each level of each item, and those of `gaussians.py`. An array of
sums has the shape (starts, classes, features).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kmeans_core.base.arrays import Floats, Mask, slices
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.methods.mixture.gaussians import (
    TINY,
    CovarianceForm,
    Gaussians,
    estimate_gaussians,
    write_features,
)
from kmeans_core.methods.mixture.missing import GapGroup, gap_groups, marginalize
from kmeans_core.methods.mixture.observations import Observations

_Answer = TypeVar("_Answer")

_BLOCK_ROWS = 2_048
# The most feature values (128 MB) kept between EM passes. Larger tables compute them again each
# time.
_MOST_CELLS_KEPT = 16_000_000
# The floor for a class's log density, relative to the row's highest. Its exponential is still
# negligible, and lower values would give subnormal numbers, on which processors are slow.
_LOWEST_LOG = -60.0
# An EM start is paused once it would need this many cycles, at its present pace, to catch up with
# the best. Models of categorical answers converge slowly: with 30, a tenth as many starts found the
# best four classes of McCutcheon's survey items as with 300.
_CYCLES_TO_CATCH_UP, _CYCLES_FOR_ANSWERS = 30, 300
# The log-likelihood taken off a start with a collapsed class, which ranks it below all others.
_COLLAPSE_PENALTY = 1e12
_FEWEST_ROWS_FOR_A_VARIANCE = 5


@dataclass(frozen=True, eq=False)
class Parameters:
    """Holds the parameters of every start, in arrays that begin with the axes (starts, classes)."""

    shares: Floats
    probabilities: Floats  # each class's probability of each answer to each question
    gaussians: Gaussians


@dataclass(frozen=True, eq=False)
class _Block:
    features: Floats
    weights: Floats
    gaps: list[GapGroup]


class EM:
    """Fits mixtures with one form of covariance to one set of observations."""

    def __init__(self, data: Observations, form: CovarianceForm) -> None:
        self.data, self.form = data, form
        # The number of features that are counts; they come first.
        self._n_counts = 1 + sum(data.levels)
        self.n_features = self._n_counts + form.n_features(data.width)
        self._slices = slices(len(data), _BLOCK_ROWS)
        self._keeps_blocks = len(data) * self.n_features <= _MOST_CELLS_KEPT
        self._blocks: dict[int, _Block] = {}

    def n_parameters(self, k: int) -> int:
        of_items = sum(count - 1 for count in self.data.levels_in_use)
        return k - 1 + k * of_items + self.form.parameters(k, self.data.width)

    def sums_of(self, memberships: Floats, progress: Progress) -> Floats:
        """Return EM's sufficient statistics for memberships of shape (starts, classes, rows)."""

        def add_up(rows: slice, block: _Block) -> Floats:
            return (memberships[..., rows] * block.weights) @ block.features

        return np.sum(self._map(add_up, progress), axis=0)

    def maximize(self, sums: Floats) -> Parameters:
        """Return the maximum-likelihood parameters for these sufficient statistics: the M step."""
        data, sizes = self.data, sums[..., 0].clip(TINY)
        counts = sums[..., 1 : self._n_counts].clip(TINY)
        if data.levels:
            counts /= np.add.reduceat(counts, data.offsets, axis=-1).repeat(data.levels, axis=-1)
        gaussians = estimate_gaussians(sizes, sums[..., self._n_counts :], self.form, data.floors)
        return Parameters(sizes / sizes.sum(axis=1, keepdims=True), counts, gaussians)

    def step(self, sums: Floats, progress: Progress) -> tuple[Floats, Floats]:
        """Return the sufficient statistics after one EM step, and the log-likelihoods before it."""
        expect = self._expectation(self.maximize(sums))

        def add_up(_: slice, block: _Block) -> tuple[Floats, Floats]:
            weighted, log_likelihoods, for_gaps = expect(block, block.weights)
            found = weighted @ block.features
            for group, to_sums in zip(block.gaps, for_gaps, strict=True):
                found[:, self._n_counts :] += to_sums(weighted[:, group.rows])
            return found, log_likelihoods

        parts = self._map(add_up, progress)
        found, log_likelihoods = (sum(each[1:], each[0]) for each in zip(*parts, strict=True))
        return found.reshape(sums.shape), log_likelihoods

    def memberships(self, sums: Floats, progress: Progress) -> tuple[Floats, float]:
        """Return the first EM run's class probabilities, as (classes, rows), and log-likelihood."""
        expect = self._expectation(self.maximize(sums[:1]))
        parts = self._map(lambda _, block: expect(block, 1.0)[:2], progress)
        return np.hstack([part[0] for part in parts]), float(sum(part[1][0] for part in parts))

    def collapsed(self, sums: Floats) -> Mask:
        """Return which EM runs have a class with too few rows to estimate its own parameters."""
        d, fewest = self.data.width, 0.5
        if d and not self.form.is_pooled:
            fewest = _FEWEST_ROWS_FOR_A_VARIANCE + (d - 1) * self.form.is_correlated - 0.5
        return sums[..., 0].min(axis=1) < fewest

    def ranks(self, sums: Floats, log_likelihoods: Floats) -> Floats:
        """Return each EM run's log-likelihood, penalised if one of its classes has too few rows."""
        is_collapsed = self.collapsed(sums)
        return log_likelihoods - _COLLAPSE_PENALTY * (is_collapsed & ~is_collapsed.all())

    def converge(
        self, sums: Floats, tolerance: float, most_cycles: int, progress: Progress
    ) -> tuple[Floats, Floats]:
        """Run EM from each start, and return the final sufficient statistics and log-likelihoods.

        A start ends when a cycle gains less than `tolerance`, or when it is too far behind.
        """
        sums, n_starts = sums.copy(), len(sums)
        log_likelihoods, gains = np.full(n_starts, -np.inf), np.full(n_starts, np.inf)
        reach, running = np.ones(n_starts), np.arange(n_starts)
        patience = _CYCLES_TO_CATCH_UP if self.data.width else _CYCLES_FOR_ANSWERS
        for _ in range(most_cycles):
            sums[running], reached, reach[running] = self._cycle(
                sums[running], reach[running], progress
            )
            gains[running] = reached - log_likelihoods[running]
            log_likelihoods[running] = reached
            ranks = self.ranks(sums, log_likelihoods)
            needed = np.maximum(tolerance, (ranks.max() - ranks) / patience)
            if not len(running := np.flatnonzero(gains > needed)):
                break
        return sums, log_likelihoods

    def _cycle(
        self, sums: Floats, reach: Floats, progress: Progress
    ) -> tuple[Floats, Floats, Floats]:
        """Take two steps, leap along their path, and take a third: SQUAREM.

        Return the sums, the log-likelihoods, and how many steps each start may leap next. A leap
        that lowers the likelihood is taken back (Varadhan and Roland 2008).
        """
        once, _ = self.step(sums, progress)
        twice, plain = self.step(once, progress)
        change, bend = once - sums, twice - 2 * once + sums
        ratios = np.square(change).sum(axis=(1, 2)) / np.square(bend).sum(axis=(1, 2)).clip(1e-100)
        lengths = np.sqrt(ratios).clip(1, reach)
        leap = sums + 2 * lengths[:, None, None] * change + lengths[:, None, None] ** 2 * bend
        # Limit the extrapolation so that a count falls to a tenth at most, since EM never revives a
        # count of 0.
        counts = leap[..., : self._n_counts]
        np.maximum(counts, twice[..., : self._n_counts] / 10, out=counts)
        landed, leapt = self.step(leap, progress)
        is_better = leapt >= plain
        reach = np.where(is_better, np.maximum(reach, 4 * lengths), np.maximum(1, lengths / 4))
        return np.where(is_better[:, None, None], landed, twice), np.fmax(leapt, plain), reach

    def _expectation(
        self, parameters: Parameters
    ) -> Callable[[_Block, Floats | float], tuple[Floats, Floats, list[Callable[..., Floats]]]]:
        """Return the E step for a block of rows.

        It gives the memberships times a factor for each row, with shape (starts * classes, rows),
        each start's log-likelihood, and what `marginalize` adds to the sums for each gap group.
        """
        gaussians, (n_starts, k) = parameters.gaussians, parameters.shares.shape
        intercepts = np.log(parameters.shares) + gaussians.intercepts
        slopes = np.concatenate(
            [intercepts[..., None], np.log(parameters.probabilities), gaussians.slopes], axis=-1
        ).reshape(n_starts * k, -1)

        def expect(
            block: _Block, factors: Floats | float
        ) -> tuple[Floats, Floats, list[Callable[..., Floats]]]:
            flat, for_gaps = slopes @ block.features.T, []
            for group in block.gaps:
                to_densities, to_sums = marginalize(group, gaussians)
                flat[:, group.rows] += to_densities
                for_gaps.append(to_sums)
            logs = flat.reshape(n_starts, k, -1)
            highest = logs.max(axis=1, keepdims=True)
            logs -= highest
            densities = np.exp(np.maximum(logs, _LOWEST_LOG, out=logs), out=logs)
            totals = densities.sum(axis=1, keepdims=True)
            densities *= factors / totals
            return flat, (np.log(totals) + highest)[:, 0] @ block.weights, for_gaps

        return expect

    def _map(self, work: Callable[[slice, _Block], _Answer], progress: Progress) -> list[_Answer]:
        def checked(rows: slice) -> _Answer:
            progress.check()
            return work(rows, self._blocks.get(rows.start) or self._block(rows))

        return parallel_map(checked, self._slices)

    def _block(self, rows: slice) -> _Block:
        data = self.data.take(rows)
        features = np.empty((len(data), self.n_features), order="F")
        features[:, 0] = 1
        data.indicators(features[:, 1 : self._n_counts])
        write_features(data.numbers, self.form, features[:, self._n_counts :])
        gaps = gap_groups(data.numbers) if self.form.is_correlated else []
        block = _Block(features, data.weights, gaps)
        if self._keeps_blocks:
            self._blocks[rows.start] = block
        return block
