"""Reads SQLite and DuckDB files as workbooks, whose tables and views are the sheets.

A file may come from anyone, and its views are code. So it is opened read-only, and can neither
reach another file nor load an extension.
"""

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import closing
from typing import Any, Protocol, TypeVar

import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import run_in_background
from kmeans_core.base.sql_dialects import NO_EXTENSIONS
from kmeans_core.base.sql_names import dotted_name
from kmeans_core.base.sql_nodes import cell, filled_in, source_table, table_path
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.tables.formats.catalog import SQLITE_SIGNATURE
from kmeans_core.tables.formats.databases.columns import sql_type_of
from kmeans_core.tables.formats.databases.drivers import python_column
from kmeans_core.tables.formats.source import Opening, Source, damaged, grid_of
from kmeans_core.tables.options import IMPORT_OPTIONS, ReadOptions
from kmeans_core.tables.values.cells import storable

_Answer = TypeVar("_Answer")
_CELLS_AT_ONCE = 500_000
_DUCKDB_SIGNATURE, _DUCKDB_SIGNATURE_AT = b"DUCK", 8
# SQL for the widest type in a SQLite column: 0 for a missing value, 1 for a whole number, 2 for a
# fraction, and 3 for anything else.
_SQLITE_RANK = (
    "MAX(CASE TYPEOF(x) WHEN 'null' THEN 0 WHEN 'integer' THEN 1 WHEN 'real' THEN 2 ELSE 3 END)"
)
_SQLITE_TYPES = pa.string(), pa.int64(), pa.float64(), pa.string()


class _DatabaseFile(Protocol):
    connection: Any
    dialect: str

    def tables(self) -> list[list[str]]:
        """Return the parts of the name of each table, and then of each view."""

    def start(self, table: list[str]) -> tuple[pa.Schema, int, Iterator[list[pa.Array]]]:
        """Return a table's columns, its number of rows, and its columns in batches."""


def read_database_file(opening: Opening) -> Source:
    name, start = opening.path.name, opening.file.read(len(SQLITE_SIGNATURE))
    if start == SQLITE_SIGNATURE:
        kind: Callable[[Opening], _DatabaseFile] = _Sqlite
    elif start[_DUCKDB_SIGNATURE_AT:].startswith(_DUCKDB_SIGNATURE):
        kind = _DuckDb
    else:
        raise UserError(f"{name} is no SQLite or DuckDB database, or it is encrypted.")
    try:
        file = kind(opening)
    except Exception as error:
        raise _fault(name, error) from None
    opening.cleanup.enter_context(closing(file.connection))

    def call(work: Callable[[], _Answer]) -> _Answer:
        """Run `work` on a helper thread, so that Cancel can interrupt a view that never ends."""
        running = run_in_background(work)
        try:
            while not wait([running], timeout=0.02).done:
                opening.progress.check()
        finally:
            while not wait([running], timeout=0.005).done:
                file.connection.interrupt()
        if isinstance(error := running.exception(), Exception):
            raise error if isinstance(error, MemoryError) else _fault(name, error) from None
        return running.result()

    tables = {dotted_name(parts): parts for parts in call(file.tables)}
    chosen = _chosen(opening, [*tables])
    schema, n_rows, batches = call(lambda: file.start(tables[chosen]))

    def grids() -> Iterator[pa.Table]:
        done = 0
        while columns := call(lambda: next(batches, None)):
            done += len(columns[0])
            source.fraction = done / max(n_rows, done, 1)
            yield grid_of(columns)

    found = ReadOptions(sheet=chosen)
    types = (sql_type_of(each, file.dialect) for each in schema.types)
    declared = {place: {"sql_type": each} for place, each in enumerate(types)}
    source = Source(name, grids(), schema.names, declared, found, tuple(tables), streams=True)
    if len(tables) > 1 and opening.options.sheet is None:
        others = join_names([f'"{each}"' for each in tables if each != chosen])
        text = f'The table "{chosen}" was read. The database also has {others}.'
        source.note(Notice("several-sheets", text, (IMPORT_OPTIONS,)))
    return source


