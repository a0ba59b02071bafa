"""Takes out of rows what would pass for groups in any table: steps, categories, stray rows."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.pca import main_directions

_FAR = 3  # spans of a column's middle 90%, which for a normal column is 11 deviations out
_MOST_STRAYS = 0.01  # of the rows; more are a group


def smooth_sample(sample: Floats, seed: int, progress: Progress) -> tuple[Ints, Floats]:
    """The places of the rows that are no strays, and those rows without steps or categories."""
    smooth = jitter(_categories_as_ranks(sample), seed, progress)
    kept = inlier_rows(smooth)
    return kept, main_directions(smooth[kept], progress)


def inlier_rows(sample: Floats) -> Ints:
    """The places of all rows but the few that lie far outside some column's usual values."""
    low, high = np.quantile(sample, [0.05, 0.95], axis=0)
    reach = np.where(high > low, _FAR * (high - low), np.inf)
    beyond = np.maximum((low - sample) / reach, (sample - high) / reach).max(axis=1)
    furthest = np.argsort(-beyond)[: max(2, int(_MOST_STRAYS * len(sample)))]
    return np.delete(np.arange(len(sample)), furthest[beyond[furthest] > 1])


def source_spans(sample: Floats) -> list[slice]:
    """Each run of yes/no columns with one yes a row, which is a category, and each other column."""
    yes = sample > sample.min(axis=0)
    is_flag = (~yes | (sample == sample.max(axis=0))).all(axis=0)
    spans, start = [], 0
    while start < sample.shape[1]:
        end, taken = start + 1, yes[:, start].copy()
        while (
            end < len(is_flag) and is_flag[start] & is_flag[end] and not (taken & yes[:, end]).any()
        ):
            taken |= yes[:, end]
            end += 1
        is_category = end > start + 1 and taken.all() and yes[:, start:end].any(axis=0).sum() > 1
        spans.append(slice(start, end if is_category else start + 1))
        start = spans[-1].stop
    return spans


def _categories_as_ranks(sample: Floats) -> Floats:
    """Each category's indicators become one column of the same spread."""

    def ranked(indicators: Floats) -> Floats:
        yes = indicators > indicators.min(axis=0)
        levels = yes[:, np.argsort(-yes.sum(axis=0), kind="stable")].argmax(axis=1)
        return levels / levels.std() * np.sqrt(indicators.var(axis=0).sum())

    parts = (sample[:, span] for span in source_spans(sample))
    return np.column_stack([ranked(part) if part.shape[1] > 1 else part for part in parts])


def jitter(points: Floats, seed: int, progress: Progress) -> Floats:
    """Jitters each value towards its neighbours, so that counts and ratings leave no gaps.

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
