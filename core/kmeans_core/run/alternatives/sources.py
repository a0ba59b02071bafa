"""The sources of candidates. To add one, write a function like these and list it in `SOURCES`.

A source only proposes. `choose.py` drops what repeats an answer that is already shown.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.wording import join_names
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.insight.verdict.misfit import find_misfit
from kmeans_core.insight.verdict.sample import VERDICT_ROWS
from kmeans_core.methods.catalog import METHODS
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.alternatives.bench import Bench, Candidate

# The ranges of k were chosen on the tuning tables of docs/accuracy.md. Wider ones gained nothing.
_KS, _COARSE_KS, _KS_OF_OTHER_MODELS = range(2, 7), range(2, 4), range(2, 5)
_MOST_MIXTURE_COLUMNS = 40  # a full covariance for each cluster needs many rows for each column
_IN_DISTANCE = {
    "plain": "K-means, in the plain distance.",
    "decorrelated": "K-means, with columns that move together counted once.",
    "adapted": "K-means, in a distance adapted to these clusters.",
}


def other_numbers(bench: Bench) -> Iterator[Candidate]:
    """Yield k-means on the same columns, for each small k and in each distance that suits them."""
    for distance in ("plain", "adapted") if _may_reweigh(bench.result.recipe) else ("plain",):
        for k in _KS:
            recipe, present = bench.recipe_with(k=k, distance=distance), bench.result.k
            kind = "broader" if k < present else "finer" if k > present else "other"
            yield from bench.attempt(recipe, f"{{}} {kind} groups", _IN_DISTANCE[distance])


def decorrelated(bench: Bench) -> Iterator[Candidate]:
    """Yield k-means in the decorrelated distance, where a strong common factor cannot dominate."""
    if _may_reweigh(bench.result.recipe):
        for k in _COARSE_KS:
            recipe = bench.recipe_with(k=k, distance="decorrelated")
            yield from bench.attempt(recipe, "{} other groups", _IN_DISTANCE["decorrelated"])


def other_columns(bench: Bench) -> Iterator[Candidate]:
    """Yield k-means without the columns that part the present clusters, and on categories alone.

    One strong family of columns, such as sizes, can hide the groups that another family holds.
    """
    result = bench.result
    strengths = {found.column.name: found.strength for found in bench.profiles}
    leading = [name for name, own in strengths.items() if own >= max(strengths.values()) / 2]
    numbers = [column.name for column in result.prepared.columns if column.kind != "category"]
    labels = labels_of([result.table.column(column.name) for column in result.prepared.columns])
    for left_out, ks in ((leading, _COARSE_KS), (numbers, _KS_OF_OTHER_MODELS)):
        if 0 < len(left_out) < len(result.prepared.columns):
            reason = f"K-means without {join_names([labels[name] for name in left_out])}."
            for k in ks:
                recipe = bench.recipe_with(k=k).with_columns(*left_out, used=False)
                yield from bench.attempt(recipe, "{} by other columns", reason)


def mixtures(bench: Bench) -> Iterator[Candidate]:
    """Yield Gaussian mixtures, whose clusters may differ in spread and tilt."""
    result = bench.result
    if _may_reweigh(result.recipe) and result.prepared.points.shape[1] <= _MOST_MIXTURE_COLUMNS:
        for k in _KS_OF_OTHER_MODELS:
            recipe = bench.recipe_with(k=k, method="mixture")
            yield from bench.attempt(recipe, "{} by a mixture", _by_method(recipe))


def groups_that_are_not_round(bench: Bench) -> Iterator[Candidate]:
    """Yield the simplest setting that finds long or curved groups, where the result cuts them."""
    prepared, seed = bench.clusterer(bench.recipe_with()).prepared, bench.result.recipe.seed
    rows = sample_rows(len(prepared.points), VERDICT_ROWS, seed)
    if prepared.gaps:  # rows that were filled from one donor would line up like a long group
        rows = np.setdiff1d(rows, prepared.gaps.rows)
    points, places = prepared.points[rows], prepared.rows[rows]
    misfit = find_misfit(points, prepared.columns, bench.labels[places], seed, bench.progress)
    if misfit is None:
        return
    title = "{} curved groups" if misfit.shape == "curved" else "{} oval groups"
    recipes = [bench.recipe_with(k=misfit.k, distance=d) for d in ("decorrelated", "adapted")]
    recipes += [
        bench.recipe_with(k=misfit.k, method=method.key)
        for method in METHODS.values()
        if not (method.lowers_cost or method.k_is_ceiling)
    ]
    for recipe in recipes:
        how = _IN_DISTANCE[recipe.distance] if recipe.algorithm.lowers_cost else _by_method(recipe)
        reason = f"These are well separated, and the present clusters cut across them. {how}"
        for candidate in bench.attempt(recipe, title, reason):
            if misfit.is_mended_by(candidate.labels[places]):
                yield replace(candidate, is_urged=True)
                return


def _may_reweigh(recipe: Recipe) -> bool:
    """Return whether a method may weigh the columns itself, without undoing a choice of weights."""
    is_survey = 3 * sum(map(len, recipe.batteries)) >= len(recipe.used)
    return (
        not is_survey
        and recipe.scale != "none"
        and all(choice.weight == 1 for choice in recipe.used)
    )


def _by_method(recipe: Recipe) -> str:
    return f"{recipe.algorithm.title}. {recipe.algorithm.when_to_use}"


SOURCES: tuple[Callable[[Bench], Iterator[Candidate]], ...] = (
    groups_that_are_not_round,
    other_numbers,
    decorrelated,
    mixtures,
    other_columns,
)