def _chosen(opening: Opening, tables: list[str]) -> str:
    name, wanted = opening.path.name, opening.options.sheet
    if not tables:
        raise UserError(f"{name} holds no table.")
    if wanted is None or wanted in tables:
        return wanted or tables[0]
    if alike := [table for table in tables if table.lower() == wanted.lower()]:
        return alike[0]
    raise UserError(
        f'{name} has no table "{wanted}". It has {join_names(tables, 9)}.', IMPORT_OPTIONS
    )


def _fault(name: str, error: Exception) -> UserError:
    said = str(error).partition("\n")[0]
    if "disabled by configuration" in said or "disabled through configuration" in said:
        text = f"That view of {name} reads other files, which is not allowed. Open those files."
        return UserError(text, IMPORT_OPTIONS)
    if "lock" in said.lower().replace("block", "") or "different configuration" in said:
        return UserError(f"{name} is in use by another program. Close it there, or open a copy.")
    if any(sign in said.lower() for sign in ("malformed", "not a database", "corrupt", "io error")):
        return damaged(name, "database")
    return UserError(f"{name} cannot be read: {shortened(said, 200)}", IMPORT_OPTIONS)


class _Sqlite:
    dialect = "sqlite"

    def __init__(self, opening: Opening) -> None:
        address = f"{opening.path.absolute().as_uri()}?mode=ro"
        self.connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        self.connection.text_factory = lambda raw: raw.decode(errors="replace")
        # Read in one transaction, so that the row count, the types and the rows agree.
        self.connection.executescript("PRAGMA trusted_schema = OFF; BEGIN")

    def tables(self) -> list[list[str]]:
        found = self.connection.execute(
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
            "AND name NOT GLOB 'sqlite_*' ORDER BY type, rowid"
        )
        return [list(row) for row in found]

    def start(self, table: list[str]) -> tuple[pa.Schema, int, Iterator[list[pa.Array]]]:
        rows = exp.select().from_(source_table(table_path(table)))
        cursor = self.connection.execute(rows.select("*").sql("sqlite"))
        names = [column[0] for column in cursor.description]
        # A SQLite column may hold any value, so find each column's type from its values.
        ranks = (filled_in(_SQLITE_RANK, cell(name), "sqlite") for name in names)
        survey = rows.select("COUNT(*)", *ranks).sql("sqlite")
        n_rows, *found = self.connection.execute(survey).fetchone()

        def column(values: tuple[Any, ...], rank: int) -> pa.Array:
            if _SQLITE_TYPES[rank] == pa.float64():
                values = tuple(None if value is None else float(value) for value in values)
            return python_column(values, _SQLITE_TYPES[rank])

        def batches() -> Iterator[list[pa.Array]]:
            while some := cursor.fetchmany(max(1, _CELLS_AT_ONCE // len(names))):
                yield [*map(column, zip(*some, strict=True), found)]

        types = (_SQLITE_TYPES[rank] for rank in found)
        return pa.schema(zip(names, types, strict=True)), n_rows, batches()


class _DuckDb:
    dialect = "duckdb"

    def __init__(self, opening: Opening) -> None:
        import duckdb

        sealed = NO_EXTENSIONS | {"enable_external_access": False, "lock_configuration": True}
        self.connection = duckdb.connect(opening.path.absolute(), read_only=True, config={**sealed})

    def tables(self) -> list[list[str]]:
        found = self.connection.execute(
            "SELECT NULLIF(table_schema, 'main'), table_name FROM information_schema.tables "
            "WHERE table_catalog = current_database() ORDER BY table_type, 1 NULLS FIRST, 2"
        )
        return [[*filter(None, row)] for row in found.fetchall()]

    def start(self, table: list[str]) -> tuple[pa.Schema, int, Iterator[list[pa.Array]]]:
        rows = exp.select().from_(source_table(table_path(table)))
        ((n_rows,),) = self.connection.execute(rows.select("COUNT(*)").sql("duckdb")).fetchall()
        answer = self.connection.sql(rows.select("*").sql("duckdb"))
        reader = answer.to_arrow_reader(max(1, _CELLS_AT_ONCE // len(answer.columns)))

        def column(cells: pa.Array) -> pa.Array:
            # DuckDB marks a time with this computer's zone, which would change its day elsewhere.
            is_zoned = pa.types.is_timestamp(cells.type) and cells.type.tz
            return cells.cast(pa.timestamp(cells.type.unit, "UTC")) if is_zoned else storable(cells)

        return reader.schema, n_rows, ([*map(column, batch.columns)] for batch in reader)
