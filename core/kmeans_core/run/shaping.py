"""Joins the shape steps to the rest of a recipe.

A column's kind, missing marks and order hold inside formulas too, so the source columns that the
steps name are read in the recipe's way before the steps run.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.fitting import revised
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.shape.mentions import columns_made, columns_read
from kmeans_core.shape.steps import Step, Summarise
from kmeans_core.shape.working import Working, shaped
from kmeans_core.tables.table import Table

# `shaped` remembers by table, so each source keeps its last rereading and its last working table.
_reread = WeakKeyDictionary[Table, tuple[Recipe, Table]]()
_restored = WeakKeyDictionary[Table, tuple[Working, Working]]()


def reading_only(choice: ColumnChoice) -> ColumnChoice:
    return replace(choice, used=False, transform="none", weight=1.0)


def names_of(table: Table) -> list[str]:
    return [column.name for column in table.columns]


def source_for_steps(source: Table, recipe: Recipe, steps: Sequence[Step] | None = None) -> Table:
    """The source as the recipe's steps see it, or as `steps` would."""
    named = columns_read(recipe.steps if steps is None else steps, names_of(source))
    # An order counts only in a column that is used, and a formula uses its columns.
    choices = (replace(reading_only(recipe.choice(name)), used=True) for name in named)
    readings = Recipe(tuple(choice for choice in choices if choice.rereads))
    if not readings.columns:
        return source
    if (known := _reread.get(source)) is None or known[0] != readings:
        known = _reread[source] = readings, revised(source, readings)
    return known[1]


def worked(source: Table, recipe: Recipe, progress: Progress = SILENT) -> Working:
    """The source after the recipe's steps. Its columns are as read, for `revised` to work on."""
    seen = source_for_steps(source, recipe)
    working = shaped(seen, recipe.steps, progress)
    if working.steps != recipe.steps:  # suggested summaries, whose columns are known only now
        return worked(source, replace(recipe, steps=working.steps), progress)
    if seen is source:
        return working
    if (known := _restored.get(source)) is None or known[0] is not working:
        styles = {column.name: column.style for column in source.columns}
        for name in (name for step in recipe.steps for name in columns_made(step)):
            styles.pop(name, None)
        columns = (
            c if styles.get(c.name, c.style) == c.style else replace(c, style=styles[c.name])
            for c in working.table.columns
        )
        table = replace(working.table, columns=tuple(columns))
        known = _restored[source] = working, replace(working, table=table)
    return known[1]


def with_steps(
    source: Table, recipe: Recipe, steps: Iterable[Step], progress: Progress = SILENT
) -> Recipe:
    """The recipe after a change to its steps. It raises what the steps raise.

    Choices stay for the columns that stay, and a new computed column is used if it would be by
    default. A summary makes a new table, which starts from the defaults.
    """
    before = worked(source, recipe, progress)
    working = worked(source, replace(recipe, steps=tuple(steps)), progress)
    names, old_names = names_of(working.table), set(names_of(before.table))
    if _ids(working.steps) != _ids(recipe.steps):
        old_names = set()
    choices = {name: reading_only(recipe.choice(name)) for name in names_of(source)}
    defaults = Recipe(())
    if not old_names.issuperset(names):
        defaults = default_recipe(advise(working.table, progress))
    for name in names:
        choices[name] = (recipe if name in old_names else defaults).choice(name)
        if name not in old_names and name in names_of(source):  # it is still read as it was
            chosen = choices[name]
            kept = reading_only(recipe.choice(name))
            choices[name] = replace(kept, used=chosen.used, transform=chosen.transform)
    batteries = recipe.batteries if old_names else defaults.batteries
    return replace(
        recipe,
        columns=tuple(c for name, c in choices.items() if name in names or c.rereads),
        steps=working.steps,
        excluded_rows=_still_aside(recipe, before, working),
        batteries=tuple(battery for battery in batteries if set(battery) <= set(names)),
        row_weight=recipe.row_weight if recipe.row_weight in names else None,
        edits=(),
    )


def _ids(steps: Sequence[Step]) -> list[str]:
    return [step.per for step in steps if isinstance(step, Summarise)]


def _still_aside(recipe: Recipe, before: Working, after: Working) -> tuple[int, ...]:
    """The rows set aside, found again by way of their source rows."""
    if not recipe.excluded_rows or _ids(before.steps) != _ids(after.steps):
        return ()
    rows = after.row_of_source[before.sources_of(recipe.excluded_rows)]
    return tuple(sorted(set(rows[rows >= 0].tolist())))
