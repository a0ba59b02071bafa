"""Takes out of rows what would pass for groups in any table: steps, categories, stray rows."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.pca import main_directions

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


def unrounded(points: Floats, seed: int, progress: Progress) -> Floats:
    """Each value moved at random towards its neighbours, so that counts and ratings leave no gaps.

    A gap much wider than those beside it is real, and stays. Measurements hardly move.
    """
    # A stream of its own: a table generated from the same seed would otherwise get its own noise.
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
