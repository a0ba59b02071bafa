"""Proposes alternative clusterings. To add a kind, write a function and list it in `SOURCES`.

`choose.py` drops the proposals that repeat a clustering which is already shown.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.wording import join_names
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.insight.verdict.misfit import find_misfit
from kmeans_core.insight.verdict.sample import VERDICT_ROWS
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.connected.method import Connected
from kmeans_core.methods.density.method import Density
from kmeans_core.methods.mixture.method import LatentClasses
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.numerics.contingency import cluster_sizes
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.alternatives.bench import Bench, Candidate
from kmeans_core.run.auto.distance import may_adapt
from kmeans_core.run.auto.rivals import rival_answers

# The ranges of k tried for alternatives. They were chosen on the tuning tables of docs/accuracy.md,
# where wider ones gained nothing.
_KS, _COARSE_KS, _KS_OF_OTHER_MODELS = range(2, 7), range(2, 4), range(2, 5)
# The most columns in which a mixture is tried, since its covariances need many rows for each
# column.
_MOST_MIXTURE_COLUMNS = 40
# Two clusterings with a lower adjusted Rand index differ enough in their borders to show both.
_SAME_BORDERS = 0.95
# Limits on the tables that are searched for groups of any shape. Gaps and density are measured
# between neighbouring rows, which works only in few columns.
_MOST_SHAPE_COLUMNS, _FEWEST_SHAPE_ROWS, _MOST_SHAPES = 10, 60, 30
# A column is too coarse if this share of the rows has one value: the steps between its values would
# pass for gaps between groups.
_HEAP = 0.05
_LUMP = 0.9  # if this share of the rows is in one group, the other groups are only outliers
_IN_DISTANCE = {
    "plain": "K-means, in the plain distance.",
    "decorrelated": "K-means, with columns that move together counted once.",
    "adapted": "K-means, in a distance adapted to these clusters.",
}


@memoize
def tie(bench: Bench) -> list[Candidate]:
    """Return the runner-up of the automatic choice of k and distance, if it was a tie."""
    result, own = bench.result, bench.result.recipe
    if result.suggestion and own.algorithm.by_nearest_center and not own.in_effect("edits"):
        for rival in rival_answers(result.prepared, own, result.k, bench.progress)[:1]:
            if rival.is_tie:
                recipe = bench.recipe_with(k=rival.recipe.k, distance=rival.recipe.distance)
                reason = (
                    f"This fits the rows as well as the result. {_IN_DISTANCE[recipe.distance]}"
                )
                found = bench.attempt(recipe, "A tie: {} groups", reason)
                return [replace(candidate, is_urged=True) for candidate in found]
    return []


def round_groups(bench: Bench) -> Iterator[Candidate]:
    """Yield what plain k-means chooses, if the result is that of a method for other shapes."""
    if not bench.result.recipe.algorithm.lowers_cost:
        k = bench.clusterer(bench.recipe_with()).suggestion(bench.progress).k
        recipe = bench.recipe_with(k=k)
        for candidate in bench.attempt(recipe, "{} round groups", _IN_DISTANCE["plain"]):
            yield replace(candidate, is_urged=True)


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
    """Yield k-means without the columns that most separate the clusters, and on categories alone.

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


def latent_classes(bench: Bench) -> Iterator[Candidate]:
    """Yield latent classes, if most of the columns are categories or ratings."""
    recipe, columns = bench.result.recipe, bench.result.prepared.columns
    answers = sum(column.kind != "number" for column in columns)
    if answers > len(columns) / 2 and all(choice.weight == 1 for choice in recipe.used):
        for k in _KS_OF_OTHER_MODELS:
            other = bench.recipe_with(k=k, method=LatentClasses.key)
            yield from bench.attempt(other, "{} latent classes", _by_method(other))


