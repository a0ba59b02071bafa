"""The project file: a table with its settings and results, which reopens without refitting."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.atomic import replacing
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.naming import GivenName
from kmeans_core.methods.labeller import Assignment
from kmeans_core.prepare.fitting import revised, rows_left_out
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.result import Result
from kmeans_core.store.records import container, run
from kmeans_core.store.records.container import Record
from kmeans_core.store.records.model import model_from, model_record
from kmeans_core.store.records.table import table_from_parts, table_to_parts
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy

PROJECT_SUFFIX = ".kmeans"
_INDEX = "project.json"
_TABLE = "table.parquet"
_NAMES = "names.parquet"


@dataclass(frozen=True, eq=False)
class Project:
    table: Table  # as it was read; `result` and `pinned` are runs on it
    recipe: Recipe  # the controls, which can be ahead of `result`
    result: Result | None
    pinned: tuple[Result, ...] = ()
    view: ViewState = field(default_factory=ViewState)
    names: tuple[GivenName, ...] = ()  # all that the user gave, also to clusters not on screen


def save_project(project: Project, path: str | PathLike[str], progress: Progress = SILENT) -> None:
    """A failure or a cancellation leaves an earlier file at `path` whole."""
    about_table, cells = table_to_parts(project.table)
    with replacing(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        container.write_parquet(archive, _TABLE, cells, progress)
        index = container.stamp("project") | {
            "table": about_table,
            "recipe": run.recipe_record(project.recipe),
            "result": project.result and _write_run(archive, "result", project.result, progress),
            "pinned": [
                _write_run(archive, f"pinned-{number}", result, progress)
                for number, result in enumerate(project.pinned, 1)
            ],
            "names": _write_names(archive, project.names, progress),
            "view": msgspec.to_builtins(project.view),
        }
        archive.writestr(zipfile.ZipInfo(_INDEX), container.json_bytes(index), zipfile.ZIP_DEFLATED)
        progress.check()


def load_project(path: str | PathLike[str], progress: Progress = SILENT) -> Project:
    with _opened(Path(path)) as (archive, index):
        table = table_from_parts(index["table"], container.read_parquet(archive, _TABLE, progress))
        return Project(
            table,
            _recipe_of(table, index["recipe"]),
            index["result"] and _read_run(archive, index["result"], table, progress),
            tuple(_read_run(archive, record, table, progress) for record in index["pinned"]),
            msgspec.convert(index["view"], ViewState),
            _read_names(archive, index["names"], table, progress),
        )


def model_in_project(path: Path) -> SavedModel:
    """The model of a project's result. The table is not read."""
    with _opened(path) as (_, index):
        if index["result"] is None:
            raise UserError(f"{path.name} holds no clusters yet. Open it, cluster, and save it.")
        return model_from(index["result"]["model"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Record]]:
    start = container.first_bytes(path)
    if not container.ZIP_START.startswith(start):
        raise container.foreign(path, "project")
    with container.damage_reported(path), zipfile.ZipFile(path) as archive:
        if {_INDEX, _TABLE}.isdisjoint(archive.namelist()):
            raise container.foreign(path, "project")
        index = json.loads(archive.read(_INDEX))
        container.check_stamp(index, "project", path)
        yield archive, index


def _recipe_of(table: Table, record: Record) -> Recipe:
    recipe = run.recipe_from(record)
    if [choice.name for choice in recipe.columns] != [column.name for column in table.columns]:
        raise ValueError("the settings belong to another table")
    return recipe


def _write_run(archive: zipfile.ZipFile, folder: str, result: Result, progress: Progress) -> Record:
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
    return {
        "folder": folder,
        "recipe": run.recipe_record(result.recipe),
        "model": model_record(SavedModel.of(result, progress)),
        "automatic_names": result.model.names,
        "given_names": {str(cluster): name for cluster, name in result.given_names.items()},
        "notices": [run.notice_record(notice) for notice in result.notices],
        "suggestion": result.suggestion and run.suggestion_record(result.suggestion),
    }


def _read_run(
    archive: zipfile.ZipFile, record: Record, source: Table, progress: Progress
) -> Result:
    recipe = _recipe_of(source, record["recipe"])
    model = replace(model_from(record["model"]).model, names=tuple(record["automatic_names"]))
    table = revised(source, recipe)
    prepared = model.preparation.apply(table, rows_left_out(table, recipe), progress)

    rows = _read_arrays(archive, f"{record['folder']}/rows.parquet", progress)
    sizes = tuple(np.bincount(rows["label"], minlength=model.k).tolist())
    if (
        sizes != model.sizes
        or len(sizes) != model.k
        or not np.array_equal(rows["row"], prepared.rows)
    ):
        raise ValueError("the labels belong to another table or model")

    noticed = _read_arrays(archive, f"{record['folder']}/notices.parquet", progress)
    notices = (
        run.notice_from(notice, noticed["row"][noticed["notice"] == place].tolist())
        for place, notice in enumerate(record["notices"])
    )
    return Result(
        table,
        recipe,
        model,
        prepared,
        Assignment(rows["label"], rows["squared_distance"], rows.get("probability")),
        tuple(notices),
        record["suggestion"] and run.suggestion_from(record["suggestion"]),
        {int(cluster): name for cluster, name in record["given_names"].items()},
    )


def _write_names(
    archive: zipfile.ZipFile, names: Sequence[GivenName], progress: Progress
) -> list[str]:
    _write_arrays(archive, _NAMES, _as_pairs("name", [given.rows for given in names]), progress)
    return [given.name for given in names]


def _read_names(
    archive: zipfile.ZipFile, names: Sequence[str], table: Table, progress: Progress
) -> tuple[GivenName, ...]:
    pairs = _read_arrays(archive, _NAMES, progress)
    if ((pairs["row"] < 0) | (pairs["row"] >= table.n_rows)).any():
        raise ValueError("the names belong to another table")
    return tuple(GivenName(name, pairs["row"][pairs["name"] == i]) for i, name in enumerate(names))


def _as_pairs(owner: str, rows: Sequence[Sequence[int] | Ints]) -> dict[str, np.ndarray]:
    """Several lists of rows, as each row beside the place of its list."""
    return {
        owner: np.repeat(np.arange(len(rows), dtype=np.int32), list(map(len, rows))),
        "row": np.concatenate([np.asarray(some, np.int64) for some in ((), *rows)]),
    }


def _write_arrays(
    archive: zipfile.ZipFile, name: str, arrays: Mapping[str, np.ndarray], progress: Progress
) -> None:
    table = pa.table({key: from_numpy(values) for key, values in arrays.items()})
    container.write_parquet(archive, name, table, progress)


def _read_arrays(archive: zipfile.ZipFile, name: str, progress: Progress) -> dict[str, np.ndarray]:
    table = container.read_parquet(archive, name, progress)
    return {key: to_numpy(table[key]) for key in table.column_names}
