"""Suggests weighting the rows when a column looks like a survey weight."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table

# The most columns offered as the row weight; a survey can have eighty replicate weights.
_MOST_OFFERED = 2


def check_row_weights(table: Table, recipe: Recipe) -> Iterator[Notice]:
    """Yield a notice if the rows are unweighted and an unused column looks like a weight."""
    if recipe.row_weight or not recipe.algorithm.takes_row_weights:
        return
    unused = (column for column in table.columns if not recipe.choice(column.name).used)
    if not (names := [column.name for column in unused if meaning_of(column).role == "weight"]):
        return
    seem = "looks like a survey weight" if len(names) == 1 else "look like survey weights"
    titles = join_names([*map(recipe.title, names)])
    text = f"{titles} {seem}. Unweighted, figures describe only the sample."
    fixes = (
        Fix(f"Weigh by {recipe.title(name)}", "recipe", {"row_weight": name}) for name in names
    )
    yield Notice("row-weight", text, tuple(fixes)[:_MOST_OFFERED])
