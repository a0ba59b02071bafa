"""Saves and loads projects: a table with its settings and results, opened without refitting."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap, zip_longest
from os import PathLike
from pathlib import Path

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import BadRecord, from_record, to_record
from kmeans_core.methods.labeller import Assignment
from kmeans_core.prepare.fitting import apply_column_choices, points_to_fit, rows_left_out
from kmeans_core.prepare.preparation import Prepared
from kmeans_core.prepare.row_weights import row_weights
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.adjust.moving import with_move_notes
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.lock import Lock
from kmeans_core.run.looks import Look
from kmeans_core.run.model import CLUSTER_LEFT_OUT, NOISE, Model
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import GivenName
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.store.records import container
from kmeans_core.store.records.earlier import StoredEarlier, earlier_from_parts, earlier_to_parts
from kmeans_core.store.records.file_summary import read_summary, write_summary
from kmeans_core.store.records.migrations import migrate
from kmeans_core.store.records.model import model_from, model_record
from kmeans_core.store.records.run import StoredNotice, StoredRun
from kmeans_core.store.records.table import (
    StoredTable,
    stored_input,
    table_from_parts,
    table_to_parts,
)
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy

PROJECT_SUFFIX = ".kmeans"
_INDEX = "project.json"
_TABLE = "table.parquet"
_NAMES = "names.parquet"
_EARLIER = "earlier.parquet"


@dataclass(frozen=True, eq=False)
class Project:
    """Holds everything that a project file saves."""

    table: Table  # the source table, before any steps
    recipe: Recipe  # the current settings, which may be newer than those of `result`
    result: Result | None
    pinned: tuple[Result, ...] = ()
    view: ViewState = field(default_factory=ViewState)
    names: tuple[GivenName, ...] = ()  # every name the user gave, even to clusters no longer shown
    earlier: Earlier | None = None  # the previous file and its clusters, after New data
    # The locked clusters, while there is no `result` to hold them. This is never saved.
    lock: Lock | None = None
    # The joined tables, other than those that the project's runs already hold.
    joined: Mapping[str, Table] = field(default_factory=dict)

    @cached_property
    def working_tables(self) -> WorkingTables:
        """Return the project's cache of filtered and summarised tables, or else a new one."""
        runs = (run for run in (self.result, *self.pinned) if run and run.source is self.table)
        tables = next((run.working_tables for run in runs), None) or WorkingTables(self.table)
        tables.joined = {**self.joined, **tables.joined}
        return tables


@dataclass(frozen=True)
class _Index:
    """Mirrors project.json, the index inside a project's zip file."""

    table: StoredTable
    recipe: Recipe
    result: StoredRun | None
    pinned: list[StoredRun]
    names: list[str]
    view: ViewState
    earlier: StoredEarlier | None = None
    notes: tuple[str, ...] = ()  # the user's note on each named cluster
    # The joined tables, by the names that steps use.
    joined: dict[str, StoredTable] = field(default_factory=dict)


