"""Carries a result over to a corrected or newer file, with its steps, settings and names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import plural
from kmeans_core.insight.moves import matched_rows
from kmeans_core.recipe.hand_moves import HandMove
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.new_data.ids import is_only_sampled, matching_rule, suggested_id
from kmeans_core.run.new_data.kept import place_new_file, refit_new_file
from kmeans_core.run.new_data.new_marks import new_mark_notices
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import WorkingTables, names_of
from kmeans_core.shape.join_notices import refuse_no_match
from kmeans_core.shape.mentions import joined_columns_read
from kmeans_core.shape.selection import selection_condition
from kmeans_core.shape.steps import Filter, Step
from kmeans_core.store.as_fitted import (
    joined_as_fitted,
    needed_columns,
    refuse_unreadable,
    table_as_fitted,
)
from kmeans_core.store.joined_tables import notices_of_old_tables
from kmeans_core.store.matching.columns import ModelReader, doubts_settled
from kmeans_core.store.needed_joins import needed_tables
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.append import appended
from kmeans_core.tables.column_names import find_column, find_columns, names_alike
from kmeans_core.tables.ids import IdRule, shared_codes
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.tables.values.cells import are_same


def read_like(before: Result, input: Input, progress: Progress = SILENT) -> Table:
    """Read a new file, taking ambiguous numbers and dates the way the earlier file had them."""
    saved = SavedModel.of(before, progress)
    if input.options == ReadOptions(sheet=input.options.sheet if input.database else None):
        table = _read_with_likely_options(before, saved, input, progress)
    else:
        table = read_table(input, progress=progress)
    settled = doubts_settled(saved, table)
    return table if settled == table.options else read_table(input, settled, progress)


def with_earlier_rows(before: Result, new: Table, progress: Progress = SILENT) -> Table:
    """Return the result's source table with `new` appended. Refuse rows that it cannot use."""
    saved, source = SavedModel.of(before, progress), before.source
    needed = [
        n for n in needed_columns(before, saved, None) if not source.column(n).style.names_source
    ]
    find_columns(new, needed, "the project")
    reader = ModelReader(saved, progress)
    for column in reader.columns_among(new, needed):
        refuse_unreadable(column, source.column(column.name), source.name)
        if reader.has_converted(column.name):
            raise UserError(
                f"{column.name} has another unit in {new.name}, so its rows cannot be appended. "
                "Write it as the earlier rows do."
            )
    return appended(source, new, progress)


def follows_on(before: Result, new: Table) -> bool:
    """Return whether a new file's dates start where those of the summarised earlier file end.

    Such a file is most likely the next month's, and its totals alone would mislead.
    """
    dates = (column for column in before.source.columns if column.kind == "date")
    return before.working.shaping.summarises and any(
        np.fmin.reduce(numbers_of(later)) >= np.fmax.reduce(numbers_of(column))
        for column in dates
        for later in map(new.column, names_alike(column.name, names_of(new)))
        if later.kind == "date"
    )


