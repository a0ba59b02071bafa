"""Joins the shape steps to the rest of a recipe.

A column's kind, missing marks and order hold inside formulas too, so the source columns that the
steps name are read in the recipe's way before the steps run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.prepare.fitting import revised
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.shape.mentions import columns_made, columns_read
from kmeans_core.shape.shaped import run_steps
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table


@dataclass
class _Last:
    """`run_steps` remembers by table, so the same question must get the very same table again."""

    reread: tuple[Recipe, Table] | None = None  # the readings, and the source read that way
    restored: tuple[Working, Working] | None = None  # as shaped, and with the source's styles


@memoize
def _last(source: Table) -> _Last:
    return _Last()


def reading_only(choice: ColumnChoice) -> ColumnChoice:
    return replace(choice, used=False, transform="none", weight=1.0)


def names_of(table: Table) -> list[str]:
    return [column.name for column in table.columns]


def readings_for_steps(source: Table, recipe: Recipe) -> Recipe:
    """All that the working table depends on, besides the source and the steps."""
    named = columns_read(recipe.steps, names_of(source))
    # An order counts only in a column that is used, and a formula uses its columns.
    choices = (replace(reading_only(recipe.choice(name)), used=True) for name in named)
    return Recipe(tuple(choice for choice in choices if choice.rereads))


def source_for_steps(source: Table, recipe: Recipe, steps: Sequence[Step] | None = None) -> Table:
    """The source as the recipe's steps see it, or as `steps` would."""
    with_them = recipe if steps is None else replace(recipe, steps=tuple(steps))
    readings = readings_for_steps(source, with_them)
    if not readings.columns:
        return source
    if (known := _last(source).reread) is None or known[0] != readings:
        known = _last(source).reread = readings, revised(source, readings)
    return known[1]


def get_working_table(source: Table, recipe: Recipe, progress: Progress = SILENT) -> Working:
    """The source after the recipe's steps. Its columns are as read, for `revised` to work on."""
    seen = source_for_steps(source, recipe)
    working = run_steps(seen, recipe.steps, progress, recipe.kept_shaping)
    if working.steps != recipe.steps:  # the app has filled in summaries, or a rule for ids
        return get_working_table(source, replace(recipe, steps=working.steps), progress)
    if seen is source:
        return working
    if (known := _last(source).restored) is None or known[0] is not working:
        styles = {column.name: column.style for column in source.columns}
        for name in (name for step in recipe.steps for name in columns_made(step)):
            styles.pop(name, None)
        columns = (
            c if styles.get(c.name, c.style) == c.style else replace(c, style=styles[c.name])
            for c in working.table.columns
        )
        table = replace(working.table, columns=tuple(columns))
        known = _last(source).restored = working, replace(working, table=table)
    return known[1]
