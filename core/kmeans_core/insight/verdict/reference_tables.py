"""Tables without groups that resemble a given one, to measure it against."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.covariance import standardized
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.steps import NumberStep


def without_gaps_at_zero(sample: Floats, preparation: Preparation) -> Floats:
    """Mends the gap that a signed log or root tears between small losses and small gains.

    The column keeps its spread, and becomes a log only beyond the size of its usual value.
    """
    mended = sample.copy()
    for step in preparation.steps:
        if isinstance(step, NumberStep) and step.form.startswith("signed"):
            column = mended[:, preparation.spans[step.name].start]
            amounts = step.in_own_units(column)
            usual = np.median(np.abs(amounts))
            if usual > 1 and np.ptp(column):
                gentle = np.arcsinh(amounts / usual)
                column[:] = gentle * (column.std() / gentle.std())
    return mended


def one_humped(points: Floats, seed: int) -> Iterator[Floats]:
    """Endless tables with the columns' skew, tails and rank correlations, and one hump each."""
    n, d = points.shape
    rng = np.random.default_rng([seed, 1])
    columns = np.column_stack([_without_valleys(np.sort(column)) for column in points.T])
    ranks = standardized(_ranks(points).astype(float))
    # The correlations of the Gaussian that has these rank correlations.
    variances, directions = np.linalg.eigh(2 * np.sin(np.pi / 6 * ranks.T @ ranks / n))
    mixer = (directions * np.sqrt(variances.clip(0))).T
    while True:
        yield np.take_along_axis(columns, _ranks(rng.standard_normal((n, d)) @ mixer), axis=0)


def evenly_filled(points: Floats, seed: int) -> Iterator[Floats]:
    """Endless boxes, filled evenly, with the spread that `points` has along its main axes."""
    rng = np.random.default_rng([seed, 2])
    sides = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    while True:
        yield rng.random((len(points), len(sides))) * sides


def _ranks(points: Floats) -> Ints:
    return points.argsort(axis=0).argsort(axis=0)


def _without_valleys(rising: Floats) -> Floats:
    """The same range of values, moved until their density only falls from its peak."""
    window = max(1, len(rising) // 8)
    peak = int((rising[window:] - rising[:-window]).argmin()) + window // 2
    gaps = np.diff(rising)
    evened = [*_never_falling(gaps[:peak][::-1])[::-1], *_never_falling(gaps[peak:])]
    return rising[0] + np.cumsum([0.0, *evened])


def _never_falling(values: Floats) -> Floats:
    """Isotonic regression: each fall is pooled with what came before it."""
    sums: list[float] = []
    counts: list[int] = []
    for total in values.tolist():
        count = 1
        while sums and sums[-1] * count > total * counts[-1]:
            total, count = total + sums.pop(), count + counts.pop()
        sums.append(total)
        counts.append(count)
    return np.repeat(np.divide(sums, counts), np.array(counts, int))