def refresh_result(
    before: Result,
    source: Table,
    id_column: str | None = None,
    *,
    ids: IdRule | None = None,
    refit: bool = False,
    joined: Mapping[str, Table] | None = None,
    project: Path | None = None,
    progress: Progress = SILENT,
) -> Result:
    """Label a new table with an earlier result's clusters or, with `refit`, cluster it anew.

    `id_column` matches the rows of the two tables. `project` is the file that holds `before`, if
    any. `joined` holds new versions of joined tables, by the names of the old ones.
    """
    if id_column is not None:
        id_column = find_column(before.table, id_column)
        if before.table.source_rows:
            raise UserError(
                "The clusters were found in a sample, which cannot tell who is new or gone. "
                "Leave the id out, or open the whole file."
            )
        if is_only_sampled(before, source):
            raise UserError(
                f"A sample of {source.name} cannot tell who is new or gone. "
                "Leave the id out, or read the whole file."
            )
    source, notices = table_as_fitted(before, source, id_column, progress)
    rule = ids or (matching_rule(before, source, id_column) if id_column else "exact")
    tables, new = WorkingTables(source), joined or {}
    needed = needed_tables(SavedModel.of(before, progress)) if before.working.lookups else []
    held = before.working_tables.joined_by(replace(before.recipe, locked_on=None))
    tables.joined = {name: table for name, table in held.items() if name not in new}
    notices += notices_of_old_tables(name for name in needed if name not in new)
    names = {
        name: tables.add_joined(joined_as_fitted(before, name, table, notices, progress))
        for name, table in new.items()
    }
    earlier = _earlier(before, tables, names, id_column, rule, project, progress)
    checked = [*names.values(), *(name for name in needed if name not in new)]
    refuse_no_match(tables.get(earlier.recipe, progress).notices, checked)
    if id_column and tables.get(earlier.recipe, progress).table.source_rows:
        raise UserError(
            f"The steps give so many rows of {source.name} that only a sample is fetched, which "
            "cannot tell who is new or gone. Leave the id out."
        )
    kept = place_new_file(tables, earlier.recipe, earlier, progress)
    moves = moves_of(kept)
    if moves and moves.new == kept.table.n_rows:
        notices.append(Notice("no-match", f"No {id_column} of the new file is in the earlier one."))
    result = kept = kept.with_looks(before.looks)
    if refit:
        result = refit_new_file(kept, progress)
    notices += [*_about_picked_rows(before, earlier), *new_mark_notices(before, source)]
    return replace(result, notices=(*notices, *result.notices))


def _read_with_likely_options(
    before: Result, saved: SavedModel, input: Input, progress: Progress
) -> Table:
    """Read the new file with the earlier file's options or, if that fails, with the defaults."""
    given = before.source.options
    if input.database:
        return read_table(input, replace(given, sheet=input.options.sheet), progress)
    plain = ReadOptions(sample=given.sample)
    earlier = before.source.input.files[-1:] or [Path(before.source.name)]
    endings = {file.suffix.lower() for file in (*input.files, *earlier)}
    if given != plain and len(endings) == 1:
        try:
            table = read_table(input, given, progress)
            find_columns(table, needed_columns(before, saved, None), "the project")
        except UserError:
            pass  # if those read options fail, use the defaults, which report any real problem
        else:
            return table
    return read_table(input, plain, progress)


def _earlier(
    before: Result,
    tables: WorkingTables,
    new_names: Mapping[str, str],
    id_column: str | None,
    rule: IdRule,
    project: Path | None,
    progress: Progress,
) -> Earlier:
    source = tables.source
    wanted = {*before.model.preparation.spans, id_column, before.recipe.row_weight}
    columns = tuple(column for column in before.table.columns if column.name in wanted)
    table = replace(before.table, columns=columns, notices=())
    # Row numbers stay valid if the file's cells are unchanged, unless a new joined table changes
    # which rows the steps keep.
    is_same_file = _has_same_cells(before.source, source) and not (
        new_names and _changes_rows_after_join(before.working.steps, new_names)
    )
    steps = before.working.steps if is_same_file else _steps_for(before, source, id_column, rule)
    recipe = replace(
        before.recipe,
        steps=tuple(
            structs.replace(join, table=new_names[join.table])
            if (join := step.join) and join.table in new_names
            else step
            for step in steps
        ),
        excluded_rows=before.recipe.excluded_rows if is_same_file else (),
        moves=before.recipe.moves if is_same_file else _moves_for(before, source, id_column, rule),
        locked_on=None,
        kept_from=before.recipe.kept_from or before.source.name,
        kept_shaping=before.working.shaping if before.working.shaping.has_learned else None,
        match_ids=rule,
    )
    working = tables.get(recipe, progress).table
    read = [*names_of(source), *joined_columns_read(recipe.steps)]
    behind = [name for name in read if recipe.choice(name).rereads]
    there = dict.fromkeys([*names_of(working), *behind])
    recipe = replace(
        recipe,
        columns=tuple(map(recipe.choice, there)),
        short_labels=tuple(pair for pair in recipe.short_labels if pair[0] in there),
        k=before.fitted_k,
    )
    if id_column and before.recipe.excluded_rows:
        aside = np.isin(matched_rows(table, working, id_column, rule), before.recipe.excluded_rows)
        recipe = replace(recipe, excluded_rows=tuple(np.flatnonzero(aside).tolist()))
    cost = float(np.average(before.assignment.squared_distances, weights=before.prepared.weights))
    if before.earlier and before.recipe == before.earlier.recipe:
        # Keep comparing with the first file's mean squared distance, so that slow drift shows.
        cost = before.earlier.usual_cost
    return Earlier(table, before.labels, before.named_model, recipe, id_column, cost, project)


