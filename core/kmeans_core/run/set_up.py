"""Builds a run's settings from the user's options or keywords, and from defaults for the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.prepare.defaults.coordinates import guess_coordinates
from kmeans_core.prepare.defaults.formats import guess_formats
from kmeans_core.prepare.defaults.missing_codes import certain_codes
from kmeans_core.prepare.fitting import apply_column_choices
from kmeans_core.recipe.hand_moves import moves_after_edit
from kmeans_core.recipe.recipe import SETTINGS, ColumnChoice, Recipe
from kmeans_core.recipe.setting import several
from kmeans_core.recipe.steps import STEP_KEYWORDS
from kmeans_core.run.auto.choose import AutoChoice, choose_preparation
from kmeans_core.run.default_steps import default_steps, with_flags_of
from kmeans_core.run.joined_files import with_files_read
from kmeans_core.run.locking import lock_of, locked_result
from kmeans_core.run.looks import Look
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import looks_after
from kmeans_core.run.source_readings import Given, after_steps, recipe_before_steps, still_to_read
from kmeans_core.run.working_table import WorkingTables, names_of
from kmeans_core.shape.join_notices import refuse_no_match
from kmeans_core.shape.mentions import columns_read
from kmeans_core.shape.steps import Step, group_keys
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.options import Kind
from kmeans_core.tables.table import Table


def recipe_for(table: Table | WorkingTables, **given: Any) -> Recipe:
    """Return a run's settings from keywords and defaults: `set_up` without the reasons."""
    return set_up(table, **given).recipe


def set_up(
    source: Table | WorkingTables,
    *,
    columns: Sequence[str] | None = None,
    log: Sequence[str] | None = None,
    sqrt: Sequence[str] = (),
    weights: Mapping[str, float] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    missing_values: Mapping[str, Sequence[str]] | None = None,
    orders: Mapping[str, Sequence[str]] | None = None,
    progress: Progress = SILENT,
    **keywords: Any,
) -> AutoChoice:
    """Return the settings that the window would choose for a table, overridden by those given.

    `log=[]` asks for no logs. `keywords` are fields of `Recipe`, such as `k` and `scale`. If the
    columns are named, and their logs or scaling too, nothing is chosen automatically.
    """
    tables = WorkingTables.of(source)
    table = tables.source
    keywords, before = dict(keywords), Recipe(())
    is_complete = columns is not None and (log is not None or "scale" in keywords)
    shaping = {
        keyword: keywords.pop(keyword) for keyword in [*keywords] if keyword in STEP_KEYWORDS
    }
    steps = _settings(table, shaping).get("steps", ())
    if columns is None and not group_keys(steps):
        steps = with_flags_of(default_steps(tables, progress), steps)
    if steps:
        steps = with_files_read(tables, steps, progress)
        given: Given = {
            "kind": kinds or {},
            "order": {name: _levels(levels) for name, levels in (orders or {}).items()},
            "missing_values": {name: _marks(v) for name, v in (missing_values or {}).items()},
        }
        before = recipe_before_steps(tables, steps, given, progress, complete=is_complete)
        working = tables.get(before, progress)
        refuse_no_match(working.notices, tables.joined)
        table = working.table
        kinds, orders, missing_values = (
            still_to_read(typed, tables.source, working)
            for typed in (kinds, orders, missing_values)
        )
    readings = _readings(table, kinds or {}, orders or {})
    table = apply_column_choices(
        table, Recipe(tuple(ColumnChoice(n, **read) for n, read in readings.items()))
    )
    stated: dict[str, Any] = {
        name: keywords.pop(name) for name in ("formats", "format") if name in keywords
    }
    formats = _formats(tables, before, table, stated, progress)
    settings = _settings(table, keywords)
    recipe = default_recipe(advise(table, progress, before.steps))
    if columns is not None:
        chosen = [find_column(table, name) for name in several(columns)]
        recipe = recipe.with_columns(*(choice.name for choice in recipe.used), used=False)
        recipe = recipe.with_columns(*chosen, used=True)
    if is_complete:
        recipe = _without_defaults(table, recipe)
    else:
        recipe = replace(recipe, coordinates=guess_coordinates(table))
    recipe = replace(recipe, formats=formats, **settings)
    if isinstance(recipe.size_limit, EqualTotal) and columns is None:
        recipe = replace(recipe.as_territories(recipe.size_limit.column), **settings)
    if recipe.row_weight and (columns is None or not recipe.choice(recipe.row_weight).used):
        recipe = recipe.weighted_by(recipe.row_weight)
    if columns is None:
        recipe = recipe.with_columns(*recipe.design_columns, used=False)
    for name, read in readings.items():
        recipe = recipe.with_columns(name, **read)
    for name, values in (missing_values or {}).items():
        recipe = recipe.with_columns(find_column(table, name), missing_values=_marks(values))
    recipe = after_steps(recipe, before)

    if log is not None:
        recipe = recipe.with_columns(*(choice.name for choice in recipe.columns), transform="none")
        recipe = recipe.with_columns(*_used(table, recipe, log, numbers=True), transform="log")
    recipe = recipe.with_columns(*_used(table, recipe, sqrt, numbers=True), transform="sqrt")
    for name, weight in (weights or {}).items():
        change: dict[str, Any] = {"weight": weight} if weight != 0 else {"used": False}
        recipe = recipe.with_columns(*_used(table, recipe, [name], numbers=False), **change)
    if is_complete:
        return AutoChoice(recipe, {})
    named = {"columns": columns is not None, "transforms": log is not None, "weights": weights}
    fixed = frozenset([*settings, *(name for name, is_given in named.items() if is_given)])
    return choose_preparation(table, recipe, fixed, progress)


