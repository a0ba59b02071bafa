"""Puts new rows in an earlier file's clusters, or finds those clusters again among them."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.numerics.blocks import column_ranges
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.fitting import LARGEST_VALUE, points_to_fit, revised
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.adjust.editing import apply_edits
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.new_data.changes import changes_of
from kmeans_core.run.new_data.ids import respelled_ids
from kmeans_core.run.reshaping import RowMap
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import followed, remembered
from kmeans_core.run.segments.identity import following
from kmeans_core.run.working_table import WorkingTables

_EDITS_DROPPED = Notice(
    "edits-dropped",
    "The new rows fall into other groups than those you merged or split, so the edits are dropped.",
)


def kept_result(
    tables: WorkingTables, recipe: Recipe, earlier: Earlier, progress: Progress = SILENT
) -> Result:
    """For a recipe that `earlier` keeps. Nothing is fitted, so a cluster may be left empty.

    A repeated id is a `UserError`.
    """
    progress.report("Placing the new rows")
    working, model = tables.get(recipe, progress), earlier.model
    table = revised(working.table, recipe)
    left_out, weights = RowNotes(table.n_rows), row_weights(table, recipe)
    left_out.leave_out(np.isin(np.arange(table.n_rows), recipe.excluded_rows), "set aside")
    prepared = points_to_fit(model.preparation, table, left_out, weights, progress)
    if not len(prepared.rows):
        raise UserError(f"No row of {table.name} can be placed. {prepared.notes.texts[0]}.")
    if np.abs(column_ranges(prepared.points, progress)).max() > LARGEST_VALUE:
        raise UserError(f"{table.name} holds a number too large to measure. Correct or remove it.")
    found = model.labeller.assign(apply_metric(prepared.points, model.metric), progress)
    if later_edits := recipe.edits[len(earlier.recipe.edits) :]:
        model = apply_edits(model, prepared, found.labels, later_edits, recipe.seed, progress)
    prepared, assignment = model.place(prepared, progress, found)
    groups = Groups(prepared.for_all_rows(assignment.labels, -1), model.k, prepared.table_weights)
    profiles = used_profiles(table, model.preparation, groups, progress)
    names = automatic_names(profiles, model.k) if later_edits else model.names
    model = replace(model, names=names, sizes=tuple(groups.sizes[:-1].tolist()))
    result = Result(
        table, recipe, model, prepared, assignment, working.notices,
        profiles=profiles, working_tables=tables, working=working, earlier=earlier,
    )  # fmt: skip
    notices = (*respelled_ids(result), *changes_of(result, progress).notices, *result.notices)
    return replace(result, notices=notices)


def shaped_afresh(kept: Result, progress: Progress = SILENT) -> Result:
    """Return the kept clusters on a new fit's table, whose steps learn from its own rows."""
    if not (kept.recipe.kept_shaping and kept.earlier):
        return kept
    recipe = replace(kept.recipe, kept_shaping=None)
    rows = RowMap.between(kept.working, kept.working_tables.get(recipe, progress))
    recipe = replace(recipe, excluded_rows=tuple(rows.found(recipe.excluded_rows).tolist()))
    return kept_result(kept.working_tables, recipe, kept.earlier, progress)


def found_again(kept: Result, progress: Progress = SILENT) -> Result:
    """Return a new fit of the same file, whose clusters take the numbers of those they match."""
    guide = shaped_afresh(kept, progress).with_looks(kept.looks)
    recipe = replace(guide.recipe, kept_from="")
    result = following(Clusterer(kept.working_tables, recipe, progress), recipe, guide, progress)
    result = replace(result, earlier=kept.earlier)
    result = result.with_looks(followed(result, remembered((), guide), guide))
    dropped = recipe.in_effect("edits") and not result.recipe.in_effect("edits")
    notices = (*[_EDITS_DROPPED] * bool(dropped), *respelled_ids(result), *result.notices)
    return replace(result, notices=notices)
