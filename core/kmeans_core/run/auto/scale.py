"""Tells a small group that lies far out, which clipping would hide, from a few outliers."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.progress import Progress
from kmeans_core.methods.k_scores import count_groups
from kmeans_core.methods.trials.choice import rank_trials, trials_at
from kmeans_core.methods.trials.sample import USUAL_K_MAX, sample_of
from kmeans_core.numerics.valleys import DEEP_VALLEY
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.auto.sample_table import prepared_sample
from kmeans_core.tables.table import Table, numbers_of

# A value is far out if it lies beyond a clipping limit by this share of the span between the
# limits.
_FAR = 0.5


def clipping_hides_a_group(
    table: Table, recipe: Recipe, clipped: Preparation, progress: Progress
) -> bool:
    """Return whether the rows far beyond the clipping limits form a cluster of their own.

    They must be far out in several columns, which a typing slip is not, and lie beyond a deep
    valley, which a long tail does not.
    """
    far = _rows_far_in_several_columns(table, clipped)
    if count_groups(np.array([far, table.n_rows - far])) < 2:
        return False
    _, points, columns = prepared_sample(table, replace(recipe, scale="zscore"), progress)
    sample = sample_of(points, recipe.seed, progress, columns)
    trials = trials_at(sample, range(2, USUAL_K_MAX + 1), [False], progress)
    if not trials:
        return False
    best = next(iter(rank_trials(sample, trials, progress)))
    has_them = best.sizes.min() / best.sizes.sum() < 2 * far / table.n_rows
    is_clean = best.groups == best.k
    return bool(has_them and is_clean and best.has_valleys(DEEP_VALLEY) and best.shows_groups)


def _rows_far_in_several_columns(table: Table, clipped: Preparation) -> int:
    columns = np.zeros(table.n_rows, int)
    for step in clipped.steps:
        if isinstance(step, NumberStep) and step.limits:
            low, high = step.limits
            values = step.transform(numbers_of(table.column(step.name)))
            columns += np.maximum(low - values, values - high) > _FAR * (high - low)
    return int(np.count_nonzero(columns > 1))
