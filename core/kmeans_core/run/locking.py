"""Fixes (locks) a result's clusters, and assigns rows to them without fitting again."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.numerics.blocks import column_ranges
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.fitting import LARGEST_VALUE, apply_column_choices, points_to_fit
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.recipe.recipe import FittedRows, Recipe
from kmeans_core.run.adjust.editing import apply_edits
from kmeans_core.run.adjust.moving import place_with_moves
from kmeans_core.run.lock import Lock, unlocked
from kmeans_core.run.result import Result
from kmeans_core.run.survey_design import design_notices, survey_design
from kmeans_core.run.working_table import WorkingTables


def lock_of(result: Result) -> Lock:
    """Return the model and settings that keep the result's clusters fixed, without a new fit."""
    recipe, shaping = result.recipe, result.working.shaping
    if not recipe.kept_from:
        recipe = replace(
            result.with_k_written(recipe),
            kept_from=result.source.name,
            kept_shaping=shaping if shaping.has_learned else None,
            locked_on=FittedRows(recipe.steps, recipe.excluded_rows, len(recipe.edits)),
        )
    return Lock(result.model, recipe)


def locked_result(
    tables: WorkingTables, recipe: Recipe, lock: Lock, progress: Progress = SILENT
) -> Result:
    """Assign the table's rows to a fixed model's clusters. A cluster may get no rows."""
    progress.report("Placing the rows")
    working, model = tables.get(recipe, progress), lock.model
    table = apply_column_choices(working.table, recipe)
    left_out, weights = RowNotes(table.n_rows), row_weights(table, recipe)
    left_out.leave_out(np.isin(np.arange(table.n_rows), recipe.excluded_rows), "set aside")
    prepared = points_to_fit(model.preparation, table, left_out, weights, progress)
    if not len(prepared.rows):
        raise UserError(f"No row of {table.name} can be placed. {prepared.notes.texts[0]}.")
    if np.abs(column_ranges(prepared.points, progress)).max() > LARGEST_VALUE:
        raise UserError(f"{table.name} holds a number too large to measure. Correct or remove it.")
    found = model.labeller.assign(apply_metric(prepared.points, model.metric), progress)
    if later_edits := recipe.edits[len(lock.recipe.edits) :]:
        model = apply_edits(model, prepared, found.labels, later_edits, recipe.seed, progress)
    prepared, assignment, notices = place_with_moves(
        model, prepared, found, recipe.moves, working, progress
    )
    if not len(prepared.rows):
        raise UserError(f"No row of {table.name} falls in one of the locked clusters.")
    groups = Groups(prepared.for_all_rows(assignment.labels, -1), model.k, prepared.table_weights)
    profiles = used_profiles(table, model.preparation, groups, progress, working.steps)
    names = automatic_names(profiles, model.k) if later_edits else model.names
    model = replace(model, names=names, sizes=tuple(groups.sizes[:-1].tolist()))
    of_design = design_notices(survey_design(tables, recipe, prepared.rows, progress))
    return Result(
        table, recipe, model, prepared, assignment, (*working.notices, *notices, *of_design),
        profiles=profiles, working_tables=tables, working=working,
    )  # fmt: skip


def as_fitted(result: Result) -> Result:
    """Return the result on the rows of its file that were fitted, with no row moved by hand.

    The model's centres come from those rows, so the checks of what it gives away need them.
    """
    recipe, rows = replace(result.recipe, moves=()), result.recipe.locked_on
    if rows:
        recipe = replace(unlocked(recipe), steps=rows.steps, excluded_rows=rows.excluded_rows)
    if recipe == result.recipe:
        return result
    fitted = locked_result(result.working_tables, recipe, Lock(result.model, recipe))
    return fitted.with_looks(result.looks)
