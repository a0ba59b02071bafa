"""Suggests using the columns that look like a survey's weight, strata and sampling units."""

import re
from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.table import Table
from kmeans_core.vocabulary.columns import PSU, STRATUM
from kmeans_core.vocabulary.names import parsed

# The most columns offered as the row weight; a survey can have eighty replicate weights.
_MOST_OFFERED = 2


def check_row_weights(table: Table, recipe: Recipe) -> Iterator[Notice]:
    """Yield a notice if the rows are unweighted and an unused column looks like a weight.

    Once they are weighted, yield one for any strata and sampling units.
    """
    if recipe.row_weight and not (recipe.strata or recipe.psu):
        yield from _check_design(table, recipe)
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


def _check_design(table: Table, recipe: Recipe) -> Iterator[Notice]:
    """Yield a notice for columns of strata or units. Only names tell them from other codes."""
    found, parts = {}, []
    for setting, pattern, words in ("strata", STRATUM, "strata"), ("psu", PSU, "sampling units"):
        named = [c for c in table.columns if re.fullmatch(pattern, parsed(c.name).joined)]
        if len(named) == 1 and meaning_of(named[0]).role in ("design", "category"):
            found[setting] = named[0].name
            parts.append(words)
    if found:
        titles = join_names([*map(recipe.title, found.values())])
        seem = "looks like" if len(found) == 1 else "look like"
        text = f"{titles} {seem} the survey's {join_names(parts)}, which intervals and tests need."
        yield Notice("survey-design", text, (Fix("Use the design", "recipe", found),))