def _changes_rows_after_join(steps: Sequence[Step], tables: Mapping[str, str]) -> bool:
    places = (at for at, step in enumerate(steps) if step.join and step.join.table in tables)
    return any(step.changes_rows for step in steps[next(places, len(steps)) :])


def _has_same_cells(old: Table, new: Table) -> bool:
    # A sample of a database never counts as unchanged, since rows outside it may have changed.
    if new.source_rows and new.input.database:
        return False
    return names_of(old) == names_of(new) and all(
        are_same(one.cells, other.cells)
        for one, other in zip(old.columns, new.columns, strict=True)
    )


def _moves_for(
    before: Result, source: Table, id_column: str | None, rule: IdRule
) -> tuple[HandMove, ...]:
    """Return the user's manual cluster assignments whose ids also identify rows in the new file."""
    moves = () if is_only_sampled(before, source) else before.recipe.moves
    names = {move.column for move in moves} - {""}
    ids = {name for name in names if name == id_column or suggested_id(before, source, [name])}
    return tuple(
        structs.replace(move, rule=rule) if move.column == id_column else move
        for move in moves
        if move.column in ids
    )


def _steps_for(
    before: Result, source: Table, id_column: str | None, rule: IdRule
) -> Iterator[Step]:
    """Yield the earlier steps, with filters of hand-picked rows translated to the new file.

    Rows left out by hand are matched by id, if all rows of that id were picked. When rows are
    appended, the earlier ones keep their numbers, and so stay out. Other picks are dropped.
    """
    old_source, is_whole = before.source, not (before.source.source_rows or source.source_rows)
    for step in before.working.steps:
        if not (selection := step.selection):
            yield step
        elif is_whole and not selection.keep:
            picked, left_out = selection.mask(old_source.n_rows), np.zeros(source.n_rows, bool)
            if id_column and id_column in names_of(old_source):
                old, new = shared_codes([t.column(id_column) for t in (old_source, source)], rule)
                left_out = np.isin(new, np.setdiff1d(old[picked], [-1, *np.unique(old[~picked])]))
            if source.input.appended_files is not None:
                left_out[: len(picked)] |= picked
            if len(rows := np.flatnonzero(left_out)):
                yield Filter(selection_condition(rows, keep=False))


def _about_picked_rows(before: Result, earlier: Earlier) -> Iterator[Notice]:
    """Yield notices that say which hand-picked rows were carried to the new file, or lost."""
    if lost := len(before.recipe.moves) - len(earlier.recipe.moves):
        text = f"Moves by hand that no id can follow here are dropped ({plural(lost, 'row')})."
        yield Notice("moves-dropped", text)
    if (aside := len(earlier.recipe.excluded_rows)) and earlier.id_column:
        yield Notice("still-aside", f"Set aside as before, by their id: {plural(aside, 'row')}.")
    unmatched: Sequence[int] = () if earlier.id_column or aside else before.recipe.excluded_rows
    if unmatched or len(before.recipe.steps) > len(earlier.recipe.steps):
        text = f"Rows that you picked by hand in {before.source.name} are not picked here."
        yield Notice("picks-dropped", text)
