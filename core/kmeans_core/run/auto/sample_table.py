"""Prepares a sample of a table, so that choosing settings takes no longer for more rows."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns
from kmeans_core.numerics.weights import unweighted
from kmeans_core.prepare.fitting import prepare
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.row_sample import sample_by_content
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import take

# Up to this size the whole table is prepared, so that the run can use Auto's trials again.
_MOST_CELLS_OF_A_WHOLE = 2_000_000
# The most rows and cells in the sample that is taken of a larger table.
_MOST_ROWS, _MOST_CELLS = 20_000, 1_000_000


def sampled(table: Table, recipe: Recipe, progress: Progress) -> tuple[Table, Recipe]:
    """Return a sample of a large table, and the run's settings adjusted to that sample."""
    limit = int(np.clip(_MOST_CELLS // max(len(recipe.used), 1), _MOST_ROWS // 10, _MOST_ROWS))
    if table.n_rows <= limit or table.n_rows * len(recipe.used) <= _MOST_CELLS_OF_A_WHOLE:
        return table, recipe
    used = [table.column(choice.name) for choice in recipe.used]
    (rows,) = sample_by_content(used, [limit], recipe.seed, progress)
    rows = np.setdiff1d(rows, recipe.excluded_rows)
    return part_of(table, recipe, rows), replace(recipe, excluded_rows=())


def part_of(table: Table, recipe: Recipe, rows: Ints) -> Table:
    """Return the given rows of the table, with only the columns that the run needs."""
    needed = {*recipe.design_columns, *(choice.name for choice in recipe.used)}
    columns = tuple(_some(column, rows) for column in table.columns if column.name in needed)
    return replace(table, columns=columns)


def prepared_sample(
    table: Table, recipe: Recipe, progress: Progress
) -> tuple[Preparation, Floats, Columns]:
    preparation, prepared, _ = prepare(table, recipe, progress)
    return preparation, unweighted(prepared.points, prepared.weights), prepared.columns


def _some(column: Column, rows: Ints) -> Column:
    part = replace(column, cells=take(column.cells, rows))
    return part if column.numbers is None else part.with_numbers(column.numbers[rows])
