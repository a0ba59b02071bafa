"""Tests whether the clusters come back under other scalings, transforms and distances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.insight.agreement import CLEAR_MATCH, overlap
from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.recipe.choices import DISTANCES, SCALES
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.auto.sample_table import part_of
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.result import Result

_USUAL_SCALES = ("clipped", "zscore", "robust", "range")
MOST_ROWS = 50_000  # a table with more rows is compared on a sample


@dataclass(frozen=True, eq=False)
class PreparationTrial:
    title: str
    recipe: Recipe
    # Each cluster's Jaccard overlap with its best match under the other preparation.
    survival: Floats
    agreement: float


def try_preparations(result: Result, progress: Progress = SILENT) -> Iterator[PreparationTrial]:
    """Compare the result with reruns that each change the scaling, transforms or distance."""
    rows = result.prepared.rows[sample_rows(result.rows_used, MOST_ROWS, result.recipe.seed)]
    table, others = part_of(result.table, result.recipe, rows), _other_preparations(result)
    weights = None if result.groups.weights is None else result.groups.weights[rows]
    for done, (title, recipe) in enumerate(others.items()):
        progress.report("Trying other preparations", done / len(others))
        try:
            clusterer = Clusterer(table, replace(recipe, steps=(), excluded_rows=()), progress)
            model, fit = clusterer.fit(result.k, progress)
        # A preparation can fail, such as robust scaling of a column that is mostly one value.
        except UserError:
            continue
        labels = clusterer.prepared.for_all_rows(fit.assignment.labels, -1)
        found = overlap(result.labels[rows], result.k, labels, model.k, weights)
        yield PreparationTrial(title, recipe, found.jaccard.max(axis=1), found.agreement)


def survivors_in_words(tried: Sequence[PreparationTrial]) -> str:
    if not tried:
        return "No other preparation suits this table."
    survives = np.min([each.survival for each in tried], axis=0) >= CLEAR_MATCH
    ways = f"all {len(tried)} other preparations" if len(tried) > 1 else "the other preparation"
    if survives.all():
        return f"Every cluster survives {ways}."
    if not survives.any():
        return f"No cluster survives {ways}: they depend on how the columns are prepared."
    firm, frail = ([str(i + 1) for i in np.flatnonzero(some)] for some in (survives, ~survives))
    subject = (
        f"Clusters {join_names(firm, 12)} survive" if firm[1:] else f"Cluster {firm[0]} survives"
    )
    return f"{subject} {ways}; {join_names(frail, 12)} {'do' if frail[1:] else 'does'} not."


def _other_preparations(result: Result) -> dict[str, Recipe]:
    recipe = replace(result.recipe, k=result.k, edits=(), moves=(), kept_from="")
    others = {
        f"Scaling: {SCALES[scale].title}": replace(recipe, scale=scale)
        for scale in _USUAL_SCALES
        if scale != recipe.scale
    }
    if transformed := [choice.name for choice in recipe.used if choice.transform != "none"]:
        others["No logs or roots"] = recipe.with_columns(*transformed, transform="none")
    else:
        columns = (result.table.column(choice.name) for choice in recipe.used)
        if skewed := [c.name for c in columns if advise_alone(c).transform != "none"]:
            others["Logs of the skewed columns"] = recipe.with_columns(*skewed, transform="log")
    weighted = [choice.name for choice in recipe.used if choice.weight != 1]
    if weighted and not recipe.why_no_weights:
        others["No column weights"] = recipe.with_columns(*weighted, weight=1.0)
    if recipe.algorithm.uses_distance:
        distance = "adapted" if recipe.distance == "plain" else "plain"
        others[f"Distance: {DISTANCES[distance].title}"] = replace(recipe, distance=distance)
    return others
