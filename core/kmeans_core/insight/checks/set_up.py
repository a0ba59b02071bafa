"""Runs all checks that depend on the data and settings, but not on the clusters found."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import Progress
from kmeans_core.insight.checks.correlations import check_correlations
from kmeans_core.insight.checks.gaps import check_gaps
from kmeans_core.insight.checks.ratings import check_rating_order, check_ratings
from kmeans_core.insight.checks.row_weights import check_row_weights
from kmeans_core.insight.checks.series import check_series
from kmeans_core.insight.checks.wild_cells import check_wild_cells
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.row_word import counted
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table


def check_set_up(
    source: Table,
    table: Table,
    recipe: Recipe,
    preparation: Preparation,
    prepared: Prepared,
    progress: Progress,
) -> Iterator[Notice]:
    """Yield the notices of every check on the data and settings.

    `table` is `source` with the chosen types, missing-value codes and orders applied.
    `recipe.rows_are`, the noun for the rows, must be filled in.
    """
    yield from check_row_weights(table, recipe)
    yield from check_rating_order(table, recipe)
    yield from check_ratings(table, recipe, preparation, prepared)
    yield from check_series(recipe, preparation)
    yield from check_gaps(source, table, recipe, prepared, progress)
    yield from check_wild_cells(table, recipe, preparation, prepared)
    if rows := recipe.excluded_rows:
        back = Fix("Bring them back", "recipe", {"excluded_rows": ()})
        text = f"Set aside: {counted(len(rows), recipe.rows_are)}."
        yield Notice("set-aside", text, (back,), rows)
    if recipe.distance == "plain" and recipe.algorithm.uses_distance:
        yield from check_correlations(recipe, preparation, prepared, progress)
    if recipe.why_no_weights and any(choice.weight != 1 for choice in recipe.used):
        yield Notice("weights-ignored", f"Your weights are not used. {recipe.why_no_weights}")
