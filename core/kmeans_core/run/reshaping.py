"""Carries a run's settings over when its filters, formulas or summaries change the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.prepare.defaults.advice import Advice, advise_alone
from kmeans_core.prepare.defaults.formats import guess_formats
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.baseline import Baseline, within_columns
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.working_table import WorkingTables, joined_columns, names_of, reading_only
from kmeans_core.shape.steps import Step, group_keys
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import are_same


@dataclass(frozen=True, eq=False)
class StepChange:
    working: Working
    recipe: Recipe
    baseline: Baseline
    rows: RowMap


def change_steps(
    tables: WorkingTables,
    before: Working,
    wanted: Recipe,
    earlier: Baseline,
    progress: Progress = SILENT,
    *,
    is_finished: bool = False,
    past: Sequence[Recipe] = (),
) -> StepChange:
    """Run changed filters, formulas or summaries, and adapt the run's settings to the new table.

    The settings stay if the user `is_finished` with the clusters, or if the clustered values are
    the same. Otherwise they are chosen again. `past` holds earlier runs' settings, of which one may
    have had these very steps. Errors of the steps are passed on.
    """
    working = tables.get(wanted, progress)
    baseline, rows = Baseline.of(working, progress), RowMap.between(before, working)
    set_aside = rows.found(wanted.excluded_rows).tolist()
    # When returning to locked clusters, keep their list of rows set aside as it is.
    if (working.kept and not before.kept) or (wanted.kept_from and rows.places is None):
        set_aside = [*wanted.excluded_rows]
    last = next((recipe for recipe in reversed(past) if recipe.steps == working.steps), None)
    # If rows come back from a filter, set aside again those that were set aside before.
    if last and not working.kept:
        is_new = rows.is_new
        set_aside += [row for row in last.excluded_rows if row < len(is_new) and is_new[row]]

    is_same_unit = _keys(earlier.recipe.steps) == _keys(working.steps)
    has_columns = any(choice.name in baseline.advice for choice in wanted.used)
    holds = is_same_unit and (is_finished or _is_idle(wanted, before, earlier, working, baseline))
    if has_columns and (holds or wanted.kept_from or working.kept != before.kept):
        known = {*earlier.advice, *(choice.name for choice in wanted.used)}
        known -= _with_another_kind(before.table, working.table)
        known = known if is_same_unit else {choice.name for choice in wanted.columns}
        recipe = _held(wanted, known, baseline)
        baseline = Baseline(
            baseline.advice, _held(earlier.recipe, known, baseline), False, earlier.reasons
        )
    elif last and is_finished:
        recipe, baseline = last, baseline.without_auto()
    else:
        recipe = earlier.carry_choices_to(baseline, wanted)
        has_picked = any("used" in changes for changes in earlier.own_columns(wanted).values())
        if has_picked and group_keys(earlier.recipe.steps) == group_keys(working.steps):
            recipe = _with_picks(recipe, wanted, earlier, working.table)
            recipe = _with_recoded(recipe, wanted, earlier.advice, baseline.advice)
        # Carry the edits and moves over; the next fit keeps those that still apply.
        if rows.places is not None:
            recipe = replace(recipe, edits=wanted.edits, moves=wanted.moves)
    formats = _formats(wanted, before, working, tables.source)
    recipe = replace(recipe, excluded_rows=tuple(sorted({*set_aside})), formats=formats)
    return StepChange(
        working,
        _with_readings(recipe, wanted, [*tables.source.columns, *joined_columns(working)]),
        baseline,
        rows,
    )


def _formats(
    wanted: Recipe, before: Working, after: Working, source: Table
) -> tuple[tuple[str, str], ...]:
    """Return the columns' display formats, guessing anew for each new or changed column."""
    old, new = (dict.fromkeys(names_of(source), "") for _ in range(2))
    for formulas, working in (old, before), (new, after):
        for step in working.steps:
            formulas |= dict.fromkeys(step.new_columns(), "") | step.column_formulas()
    changed = {name for name, formula in new.items() if old.get(name) != formula}
    outdated, guesses = (
        guess_formats(table, changed.intersection(names_of(table))).items()
        for table in (before.table, after.table)
    )
    return (*guesses, *(pair for pair in wanted.formats if pair[0] in new and pair not in outdated))


