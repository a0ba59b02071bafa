"""Places a new file's rows in the previous file's clusters, or finds those clusters again."""

from dataclasses import replace

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.lock import Lock
from kmeans_core.run.locking import locked_result
from kmeans_core.run.new_data.changes import changes_of
from kmeans_core.run.new_data.ids import respelled_ids
from kmeans_core.run.result import Result
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.segments.given_names import looks_after_rerun, record_names
from kmeans_core.run.segments.identity import Guide, fit_like_guide
from kmeans_core.run.segments.losses import losses
from kmeans_core.run.working_table import WorkingTables


def place_new_file(
    tables: WorkingTables,
    recipe: Recipe,
    earlier: Earlier,
    progress: Progress = SILENT,
    lock: Lock | None = None,
) -> Result:
    """Place the rows in the previous file's clusters, with notices of drift.

    `lock` holds those clusters if they were edited since. A repeated id raises a `UserError`.
    """
    result = replace(locked_result(tables, recipe, lock or earlier.lock, progress), earlier=earlier)
    notices = (*respelled_ids(result), *changes_of(result, progress).notices, *result.notices)
    return replace(result, notices=notices)


def refit_new_file(kept: Result, progress: Progress = SILENT) -> Result:
    """Return a new fit of the same file, whose clusters take the numbers of those they match."""
    shown = _shaped_afresh(kept, progress).with_looks(kept.looks)
    recipe, guide = replace(shown.recipe, kept_from=""), Guide(shown)
    result = fit_like_guide(
        Clusterer(kept.working_tables, recipe, progress), recipe, guide, progress
    )
    result = replace(result, earlier=kept.earlier)
    result = result.with_looks(looks_after_rerun(result, record_names((), shown), guide))
    lost = losses(recipe, kept.given_names.values(), result)
    return replace(result, notices=(*lost, *respelled_ids(result), *result.notices))


def _shaped_afresh(kept: Result, progress: Progress) -> Result:
    """Assign rows to the fixed clusters again, with steps that relearn from the new file's rows."""
    if not (kept.recipe.kept_shaping and kept.earlier):
        return kept
    recipe = replace(kept.recipe, kept_shaping=None)
    rows = RowMap.between(kept.working, kept.working_tables.get(recipe, progress))
    recipe = replace(recipe, excluded_rows=tuple(rows.found(recipe.excluded_rows).tolist()))
    return place_new_file(kept.working_tables, recipe, kept.earlier, progress)
