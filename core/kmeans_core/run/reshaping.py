"""Takes a set-up from one working table to the next, when the steps change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.prepare.defaults.advice import advise_alone
from kmeans_core.recipe.recipe import ColumnChoice, Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.working_table import WorkingTables, names_of, reading_only
from kmeans_core.shape.steps import group_keys
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class RowMap:
    """Finds rows of one working table again in another, by way of their source rows."""

    places: Ints | None  # of each earlier row, or -1; None where rows now stand for other things
    n_rows: int  # of the later table

    @classmethod
    def between(cls, before: Working, after: Working) -> "RowMap":
        if (
            group_keys(before.steps) != group_keys(after.steps)
            or before.source_rows != after.source_rows
        ):
            return cls(None, after.table.n_rows)
        earlier, later = before.row_of_source, after.row_of_source
        in_both = (earlier >= 0) & (later >= 0)
        places = np.full(before.table.n_rows, -1)
        places[earlier[in_both]] = later[in_both]
        return cls(places, after.table.n_rows)

    def moved(self, labels: Ints) -> Ints:
        """Labels of the earlier rows as labels of the later ones, with -1 for a row that is new."""
        later = np.full(self.n_rows, -1, labels.dtype)
        if self.places is not None:
            later[self.places[self.places >= 0]] = labels[self.places >= 0]
        return later

    def found(self, rows: Sequence[int] | Ints) -> Ints:
        """Those of `rows` that are still there, under their new numbers."""
        if self.places is None:
            return np.empty(0, np.intp)
        places = self.places[np.asarray(rows, np.intp)]
        return np.sort(places[places >= 0])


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
) -> StepChange:
    """`wanted` has the new steps, and is otherwise made for `before`, as `earlier` is.

    It raises what the steps raise.
    """
    working = tables.get(wanted, progress)
    baseline = Baseline.of(working, progress)
    recipe = earlier.carried_to(baseline, wanted)
    has_picked = any("used" in changes for changes in earlier.own_columns(wanted).values())
    if has_picked and group_keys(earlier.recipe.steps) == group_keys(working.steps):
        recipe = _with_picks(recipe, wanted, earlier, working.table)
    # Kept clusters have their own set-up whatever the defaults are, and are found again with it.
    if wanted.kept_from or working.kept != before.kept:
        choices = tuple(map(wanted.choice, names_of(working.table)))
        recipe = replace(wanted, columns=choices, steps=working.steps)
        baseline = baseline.without_auto()
    rows = RowMap.between(before, working)
    if before.kept or not working.kept:  # a recipe that returns to kept clusters has their rows
        recipe = replace(recipe, excluded_rows=tuple(rows.found(wanted.excluded_rows).tolist()))
    return StepChange(working, _with_readings(recipe, wanted, tables.source), baseline, rows)


def _with_picks(recipe: Recipe, wanted: Recipe, earlier: Baseline, table: Table) -> Recipe:
    """Once the user picks the columns, the app ticks none but a new measurement of their making."""
    columns = (
        replace(choice, used=wanted.choice(choice.name).used)
        if choice.name in earlier.advice
        else replace(choice, used=advise_alone(table.column(choice.name)).use)
        for choice in recipe.columns
    )
    return replace(recipe, columns=tuple(columns))


def _with_readings(recipe: Recipe, wanted: Recipe, source: Table) -> Recipe:
    """The source's columns are read as they were, since the steps have just run on that reading."""
    choices = {choice.name: choice for choice in recipe.columns}
    for name in names_of(source):
        read = wanted.choice(name)
        if name in choices:
            choices[name] = replace(
                choices[name], kind=read.kind, missing_values=read.missing_values, order=read.order
            )
        elif reading_only(read) != ColumnChoice(name):
            choices[name] = reading_only(read)
    return replace(recipe, columns=tuple(choices.values()))
