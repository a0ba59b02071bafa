"""Puts new rows in an earlier file's clusters, or finds those clusters again among them."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.agreement import counterparts, overlap
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names, used_profiles
from kmeans_core.prepare.fitting import LARGEST_VALUE, points_to_fit, revised
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.recipe.edits import Renumber
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.editing import edited
from kmeans_core.run.model import measured
from kmeans_core.run.new_data.earlier import Earlier
from kmeans_core.run.result import Result
from kmeans_core.run.shaping import worked
from kmeans_core.tables.table import Table

_EDITS_DROPPED = Notice(
    "edits-dropped",
    "The new rows fall into other groups than those you merged or split, so the edits are dropped.",
)


def kept_result(
    source: Table, recipe: Recipe, earlier: Earlier, progress: Progress = SILENT
) -> Result:
    """For a recipe that `earlier` keeps. Nothing is fitted, so a cluster may be left empty."""
    progress.report("Placing the new rows")
    working, model = worked(source, recipe, progress), earlier.model
    table = revised(working.table, recipe)
    left_out, weights = RowNotes(table.n_rows), row_weights(table, recipe)
    left_out.leave_out(np.isin(np.arange(table.n_rows), recipe.excluded_rows), "set aside")
    prepared = points_to_fit(model.preparation, table, left_out, weights, progress)
    if not len(prepared.rows):
        raise UserError(f"No row of {table.name} can be placed. {prepared.notes.texts[0]}.")
    if max(prepared.points.max(), -prepared.points.min()) > LARGEST_VALUE:
        raise UserError(f"{table.name} holds a number too large to measure. Correct or remove it.")
    found = model.labeller.assign(measured(prepared.points, model.metric), progress)
    if later_edits := recipe.edits[len(earlier.recipe.edits) :]:
        model = edited(model, prepared, found.labels, later_edits, recipe.seed, progress)
    prepared, assignment = model.place(prepared, progress, found)
    groups = Groups(prepared.for_all_rows(assignment.labels, -1), model.k, prepared.table_weights)
    profiles = used_profiles(table, model.preparation, groups, progress)
    names = automatic_names(profiles, model.k) if later_edits else model.names
    model = replace(model, names=names, sizes=tuple(groups.sizes[:-1].tolist()))
    return Result(
        table, recipe, model, prepared, assignment, working.notices,
        profiles=profiles, source=source, working=working, earlier=earlier,
    )  # fmt: skip


def found_again(kept: Result, progress: Progress = SILENT) -> Result:
    """A new fit of the same rows, whose clusters take the numbers of those that they match."""
    recipe = replace(kept.recipe, kept_from="", k=kept.fitted_k, edits=())
    clusterer = Clusterer(kept.source, recipe, progress)
    result, notices = clusterer.result(recipe, progress), []
    if any(not isinstance(edit, Renumber) for edit in kept.recipe.edits):
        if edited_again := _with_edits(clusterer, result, kept, progress):
            result = edited_again
        else:
            result, notices = (
                clusterer.result(replace(recipe, k=kept.k), progress),
                [_EDITS_DROPPED],
            )
    if renumbering := _renumbering(result.labels, result.k, kept.labels, kept.k):
        edits = (*result.recipe.edits, *renumbering)
        result = clusterer.result(replace(result.recipe, edits=edits), progress)
    return replace(result, notices=(*notices, *result.notices), earlier=kept.earlier)


def _with_edits(
    clusterer: Clusterer, fitted: Result, kept: Result, progress: Progress
) -> Result | None:
    """The kept edits on the new fit, if that gives clusters which clearly are the kept ones."""
    parts = kept.model.labeller.assign(kept.points, progress).labels
    parts = kept.prepared.for_all_rows(parts, -1)
    edits = (*_renumbering(fitted.labels, fitted.k, parts, kept.fitted_k), *kept.recipe.edits)
    try:
        result = clusterer.result(replace(fitted.recipe, edits=edits), progress)
    except UserError:
        return None
    same = counterparts(overlap(kept.labels, kept.k, result.labels, result.k))
    return result if len(same) == kept.k else None


def _renumbering(labels: Ints, k: int, wanted: Ints, wanted_k: int) -> tuple[Renumber, ...]:
    """The edit, if one is needed, that gives each cluster the number of its match in `wanted`."""
    matches = overlap(wanted, wanted_k, labels, k).matches
    order = tuple(matches[cluster] for cluster in sorted(matches))
    return () if np.array_equal(order, np.arange(len(order))) else (Renumber(order),)