def _keys(steps: Sequence[Step]) -> list[str]:
    return [key.column for key in group_keys(steps)]


def _is_idle(
    wanted: Recipe, before: Working, earlier: Baseline, after: Working, baseline: Baseline
) -> bool:
    """Return whether the clustered values are the same, and no new column is worth clustering."""
    old, new = ({column.name: column for column in w.table.columns} for w in (before, after))
    has_new = any(choice.name not in earlier.advice for choice in baseline.recipe.used)
    has_new = has_new or _replacing(earlier.advice, wanted) != _replacing(baseline.advice, wanted)
    return not (earlier.awaits_auto or has_new) and all(
        c.name in old and c.name in new and are_same(old[c.name].cells, new[c.name].cells)
        for c in wanted.used
    )


def _replacing(advice: Mapping[str, Advice], recipe: Recipe) -> set[str]:
    """Return the recoded columns, such as scale scores, that would replace a clustered column."""
    return {
        name
        for name, entry in advice.items()
        if entry.recoding in ("score", "combined", "flag")
        and any(recipe.choice(source).used for source in entry.meaning.sources)
    }


def _with_another_kind(before: Table, after: Table) -> set[str]:
    """Return the columns whose changed formula gives another kind, such as text for numbers."""
    kinds = {column.name: column.kind for column in before.columns}
    return {c.name for c in after.columns if kinds.get(c.name, c.kind) != c.kind}


def _held(recipe: Recipe, known: set[str], baseline: Baseline) -> Recipe:
    """Return the settings carried over to a changed table, whose new columns start as unused."""
    columns = tuple(
        recipe.choice(usual.name) if usual.name in known else replace(usual, used=False)
        for usual in baseline.recipe.columns
    )
    places = (pair for pair in baseline.recipe.coordinates if known.isdisjoint(pair))
    coordinates = tuple(dict.fromkeys((*recipe.coordinates, *places)))
    recipe = replace(recipe, columns=columns, steps=baseline.recipe.steps, coordinates=coordinates)
    return within_columns(recipe, baseline.advice)


def _with_picks(recipe: Recipe, wanted: Recipe, earlier: Baseline, table: Table) -> Recipe:
    """Return the settings with the user's choice of columns. New measurements are used too."""
    columns = (
        replace(choice, used=wanted.choice(choice.name).used)
        if choice.name in earlier.advice
        else replace(choice, used=advise_alone(table.column(choice.name)).use)
        for choice in recipe.columns
    )
    return replace(recipe, columns=tuple(columns))


def _with_recoded(
    recipe: Recipe, wanted: Recipe, old: Mapping[str, Advice], new: Mapping[str, Advice]
) -> Recipe:
    """Return the settings with each new score, flag or merged category used instead of its inputs.

    The inputs are used again when such a column is removed. Bands and quantiles start as unused.
    """

    def only_in(one: Mapping[str, Advice], other: Mapping[str, Advice]) -> dict[str, Advice]:
        return {
            name: entry
            for name, entry in one.items()
            if entry.recoding
            and (name not in other or other[name].meaning.sources != entry.meaning.sources)
        }

    for name, entry in only_in(old, new).items():
        if entry.recoding in ("score", "combined") and wanted.choice(name).used:
            recipe = recipe.with_columns(*(n for n in entry.meaning.sources if n in new), used=True)
    before = recipe
    for name, entry in only_in(new, old).items():
        sources = entry.meaning.sources
        replaces = entry.recoding == "score" or (
            entry.recoding in ("combined", "flag") and before.choice(sources[0]).used
        )
        recipe = recipe.with_columns(name, used=replaces)
        recipe = recipe.with_columns(*sources, used=False) if replaces else recipe
    return recipe


def _with_readings(recipe: Recipe, wanted: Recipe, read_by_steps: Sequence[Column]) -> Recipe:
    """Return the settings with the types, missing codes and orders of the steps' inputs."""
    choices = {choice.name: choice for choice in recipe.columns}
    for name in (column.name for column in read_by_steps):
        read = wanted.choice(name)
        if name in choices:
            choices[name] = replace(
                choices[name], kind=read.kind, missing_values=read.missing_values, order=read.order
            )
        elif reading_only(read) != ColumnChoice(name):
            choices[name] = reading_only(read)
    return replace(recipe, columns=tuple(choices.values()))
