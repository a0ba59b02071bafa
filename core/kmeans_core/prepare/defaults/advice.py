"""Chooses the default settings for every column of a table, each with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names, natural_key
from kmeans_core.numerics.content_order import stratified_sample
from kmeans_core.prepare.defaults.across_columns import compare_columns, rows_to_compare
from kmeans_core.prepare.defaults.missing_codes import gap_levels
from kmeans_core.prepare.defaults.one_column import INSPECTED_ROWS, Advice, advise_alone
from kmeans_core.prepare.defaults.recoded import (
    find_recoded,
    hidden_from_comparison,
    settle_recoded,
)
from kmeans_core.prepare.row_sample import order_by_content
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Table

__all__ = ["Advice", "advise", "advise_alone", "check_defaults", "default_recipe"]


def advise(
    table: Table, progress: Progress = SILENT, steps: Sequence[Step] = ()
) -> dict[str, Advice]:
    """Return the default for every column, by name and in the table's order.

    The rules see the rows sorted by content and the columns sorted by name, so that rearranging
    the table changes nothing. `steps` are those that made the table.
    """
    rows = order_by_content(table.columns, progress)
    sample = stratified_sample(rows, INSPECTED_ROWS)
    advice = {}
    for index, column in enumerate(sorted(table.columns, key=lambda c: natural_key(c.name))):
        progress.report("Looking at the columns", index / len(table.columns))
        advice[column.name] = advise_alone(column, sample)
    for name, codes in gap_levels(table).items():
        if not (meaning := advice[name].meaning).gap_codes:
            advice[name] = replace(advice[name], meaning=replace(meaning, gap_codes=codes))
    compared = stratified_sample(rows, rows_to_compare(len(table.columns)))
    recoded = find_recoded(table, steps)
    hidden = {name: advice.pop(name) for name in hidden_from_comparison(recoded)}
    others = tuple(column for column in table.columns if column.name in advice)
    compare_columns(replace(table, columns=others) if hidden else table, advice, compared, progress)
    advice |= hidden
    settle_recoded(advice, recoded)
    return {column.name: advice[column.name] for column in table.columns}


def default_recipe(advice: dict[str, Advice]) -> Recipe:
    """Return the settings for a run that take every column's default."""
    columns = tuple(
        ColumnChoice(
            name, a.use, a.transform, missing_values=a.meaning.gap_codes, order=a.meaning.order
        )
        for name, a in advice.items()
    )
    series = tuple(dict.fromkeys(a.series for a in advice.values() if a.series))
    found = list({id(a.battery): a.battery for a in advice.values() if a.battery}.values())
    if not found:
        return Recipe(columns, series=series)
    # A recipe has one setting for all batteries (sets of ratings on one scale), so the largest
    # decides it. A battery that does not need that treatment is not listed, and its ratings are
    # ordinary columns.
    largest = max(found, key=lambda battery: (len(battery.names), min(battery.names)))
    batteries = tuple(
        battery.names
        for battery in found
        if battery.level_out >= largest.level_out
        and battery.has_straightliners >= largest.has_straightliners
    )
    recipe = Recipe(columns, batteries=batteries, series=series)
    if largest.level_out:
        recipe = replace(recipe, rating_level="remove")
    return replace(recipe, one_answer="skip") if largest.has_straightliners else recipe


def check_defaults(advice: dict[str, Advice], recipe: Recipe) -> Iterator[Notice]:
    """Yield a notice if half of the usable columns were left out for their gaps by default."""
    sparse = [name for name, entry in advice.items() if entry.too_sparse]
    used = [choice.name for choice in recipe.used]
    untouched = used == [name for name, entry in advice.items() if entry.use]
    if untouched and len(sparse) >= len(used) > 0:
        yield Notice("sparse-columns", f"Not used, for being mostly empty: {join_names(sparse)}.")