def save_project(project: Project, path: str | PathLike[str], progress: Progress = SILENT) -> None:
    """Write a project file. A failure or a cancellation leaves an existing file unchanged."""
    about_table, cells = table_to_parts(project.table)
    with atomic_write(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        container.write_archived_table(archive, _TABLE, cells, progress)
        index = _Index(
            about_table,
            project.recipe,
            _write_run(archive, "result", project.result, progress) if project.result else None,
            [
                _write_run(archive, f"pinned-{number}", result, progress)
                for number, result in enumerate(project.pinned, 1)
            ],
            _write_names(archive, project.names, progress),
            project.view,
            _write_earlier(archive, project, Path(path), progress),
            tuple(given.look.note for given in project.names),
            _write_joined(archive, project, progress),
        )
        content = container.json_bytes(container.stamp("project") | to_record(index))
        archive.writestr(zipfile.ZipInfo(_INDEX), content, zipfile.ZIP_DEFLATED)
        progress.check()


def load_project(path: str | PathLike[str], progress: Progress = SILENT) -> Project:
    """Read a project file of any released format. Raise `UserError` if it is damaged."""
    with _opened(Path(path)) as (archive, index):
        table = table_from_parts(
            index.table, container.read_archived_table(archive, _TABLE, progress)
        )
        joined = _read_joined(archive, index, progress)
        tables, earlier = WorkingTables(table, joined=joined), None
        if index.earlier:
            cells = container.read_archived_table(archive, _EARLIER, progress)
            earlier = earlier_from_parts(index.earlier, cells)

        def run(stored: StoredRun) -> Result:
            return replace(_read_run(archive, stored, tables, progress), earlier=earlier)

        return Project(
            table,
            index.recipe if index.recipe.steps else _checked(index.recipe, table),
            run(index.result) if index.result else None,
            tuple(map(run, index.pinned)),
            index.view,
            _read_names(archive, index, table, progress),
            earlier,
            joined=joined,
        )


def model_in_project(path: Path) -> SavedModel:
    """Return the model of a project's result, without reading its table."""
    with _opened(path) as (_, index):
        if index.result is None:
            raise UserError(f"{path.name} holds no clusters yet. Open it, cluster, and save it.")
        return model_from(index.result.model)


def recipe_in_project(path: Path) -> Recipe:
    """Return the settings of a project's result, or its current ones, without reading its table."""
    with _opened(path) as (_, index):
        return index.result.recipe if index.result else index.recipe


def files_of_project(path: Path) -> list[Path]:
    """Return the files that a project's tables came from. The tables are not read."""
    with _opened(path) as (_, index):
        inputs = map(stored_input, (index.table, *index.joined.values()))
        return [file for input in inputs for file in input.files]


def origin_in_project(path: Path) -> tuple[Input, str | None]:
    """Return where a project's rows came from, and their sheet. The table is not read."""
    with _opened(path) as (_, index):
        return stored_input(index.table), index.table.reading.sheet


def joined_in_project(path: Path, progress: Progress = SILENT) -> dict[str, Table]:
    """Return the tables that a project joins. Its own table is not read."""
    with _opened(path) as (archive, index):
        return _read_joined(archive, index, progress)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, _Index]]:
    start = container.first_bytes(path)
    if not container.ZIP_START.startswith(start):
        raise container.wrong_kind_error(path, "project")
    with container.damage_reported(path):
        with container.unpacking("its list of parts"):
            archive = zipfile.ZipFile(path)
        with archive:
            if {_INDEX, _TABLE}.isdisjoint(archive.namelist()):
                raise container.wrong_kind_error(path, "project")
            with container.unpacking(_INDEX):
                content = archive.read(_INDEX)
            record = container.read_json(content)
            container.check_stamp(record, "project", path)
            migrate(record)
            yield archive, from_record(record, _Index)


def _checked(recipe: Recipe, table: Table) -> Recipe:
    named = {choice.name for choice in recipe.used} | {*recipe.design_columns}
    in_table = all(0 <= row < table.n_rows for row in recipe.excluded_rows)
    if not (in_table and named <= {column.name for column in table.columns}):
        raise BadRecord("The settings belong to another table")
    return recipe


def _write_joined(
    archive: zipfile.ZipFile, project: Project, progress: Progress
) -> dict[str, StoredTable]:
    """Write the tables that the project's settings or one of its runs join."""
    runs = [run for run in (project.result, *project.pinned) if run]
    tables = project.working_tables.joined_by(project.recipe, *(run.recipe for run in runs))
    stored = {}
    for number, (name, table) in enumerate(tables.items(), 1):
        stored[name], cells = table_to_parts(table)
        container.write_archived_table(archive, f"joined-{number}.parquet", cells, progress)
    return stored


def _read_joined(archive: zipfile.ZipFile, index: _Index, progress: Progress) -> dict[str, Table]:
    return {
        name: table_from_parts(
            stored, container.read_archived_table(archive, f"joined-{number}.parquet", progress)
        )
        for number, (name, stored) in enumerate(index.joined.items(), 1)
    }


def _write_earlier(
    archive: zipfile.ZipFile, project: Project, path: Path, progress: Progress
) -> StoredEarlier | None:
    earlier = project.earlier or (project.result.earlier if project.result else None)
    if earlier is None:
        return None
    if earlier.project and earlier.project.resolve() == path.resolve():
        # Drop the link to the earlier run's project, since this save overwrites that file.
        earlier = replace(earlier, project=None)
    stored, cells = earlier_to_parts(earlier)
    container.write_archived_table(archive, _EARLIER, cells, progress)
    return stored


def _write_run(
    archive: zipfile.ZipFile, folder: str, result: Result, progress: Progress
) -> StoredRun:
    assignment = result.assignment
    rows: dict[str, np.ndarray] = {
        "row": np.asarray(result.prepared.rows, np.int64),
        "label": np.asarray(assignment.labels, np.int32),
        "squared_distance": assignment.squared_distances,
    }
    if assignment.probabilities is not None:
        rows["probability"] = assignment.probabilities
    _write_arrays(archive, f"{folder}/rows.parquet", rows, progress)
    concerned = _as_pairs("notice", [notice.rows for notice in result.notices])
    _write_arrays(archive, f"{folder}/notices.parquet", concerned, progress)
    summary = result.working.file_summary
    return StoredRun(
        folder,
        result.recipe,
        model_record(SavedModel.of(result, progress)),
        result.model.names,
        dict(result.given_names),
        [StoredNotice.of(notice) for notice in result.notices],
        result.suggestion,
        tuple(look.note for look in result.looks),
        result.colors,
        write_summary(archive, folder, summary, progress) if summary else None,
        result.title,
    )


