"""The set-up that an expert would start from, with the reason for each choice."""

from collections.abc import Iterator
from dataclasses import replace

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.prepare.defaults.across_columns import compare_columns, rows_to_compare
from kmeans_core.prepare.defaults.missing_codes import gap_levels
from kmeans_core.prepare.defaults.one_column import (
    INSPECTED_ROWS,
    ROLES_WITHOUT_A_MEAN,
    Advice,
    advise_alone,
)
from kmeans_core.prepare.row_sample import sample_by_content
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.tables.table import Table

__all__ = [
    "ROLES_WITHOUT_A_MEAN",
    "Advice",
    "advise",
    "advise_alone",
    "check_defaults",
    "default_recipe",
]


def advise(table: Table, progress: Progress = SILENT) -> dict[str, Advice]:
    """Advice for every column, by name."""
    limits = INSPECTED_ROWS, rows_to_compare(len(table.columns))
    sample, compared = sample_by_content(table.columns, limits, 0, progress)
    advice = {}
    for index, column in enumerate(table.columns):
        progress.report("Looking at the columns", index / len(table.columns))
        advice[column.name] = advise_alone(column, sample)
    for name, marks in gap_levels(table).items():
        advice[name] = replace(advice[name], missing_values=advice[name].missing_values or marks)
    compare_columns(table, advice, compared, progress)
    return advice


def default_recipe(advice: dict[str, Advice]) -> Recipe:
    columns = tuple(
        ColumnChoice(name, a.use, a.transform, missing_values=a.missing_values, order=a.order)
        for name, a in advice.items()
    )
    found = list({id(a.battery): a.battery for a in advice.values() if a.battery}.values())
    if not found:
        return Recipe(columns)
    # A recipe treats all of its batteries alike, so the largest decides, and those that would
    # suffer from its treatment stay ordinary columns.
    largest = max(found, key=lambda battery: len(battery.names))
    batteries = tuple(
        battery.names
        for battery in found
        if battery.level_out >= largest.level_out
        and battery.has_straightliners >= largest.has_straightliners
    )
    recipe = Recipe(columns, batteries=batteries)
    if largest.level_out:
        recipe = replace(recipe, rating_level="remove")
    return replace(recipe, one_answer="skip") if largest.has_straightliners else recipe


def check_defaults(advice: dict[str, Advice], recipe: Recipe) -> Iterator[Notice]:
    """Speaks up where gaps cost half of the measurements, until the user has chosen columns."""
    sparse = [name for name, entry in advice.items() if entry.too_sparse]
    used = [choice.name for choice in recipe.used]
    untouched = used == [name for name, entry in advice.items() if entry.use]
    if untouched and len(sparse) >= len(used) > 0:
        yield Notice("sparse-columns", f"Not used, for being mostly empty: {join_names(sparse)}.")
