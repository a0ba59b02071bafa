"""Offers a column that looks like a survey's weight, while the rows have none."""

from collections.abc import Iterator

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.defaults.one_column import INSPECTED_ROWS
from kmeans_core.prepare.defaults.roles import is_sampling_weight, names_a_weight, parsed
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Column, Table

_MOST_OFFERED = 2  # buttons; a survey can have eighty replicate weights after its main ones


def check_row_weights(table: Table, recipe: Recipe) -> Iterator[Notice]:
    if recipe.row_weight or not recipe.algorithm.takes_row_weights:
        return
    unused = (column for column in table.columns if not recipe.choice(column.name).used)
    if not (names := [column.name for column in unused if _looks_like_a_weight(column)]):
        return
    seem = "looks like a survey weight" if len(names) == 1 else "look like survey weights"
    titles = join_names([*map(recipe.title, names)])
    text = f"{titles} {seem}. Unweighted, figures describe only the sample."
    fixes = (
        Fix(f"Weigh by {recipe.title(name)}", "recipe", {"row_weight": name}) for name in names
    )
    yield Notice("row-weight", text, tuple(fixes)[:_MOST_OFFERED])


def _looks_like_a_weight(column: Column) -> bool:
    if column.kind != "number" or not names_a_weight(name := parsed(column.name)):
        return False
    values = known_values(column, sample_rows(len(column.cells), INSPECTED_ROWS))
    return len(values) > 0 and values.min() < values.max() and is_sampling_weight(name, values)