def place_in_locked(result: Result, progress: Progress = SILENT, **keywords: Any) -> Result:
    """Fix the result's clusters, and assign the rows of its file to them without a new fit.

    `keywords` give new steps, further edits, moves and rows to set aside. Without steps, the
    result's own are used, less the filters that follow its last summary.
    """
    lock, tables = lock_of(result), result.working_tables
    shaping = {name: value for name, value in keywords.items() if name in STEP_KEYWORDS}
    steps = _settings(tables.source, shaping).get("steps") or _without_filters(result.recipe.steps)
    steps = with_files_read(tables, with_flags_of(result.recipe.steps, steps), progress)
    recipe = lock.with_stored_z_scores(replace(lock.recipe, steps=steps, excluded_rows=()))
    working = tables.get(recipe, progress)
    given = _settings(working.table, {n: v for n, v in keywords.items() if n not in shaping})
    if "formats" in given:
        given["formats"] = (*recipe.formats, *given["formats"])
    if fixed := sorted(given.keys() - {"edits", "moves", "excluded_rows", "formats", "rows_are"}):
        raise UserError(f"Locked clusters keep their settings, so {fixed[0]} cannot change.")
    edits, moves, k = given.get("edits", ()), recipe.moves, result.k
    for edit in edits:
        moves = moves_after_edit(moves, edit, k)
        k = len(looks_after(edit, [Look()] * max(k, max(edit.clusters) + 1)))
    given |= {"edits": (*recipe.edits, *edits), "moves": (*moves, *given.get("moves", ()))}
    recipe = replace(recipe, steps=working.steps, **given)
    if not lock.keeps(recipe):
        raise UserError(
            "The steps after the lock must make the clustered columns as those before it did. "
            "Repeat those steps, and change only the filters."
        )
    placed = locked_result(tables, recipe, lock, progress)
    looks = result.looks
    for edit in recipe.edits[len(result.recipe.edits) :]:
        looks = looks_after(edit, looks)
    return placed.with_looks(looks)


def _formats(
    tables: WorkingTables, shaped: Recipe, table: Table, stated: Mapping[str, Any],
    progress: Progress,
) -> tuple[tuple[str, str], ...]:  # fmt: skip
    """Return the columns' guessed display formats, followed by those that the user gave.

    The user's may name columns that a summary removed. `table` is the table after the steps.
    """
    source, columns = tables.source, table.columns
    read = columns_read(shaped.steps, names_of(source))
    made = {name for step in shaped.steps for name in step.new_columns()}
    guesses = guess_formats(source, {*names_of(table), *read} - made)
    guesses |= guess_formats(table, made.intersection(names_of(table)))
    if shaped.steps and any(stated.values()):
        earlier = (
            v.column for s in tables.states(shaped, progress) for v in s.frame.views.values()
        )
        columns = (*source.columns, *earlier, *columns)
    every = replace(table, columns=tuple({column.name: column for column in columns}.values()))
    return (*guesses.items(), *_settings(every, stated).get("formats", ()))


def _without_filters(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Return the steps without the filters that come after the last grouping."""
    last = max((place for place, step in enumerate(steps) if step.group_key), default=-1)
    return tuple(s for place, s in enumerate(steps) if place <= last or not s.changes_rows)


def _readings(
    table: Table, kinds: Mapping[str, Kind], orders: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, Any]]:
    """Return the kind and order of each column that is to be read in another way."""
    readings: dict[str, dict[str, Any]] = {
        find_column(table, name): {"kind": kind, "order": ()} for name, kind in kinds.items()
    }
    for name, levels in orders.items():
        readings.setdefault(find_column(table, name), {})["order"] = _levels(levels)
    return readings


def _levels(given: Any) -> tuple[str, ...]:
    return tuple(str(level).strip() for level in several(given))


def _marks(given: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(str, several(given))))


def _settings(table: Table, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Convert Python keywords to fields of `Recipe`. `merge` and its like add to one field."""
    adding = {
        flag.removeprefix("--").replace("-", "_"): (name, flag)
        for name, setting in SETTINGS.items()
        for flag in setting.arguments()
    }
    given: dict[str, Any] = {}
    for keyword, value in keywords.items():
        if keyword not in SETTINGS and keyword not in adding:
            raise TypeError(f"There is no setting called {keyword}.")
        if value is None and getattr(Recipe, keyword, None) is None:
            continue
        if keyword in SETTINGS:
            given[keyword] = value
        else:
            name, flag = adding[keyword]
            given[name] = SETTINGS[name].from_keyword(flag, value, given.get(name, ()))
    return {name: SETTINGS[name].for_table(value, table) for name, value in given.items()}


def _without_defaults(table: Table, recipe: Recipe) -> Recipe:
    """Return the settings without automatic choices for used columns, except sure missing codes."""

    def plain(choice: ColumnChoice) -> ColumnChoice:
        if not choice.used:
            return choice
        marks = certain_codes(table.column(choice.name))
        return ColumnChoice(choice.name, True, choice.transform, missing_values=marks)

    return Recipe(tuple(map(plain, recipe.columns)))


def _used(table: Table, recipe: Recipe, names: Iterable[str], *, numbers: bool) -> list[str]:
    found = [find_column(table, name) for name in several(names)]
    for name in found:
        if not recipe.choice(name).used:
            raise UserError(f"{name} is not among the columns to cluster on. Add it to them.")
        if numbers and table.column(name).kind != "number" and not recipe.choice(name).order:
            raise UserError(f"{name} does not hold numbers, so it cannot be transformed.")
    return found
