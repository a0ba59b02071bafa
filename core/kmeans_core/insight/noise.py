"""Tables without groups that resemble a given one, to measure it against."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.arrays import Floats, Ints
from kmeans_core.methods.spread import main_directions, standardized, unrounded
from kmeans_core.prepare.preparation import NumberStep, Preparation
from kmeans_core.progress import Progress

_FAR = 3  # spans of the middle 90% of a column
_FEW = 0.01


def smoothed(sample: Floats, seed: int, progress: Progress) -> tuple[Ints, Floats]:
    """`sample` without what would pass for groups in any table: steps, categories, stray rows.

    The places of the rows that remain come first.
    """
    smooth = unrounded(_categories_as_ranks(sample), seed, progress)
    low, high = np.quantile(smooth, [0.05, 0.95], axis=0)
    reach = np.where(high > low, _FAR * (high - low), np.inf)
    beyond = np.maximum((low - smooth) / reach, (smooth - high) / reach).max(axis=1)
    furthest = np.argsort(-beyond)[: max(2, int(_FEW * len(sample)))]
    kept = np.delete(np.arange(len(sample)), furthest[beyond[furthest] > 1])
    return kept, main_directions(smooth[kept], progress)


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


def _categories_as_ranks(sample: Floats) -> Floats:
    """Each run of yes/no columns with one yes a row becomes one column of the same spread."""
    yes = sample > sample.min(axis=0)
    is_flag = (~yes | (sample == sample.max(axis=0))).all(axis=0)
    columns, start = [], 0
    while start < sample.shape[1]:
        end, taken = start + 1, yes[:, start].copy()
        while (
            end < len(is_flag) and is_flag[[start, end]].all() and not (taken & yes[:, end]).any()
        ):
            taken |= yes[:, end]
            end += 1
        if end > start + 1 and taken.all() and yes[:, start:end].any(axis=0).sum() > 1:
            commonest_first = np.argsort(-yes[:, start:end].sum(axis=0), kind="stable")
            levels = yes[:, start:end][:, commonest_first].argmax(axis=1)
            columns.append(levels / levels.std() * np.sqrt(sample[:, start:end].var(axis=0).sum()))
            start = end
        else:
            columns.append(sample[:, start])
            start += 1
    return np.column_stack(columns)
