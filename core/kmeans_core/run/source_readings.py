"""Chooses how the source columns that the steps use are read, before the steps run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kmeans_core.base.progress import Progress
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.defaults.missing_codes import certain_codes
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.working_table import WorkingTables, names_of, reading_only
from kmeans_core.shape.mentions import columns_read
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.table import Table

# For each field of a `ColumnChoice` that says how a column is read, its values by typed name.
Given = Mapping[str, Mapping[str, Any]]


def recipe_before_steps(
    tables: WorkingTables,
    steps: Sequence[Step],
    given: Given,
    progress: Progress,
    *,
    complete: bool,
) -> Recipe:
    """Return a recipe with the steps, their defaults filled in, and their columns' readings."""
    recipe = _readings(tables.source, steps, given, progress, complete)
    if (written_out := tables.get(recipe, progress).steps) != recipe.steps:
        return _readings(tables.source, written_out, given, progress, complete)
    return recipe


def _readings(
    source: Table, steps: Sequence[Step], given: Given, progress: Progress, complete: bool
) -> Recipe:
    named = [source.column(name) for name in columns_read(steps, names_of(source))]
    with_codes = tuple(column for column in named if column.kind in ("number", "category"))
    choices = [ColumnChoice(c.name, missing_values=certain_codes(c)) for c in with_codes]
    if with_codes and not complete:
        defaults = default_recipe(advise(replace(source, columns=with_codes), progress))
        choices = [reading_only(choice) for choice in defaults.columns]
    recipe = Recipe(tuple(choices), steps=tuple(steps))
    for field, values in given.items():
        for typed, value in values.items():
            changes = {field: value} | ({"order": ()} if field == "kind" else {})
            recipe = recipe.with_columns(*names_alike(str(typed), names_of(source))[:1], **changes)
    return recipe


def still_to_read(typed: Mapping[str, Any] | None, source: Table, working: Table) -> dict[str, Any]:
    """Return the user's entries, less those for source columns that a summary removed."""
    return {
        name: value
        for name, value in (typed or {}).items()
        if names_alike(str(name), names_of(working)) or not names_alike(str(name), names_of(source))
    }


def after_steps(recipe: Recipe, before: Recipe) -> Recipe:
    """Return the working table's `recipe`, with the steps and their readings added."""
    for choice in before.columns:
        if choice.rereads or recipe.choice(choice.name).rereads:
            reading = {"kind": choice.kind, "missing_values": choice.missing_values}
            recipe = recipe.with_columns(choice.name, order=choice.order, **reading)
    return replace(recipe, steps=before.steps)
