"""Fetches the rows of a server's table or query: the first few, a seeded sample, or all."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_nodes import SOURCE, Node, double, filled_in, quoted, source_table
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases.columns import (
    CellTypes,
    DatabaseColumn,
    describe,
)
from kmeans_core.tables.formats.databases.connection import Connection, connect
from kmeans_core.tables.formats.source import Source
from kmeans_core.tables.inputs import DatabaseInput
from kmeans_core.tables.options import ReadOptions

# The memory assumed for a cell, to refuse a table that is too large before fetching it.
_BYTES_A_CELL = 16
# Takes batches and a number of rows, and returns a seeded sample of that many.
Thinning = Callable[[Iterator[pa.Table], int], pa.Table]


class RowFetcher:
    """Fetches columns from a table, a query, or the last table of a WITH clause."""

    def __init__(
        self, connection: Connection, rows: Node, columns: Sequence[DatabaseColumn]
    ) -> None:
        """Build the query by adding the columns to `rows`, a SELECT that has none yet."""
        self._connection, self._rows = connection, rows
        cells = (each.fetched(connection.syntax) for each in columns)
        self._query = rows.select(*(cell.as_(f"c{place}") for place, cell in enumerate(cells)))
        self.types = CellTypes(columns)

    def count(self) -> int:
        self._connection.progress.report("Counting rows in the database")
        # SQL Server's COUNT ends at 2**31, so sqlglot must write COUNT_BIG there.
        count = exp.Count(this=exp.Star(), big_int=True).as_("n")
        return int(self._connection.answer(self._rows.select(count)).column(0)[0].as_py())

    def first(self, n_rows: int) -> pa.Table:
        return self._typed(self._connection.answer(self._query.limit(n_rows)))

    def batches(self, query: Node = None, expected: float = 0) -> Iterator[pa.Table]:
        """Yield all rows as the driver gives them. `types` converts them."""
        done, progress = 0, self._connection.progress
        for batch in self._connection.batches(query or self._query):
            done += batch.num_rows
            if expected:
                progress.report("Fetching rows", min(done / expected, 1))
            else:
                progress.report(f"Fetching rows: {done:,}")
            yield pa.Table.from_batches([batch])

    def at_most(self, size: int, n_rows: int, thin: Thinning) -> pa.Table:
        """Fetch all rows, or a seeded sample if there are more than `size`.

        A database that can sample draws a few more than are wanted, and `thin` drops those.
        """
        if n_rows <= size:
            return self._typed(pa.concat_tables(self.batches(expected=n_rows)))
        dialect = self._connection.dialect
        if not (dialect and dialect.draw):
            return self._typed(thin(self.batches(expected=n_rows), size))
        # Draw six standard deviations more rows than needed, so that the sample is almost surely
        # large enough.
        drawn = size + 6 * math.sqrt(size) + 20
        self._connection.execute(*dialect.seeding)
        draw = filled_in(dialect.draw, exp.column(quoted(SOURCE)), dialect.syntax)
        query = self._query.where(exp.paren(draw) < double(drawn / n_rows))
        return self._typed(thin(self.batches(query, drawn), size))

    def _typed(self, rows: pa.Table) -> pa.Table:
        self.types.see(rows)
        return self.types.grid(rows)


class DatabaseTable:
    """A database table or query, on an open connection."""

    def __init__(self, connection: Connection, input: DatabaseInput) -> None:
        if input.options.all_sheets:
            raise UserError("A database's tables cannot be stacked. Give a query with UNION ALL.")
        relation = connection.relation(input)
        self._table = None if input.query else connection.find_table(input.options.sheet)
        self._tables = tuple(connection.table_names)
        self.name = self._table or "Query"
        self.columns = describe(connection, relation)
        self.rows = RowFetcher(connection, exp.select().from_(source_table(relation)), self.columns)
        if not self.columns:
            raise UserError(f"{self.name} has no columns. Choose another table.")

    def source(self, grids: Iterator[pa.Table]) -> Source:
        """Wrap fetched rows in the same `Source` object that every file reader returns."""

        def checked() -> Iterator[pa.Table]:
            has_rows = False
            for grid in grids:
                has_rows |= bool(grid.num_rows)
                yield grid
            if not has_rows:
                raise UserError(f"{self.name} has no rows. Choose another table or query.")

        return Source(
            self.name,
            checked(),
            [column.name for column in self.columns],
            {place: {"sql_type": column.sql_type} for place, column in enumerate(self.columns)},
            ReadOptions(sheet=self._table),
            self._tables,
            streams=True,
        )


def rows_to_fetch(input: DatabaseInput, name: str, n_rows: int, n_columns: int) -> int:
    """Return how many of `n_rows` rows to bring into memory, or refuse if they would not fit."""
    size = n_rows if input.is_whole else input.options.sample
    if size is None:
        is_small = n_rows <= limits.database_rows(n_columns)
        size = n_rows if is_small else limits.database_sample(n_columns)
    size = min(size, n_rows)
    limits.check_size(name, size, n_columns, _BYTES_A_CELL * size * n_columns, limits.free_memory())
    return size


@contextmanager
def downloaded(input: DatabaseInput, progress: Progress) -> Iterator[Callable[[], Source]]:
    """Copy all rows to a temporary file, and give a function that starts a pass through them.

    Work that needs several passes thus sees the same rows in the same order, which a database does
    not promise.
    """
    with TemporaryDirectory(prefix="kmeans-") as folder:
        path, n_rows = str(Path(folder, "rows.arrows")), 0
        with connect(input, progress) as connection:
            table = DatabaseTable(connection, input)
            batches, packed = table.rows.batches(), pa.ipc.IpcWriteOptions(compression="lz4")
            with pa.ipc.new_stream(path, next(batches).schema, options=packed) as writer:
                for batch in batches:
                    table.rows.types.see(batch)
                    writer.write(batch)
                    n_rows += batch.num_rows

        def start_pass() -> Source:
            def grids() -> Iterator[pa.Table]:
                done = 0
                with pa.OSFile(path) as file:
                    for batch in pa.ipc.open_stream(file):
                        done += batch.num_rows
                        source.fraction = done / max(n_rows, 1)
                        yield table.rows.types.grid(batch)

            source = table.source(grids())
            return source

        yield start_pass