def _read_run(
    archive: zipfile.ZipFile, stored: StoredRun, tables: WorkingTables, progress: Progress
) -> Result:
    if stored.summary:
        summary = read_summary(archive, stored.folder, stored.summary, progress)
        tables.put_summary(stored.recipe, summary)
    saved = model_from(stored.model)
    tables.put_shaping(stored.recipe, saved.shaping)
    working = tables.get(stored.recipe, progress)
    recipe = _checked(stored.recipe, working.table)
    model = replace(saved.model, names=stored.automatic_names)
    table, keys = apply_column_choices(working.table, recipe), ("row", "label", "squared_distance")
    rows = _read_arrays(archive, f"{stored.folder}/rows.parquet", keys, progress)
    sizes = tuple(np.count_nonzero(rows["label"] == cluster) for cluster in range(model.k))
    fits = sizes == model.sizes and len(model.names) == model.k and sum(sizes) == len(rows["row"])
    if not (fits and model.preparation.spans.keys() <= {choice.name for choice in recipe.used}):
        raise BadRecord("The labels belong to another model")
    noticed = _read_arrays(archive, f"{stored.folder}/notices.parquet", ("notice", "row"), progress)
    notices = (
        notice.with_rows(noticed["row"][noticed["notice"] == place].tolist())
        for place, notice in enumerate(stored.notices)
    )
    return Result(
        table,
        recipe,
        model,
        with_move_notes(
            _prepared_again(table, recipe, model, rows["row"], progress), recipe.moves, working
        ),
        Assignment(rows["label"], rows["squared_distance"], rows.get("probability")),
        tuple(notices),
        stored.suggestion,
        stored.given,
        title=stored.title,
        working_tables=tables,
        working=working,
    )


def _prepared_again(
    table: Table, recipe: Recipe, model: Model, rows: Ints, progress: Progress
) -> Prepared:
    """Scale and encode the clustered rows again, since a project file does not store them so."""
    clustered = np.isin(np.arange(table.n_rows), rows)
    # The saved `rows` decide which rows were clustered. The recipe only supplies the reasons why
    # the others were not.
    left_out = rows_left_out(table, recipe).cleared(clustered)
    weights = row_weights(table, recipe)
    prepared = points_to_fit(model.preparation, table, left_out, weights, progress)
    if (noise := model.noise(prepared, progress)) is not None:
        # Mark the rows that the model calls noise. If the clusters were edited, mark only those
        # that the saved run left out.
        dropped = ~clustered[prepared.rows]
        prepared = prepared.without(dropped & noise if model.part_map else dropped, NOISE)
    if model.part_map and (dropped := ~clustered[prepared.rows]).any():
        prepared = prepared.without(dropped, CLUSTER_LEFT_OUT)
    if clustered[list(recipe.excluded_rows)].any() or not np.array_equal(rows, prepared.rows):
        raise BadRecord("The labels belong to another table")
    return prepared


def _write_names(
    archive: zipfile.ZipFile, names: Sequence[GivenName], progress: Progress
) -> list[str]:
    _write_arrays(archive, _NAMES, _as_pairs("name", [given.rows for given in names]), progress)
    return [given.look.name for given in names]


def _read_names(
    archive: zipfile.ZipFile, index: _Index, table: Table, progress: Progress
) -> tuple[GivenName, ...]:
    pairs = _read_arrays(archive, _NAMES, ("name", "row"), progress)
    if ((pairs["row"] < 0) | (pairs["row"] >= (table.source_rows or table.n_rows))).any():
        raise BadRecord("The names belong to another table")
    looks = starmap(Look, zip_longest(index.names, index.notes, fillvalue=""))
    return tuple(GivenName(look, pairs["row"][pairs["name"] == i]) for i, look in enumerate(looks))


def _as_pairs(owner: str, rows: Sequence[Sequence[int] | Ints]) -> dict[str, np.ndarray]:
    """Flatten lists of rows into two arrays: each row, and the index of the list it was in."""
    return {
        owner: np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows))),
        "row": np.concatenate([np.asarray(some, np.int64) for some in ((), *rows)]),
    }


def _write_arrays(
    archive: zipfile.ZipFile, name: str, arrays: Mapping[str, np.ndarray], progress: Progress
) -> None:
    columns = {key: from_numpy(values) for key, values in arrays.items()}
    container.write_archived_table(archive, name, columns, progress)


def _read_arrays(
    archive: zipfile.ZipFile, name: str, needed: Sequence[str], progress: Progress
) -> dict[str, np.ndarray]:
    table = container.read_archived_table(archive, name, progress)
    if not set(needed) <= set(table.column_names):
        raise BadRecord(f"{name} lacks a column")
    return {key: to_numpy(table[key]) for key in table.column_names}