def groups_apart(bench: Bench) -> Iterator[Candidate]:
    """Yield groups of any shape: those that gaps keep apart, and those that are dense."""
    prepared = bench.clusterer(bench.recipe_with()).prepared
    points, progress = prepared.points, bench.progress
    if len(points) < _FEWEST_SHAPE_ROWS or not 1 < points.shape[1] <= _MOST_SHAPE_COLUMNS:
        return
    if max(np.unique(each, return_counts=True)[1].max() for each in points.T) > _HEAP * len(points):
        return
    seed, columns = bench.result.recipe.seed, prepared.columns
    connected = Connected(points, seed, columns=columns).tree(progress).count_groups()
    dense = Density(points, seed, columns=columns).suggest(_MOST_SHAPES, progress).k
    for method, k, title in (
        (Connected, connected, "{} separate groups"),
        (Density, dense, "{} dense groups"),
    ):
        if 1 < k <= _MOST_SHAPES:
            recipe = bench.recipe_with(k=k, method=method.key)
            for candidate in bench.attempt(recipe, title, _by_method(recipe)):
                if cluster_sizes(candidate.labels).max() <= _LUMP * len(points):
                    # If Auto's runner-up finds the same groups, offer that, since its description
                    # says more.
                    yield from (each for each in tie(bench) if _are_alike(each, candidate))
                    yield replace(candidate, is_urged=True)


def oval_groups(bench: Bench) -> list[Candidate]:
    """Return the simplest setting that finds long or tilted groups, where the result cuts them."""
    return _mend_misfit(bench).get("elliptical", [])


def curved_groups(bench: Bench) -> list[Candidate]:
    """Return a clustering that finds curved groups, if the result cuts across some.

    Unlike `groups_apart`, this copes with rounded values.
    """
    return _mend_misfit(bench).get("curved", [])


@memoize
def _mend_misfit(bench: Bench) -> dict[str, list[Candidate]]:
    """Return other clusterings under the key "oval" or "curved", if such groups were split."""
    prepared, seed = bench.clusterer(bench.recipe_with()).prepared, bench.result.recipe.seed
    rows = sample_rows(len(prepared.points), VERDICT_ROWS, seed)
    # Skip rows with filled-in values, since those copied from one row would line up like a long
    # group.
    if prepared.gaps:
        rows = np.setdiff1d(rows, prepared.gaps.rows)
    points, places = prepared.points[rows], prepared.rows[rows]
    misfit = find_misfit(points, prepared.columns, bench.labels[places], seed, bench.progress)
    if misfit is None:
        return {}
    title = "{} curved groups" if misfit.shape == "curved" else "{} oval groups"
    recipes = [bench.recipe_with(k=misfit.k, distance=d) for d in ("decorrelated", "adapted")]
    recipes += [
        bench.recipe_with(k=misfit.k, method=method.key)
        for method in METHODS.values()
        if not (method.lowers_cost or method.k_is_ceiling or method.models_answers)
    ]
    for recipe in recipes:
        how = _IN_DISTANCE[recipe.distance] if recipe.algorithm.lowers_cost else _by_method(recipe)
        reason = f"These are well separated, and the present clusters cut across them. {how}"
        for candidate in bench.attempt(recipe, title, reason):
            if misfit.is_mended_by(candidate.labels[places]):
                urged = replace(candidate, is_urged=True, most_agreement=_SAME_BORDERS)
                return {misfit.shape: [urged]}
    return {}


def _may_reweigh(recipe: Recipe) -> bool:
    """Return whether a method may weigh the columns itself, without undoing a choice of weights."""
    return may_adapt(recipe) and all(choice.weight == 1 for choice in recipe.used)


def _are_alike(one: Candidate, other: Candidate) -> bool:
    agreements = agreement_matrix([one.labels + 1, other.labels + 1], np.ones(len(one.labels)))
    return bool(agreements[0, 1] >= _SAME_BORDERS)


def _by_method(recipe: Recipe) -> str:
    return f"{recipe.algorithm.title}. {recipe.algorithm.when_to_use}"


# The functions that propose alternatives. If several recommend one strongly, the first wins.
SOURCES: tuple[Callable[[Bench], Iterable[Candidate]], ...] = (
    oval_groups,
    groups_apart,
    curved_groups,
    tie,
    round_groups,
    latent_classes,
    other_numbers,
    decorrelated,
    mixtures,
    other_columns,
)
