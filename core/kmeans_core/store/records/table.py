"""Converts a table to and from a project file, so that opening need not parse it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import assert_never

import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.base.records import BadRecord
from kmeans_core.tables.inputs import (
    AppendedInput,
    DatabaseInput,
    FileInput,
    Input,
    MemoryInput,
    PastedInput,
    StackedInput,
)
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy
from kmeans_core.tables.values.cells import Cells
from kmeans_core.tables.values.parse import Style


@dataclass(frozen=True)
class _StoredColumn:
    name: str
    header: str
    style: Style


@dataclass(frozen=True)
class StoredTable:
    """Mirrors the JSON that describes a table. Its cells are stored in Parquet."""

    name: str
    path: str | None
    options: ReadOptions
    reading: ReadOptions
    sheets: tuple[str, ...]
    notices: tuple[Notice, ...]
    source_rows: int | None
    columns: list[_StoredColumn]
    # The paths of the files that were stacked into this table; used in place of `path`.
    stacked: tuple[str, ...] = ()
    # The paths of the files whose rows were last appended to the table.
    appended: tuple[str, ...] | None = None
    # A database server's URL, without a password; used in place of `path`.
    database: str | None = None
    # The SQL that was read from the database; empty if the option `sheet` names a table.
    query: str = ""


def stored_input(stored: StoredTable) -> Input:
    """Return where a saved table's rows came from."""
    stacked = tuple(map(Path, stored.stacked))
    origin: Input = StackedInput(stacked) if stacked else MemoryInput()
    if stored.appended is not None:
        origin = AppendedInput(stacked, tuple(map(Path, stored.appended)))
    elif stored.database is not None:
        origin = DatabaseInput(stored.database, stored.query)
    elif stored.path is not None:
        origin = FileInput(Path(stored.path))
    return origin.with_options(stored.options)


def _with_input(stored: StoredTable, input: Input) -> StoredTable:
    def absolute(paths: Sequence[Path]) -> tuple[str, ...]:
        return tuple(str(path.absolute()) for path in paths)

    match input:
        case FileInput():
            return replace(stored, path=str(input.path.absolute()))
        case StackedInput():
            return replace(stored, stacked=absolute(input.paths))
        case AppendedInput():
            return replace(stored, stacked=absolute(input.earlier), appended=absolute(input.added))
        case DatabaseInput():
            return replace(stored, database=input.url, query=input.query)
        case PastedInput() | MemoryInput():
            return stored
        case _:
            assert_never(input)


def table_to_parts(table: Table) -> tuple[StoredTable, dict[str, Cells]]:
    """Return a table's JSON record and its Arrow columns.

    Column N is stored as `cells_N`, and a number or date column also as its parsed `numbers_N`.
    """
    arrays = {}
    for place, column in enumerate(table.columns):
        arrays[f"cells_{place}"] = column.cells
        if column.numbers is not None:
            arrays[f"numbers_{place}"] = from_numpy(column.numbers)
    stored = StoredTable(
        table.name,
        None,
        table.options,
        table.reading,
        table.sheets,
        table.notices,
        table.source_rows,
        [_StoredColumn(column.name, column.header, column.style) for column in table.columns],
    )
    return _with_input(stored, table.input), arrays


def table_from_parts(stored: StoredTable, arrow: pa.Table) -> Table:
    """Rebuild the table that `table_to_parts` stored."""
    arrays = dict(zip(arrow.column_names, arrow.columns, strict=True))

    def array(name: str) -> pa.ChunkedArray:
        if name not in arrays:
            raise BadRecord(f"table: {name} is missing")
        return arrays[name]

    columns = []
    for place, entry in enumerate(stored.columns):
        column = Column(entry.name, entry.header, array(f"cells_{place}"), entry.style)
        if column.kind in ("number", "date"):
            column = column.with_numbers(to_numpy(array(f"numbers_{place}")))
        columns.append(column)
    if not columns:
        raise BadRecord("table: It has no columns")
    return Table(
        tuple(columns),
        stored.name,
        stored_input(stored),
        stored.reading,
        stored.sheets,
        stored.notices,
        stored.source_rows,
    )
