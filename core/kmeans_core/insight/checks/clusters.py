"""The things that an expert would point out about a run, each with its remedy."""

from collections.abc import Iterator

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import counted, listed
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.recipe.recipe import Recipe

STRONG_CORRELATION = 0.85
LONE = 8  # standard deviations from the mean, and twice as far as any other row
HANDFUL = 10
_CORRELATION_CELLS = 2_000_000


def check_clusters(
    recipe: Recipe, prepared: Prepared, labels: Ints, sizes: tuple[int, ...]
) -> Iterator[Notice]:
    """Clusters that are just a handful of outliers. `sizes` fall."""
    total = len(labels)
    most = min(max(HANDFUL, total // 10_000), total // 50, sizes[0] // 20)
    tiny = [cluster for cluster, size in enumerate(sizes) if size <= most]
    if not tiny:
        return
    rows = prepared.rows[labels >= tiny[0]].tolist()
    numbers = listed([str(cluster + 1) for cluster in tiny])
    subject = f"Cluster {numbers} is" if len(tiny) == 1 else f"Clusters {numbers} are"
    text = f"{subject} just {counted(len(rows), 'outlying row')}, not a group to act on."
    yield Notice("outlier-cluster", text, (recipe.setting_aside(rows),), rows)


def check_preparation(
    recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    yield from _lone_values(recipe, preparation, prepared)
    if rows := recipe.excluded_rows:
        back = Fix("Bring them back", "recipe", {"excluded_rows": ()})
        yield Notice(
            "set-aside", f"Set aside as outliers: {counted(len(rows), 'row')}.", (back,), rows
        )
    if recipe.distance == "plain" and not recipe.algorithm.learns_shapes:
        yield from _correlated_columns(recipe, preparation, prepared)
    if recipe.why_no_weights and any(choice.weight != 1 for choice in recipe.used):
        yield Notice("weights-ignored", f"Your weights are not used. {recipe.why_no_weights}")


def correlations(preparation: Preparation, prepared: Prepared) -> tuple[list[str], Floats]:
    """The used number columns, and their correlations as the fit sees them, on a sample."""
    names = [step.name for step in preparation.steps if isinstance(step, NumberStep)]
    rows = sample_rows(len(prepared.rows), min(20_000, _CORRELATION_CELLS // (len(names) + 1)))
    sample = prepared.points[np.ix_(rows, [preparation.spans[name].start for name in names])]
    sample -= sample.mean(axis=0)
    lengths = np.linalg.norm(sample, axis=0)
    sample /= np.where(lengths > 0, lengths, 1)
    return names, np.clip(sample.T @ sample, -1, 1)


def _lone_values(recipe: Recipe, preparation: Preparation, prepared: Prepared) -> Iterator[Notice]:
    """A slip such as a salary in cents, which can hide inside a cluster and spoil its mean."""
    found = {}
    for step in (step for step in preparation.steps if isinstance(step, NumberStep)):
        values = prepared.points[:, preparation.spans[step.name].start]
        sample = values[:: 1 + len(values) // 5_000]
        mean = sample.mean()
        furthest = max(values.max() - mean, mean - values.min())
        if furthest > LONE * sample.std():
            far = np.flatnonzero(np.abs(values - mean) > furthest / 2)
            if len(far) == 1:
                found[step.name] = int(prepared.rows[far[0]])
    if found:
        rows = sorted(set(found.values()))
        text = f"A single value lies far from all others in {listed([*found])}. It may be a slip."
        yield Notice("lone-value", text, (recipe.setting_aside(rows),), rows)


def _correlated_columns(
    recipe: Recipe, preparation: Preparation, prepared: Prepared
) -> Iterator[Notice]:
    if len(prepared.rows) < 20:  # so few rows correlate by chance
        return
    names, matrix = correlations(preparation, prepared)
    sizes = np.abs(np.triu(matrix, 1))
    pairs = int((sizes >= STRONG_CORRELATION).sum())
    if not pairs:
        return
    first, second = np.unravel_index(sizes.argmax(), sizes.shape)
    others = f" The same goes for {counted(pairs - 1, 'more pair')}." if pairs > 1 else ""
    text = (
        f"{names[first]} and {names[second]} move together (correlation "
        f"{matrix[first, second]:.2f}), so what they share counts twice.{others}"
    )
    fixes = (
        Fix("Decorrelate", "recipe", {"distance": "decorrelated"}),
        recipe.fix(f"Drop {names[second]}", names[second], used=False),
        Fix("Heat map", "action", {"name": "correlations"}),
    )
    yield Notice("correlated", text, fixes)
