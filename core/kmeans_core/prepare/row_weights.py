"""Reads the column that says how many people each row stands for."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import Fix, UserError
from kmeans_core.base.wording import plural
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table, numbers_of

NO_WEIGHTS = Fix("Count each row once", "recipe", {"row_weight": None})


def row_weights(table: Table, recipe: Recipe) -> Floats | None:
    """Return each row's weight, or None if no column of weights was chosen."""
    name = recipe.row_weight
    if name is None:
        return None
    if not recipe.algorithm.takes_row_weights:
        raise UserError(
            f"The method {recipe.algorithm.title} cannot take row weights. Use k-means, or count "
            "each row once.",
            Fix("Use k-means", "recipe", {"method": Recipe.method}),
            NO_WEIGHTS,
        )
    if table.column(name).kind != "number":
        raise UserError(f"{name} does not hold numbers, so it cannot weigh the rows.", NO_WEIGHTS)
    weights = numbers_of(table.column(name)).copy()
    weights[list(recipe.excluded_rows)] = 0
    for fault, rows in ("missing", np.isnan(weights)), ("negative", weights < 0):
        if len(found := np.flatnonzero(rows)):
            raise UserError(
                f"The weight {name} is {fault} in {plural(len(found), 'row')}, first in row "
                f"{found[0] + 1:,}. Give every row a weight of 0 or more, or leave those out.",
                recipe.setting_aside(found.tolist()),
                NO_WEIGHTS,
            )
    if not weights.any():
        raise UserError(f"The weight {name} is 0 in every row. Choose another.", NO_WEIGHTS)
    return weights
