"""Chooses the types, missing codes and level orders of the inputs of formulas and filters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kmeans_core.base.progress import Progress
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.defaults.missing_codes import certain_codes
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.working_table import WorkingTables, joined_columns, names_of, reading_only
from kmeans_core.shape.mentions import columns_read, joined_columns_read
from kmeans_core.shape.steps import Step, joins_in
from kmeans_core.shape.working import Working
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.table import Column, Table

# The user's choices on how columns are read: for each field of `ColumnChoice`, its values by column
# name as typed.
Given = Mapping[str, Mapping[str, Any]]


def recipe_before_steps(
    tables: WorkingTables,
    steps: Sequence[Step],
    given: Given,
    progress: Progress,
    *,
    complete: bool,
) -> Recipe:
    """Return settings with only the data-shaping steps, and how to read their input columns."""
    recipe = _readings(tables.source, (), steps, given, progress, complete)
    # Stop after each join, so that later steps take their defaults from its columns as they will
    # be read: with ratings in order, and with codes for gaps marked.
    for end in (place + 1 for place, step in enumerate(steps[:-1]) if step.join):
        so_far = tables.get(replace(recipe, steps=recipe.steps[:end]), progress)
        filled = (*so_far.steps, *steps[end:])
        recipe = _readings(tables.source, joined_columns(so_far), filled, given, progress, complete)
    working = tables.get(recipe, progress)
    if working.steps != recipe.steps or working.lookups:
        joined = joined_columns(working)
        return _readings(tables.source, joined, working.steps, given, progress, complete)
    return recipe


def _readings(
    source: Table,
    joined: Sequence[Column],
    steps: Sequence[Step],
    given: Given,
    progress: Progress,
    complete: bool,
) -> Recipe:
    named = [source.column(name) for name in columns_read(steps, names_of(source))]
    choices = _default_readings(replace(source, columns=tuple(named)), progress, complete)
    for column in (column for column in joined if column.name in joined_columns_read(steps)):
        choices += _default_readings(Table((column,), source.name), progress, complete)
    names = [*names_of(source), *(name for step in joins_in(steps) for name in step.new_columns())]
    recipe = Recipe(tuple(choices), steps=tuple(steps))
    for field, values in given.items():
        for typed, value in values.items():
            changes = {field: value} | ({"order": ()} if field == "kind" else {})
            recipe = recipe.with_columns(*names_alike(str(typed), names)[:1], **changes)
    return recipe


def _default_readings(table: Table, progress: Progress, complete: bool) -> list[ColumnChoice]:
    with_codes = tuple(c for c in table.columns if c.kind in ("number", "category"))
    if complete or not with_codes:
        return [ColumnChoice(c.name, missing_values=certain_codes(c)) for c in with_codes]
    defaults = default_recipe(advise(replace(table, columns=with_codes), progress))
    return [reading_only(choice) for choice in defaults.columns]


def still_to_read(
    typed: Mapping[str, Any] | None, source: Table, working: Working
) -> dict[str, Any]:
    """Return the user's per-column options, less those for columns that a summary removed."""
    before = [column.name for column in (*source.columns, *joined_columns(working))]
    return {
        name: value
        for name, value in (typed or {}).items()
        if names_alike(str(name), names_of(working.table)) or not names_alike(str(name), before)
    }


def after_steps(recipe: Recipe, before: Recipe) -> Recipe:
    """Return the settings plus the steps and their input columns' types, codes and orders."""
    for choice in before.columns:
        if choice.rereads or recipe.choice(choice.name).rereads:
            reading = {"kind": choice.kind, "missing_values": choice.missing_values}
            recipe = recipe.with_columns(choice.name, order=choice.order, **reading)
    return replace(recipe, steps=before.steps)
