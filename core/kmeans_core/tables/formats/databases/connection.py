"""Connects to a database server to read from it, in a way that can be cancelled."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa
from sqlglot import Dialects

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled, Progress, run_cancellable, run_in_background
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.base.sql_names import dotted_name, name_parts
from kmeans_core.base.sql_nodes import Node, table_path, verbatim
from kmeans_core.base.wording import join_names
from kmeans_core.tables.formats.databases.access import approved_address, password_for
from kmeans_core.tables.formats.databases.address import Address
from kmeans_core.tables.formats.databases.drivers import AdbcPostgres, Driver, Odbc
from kmeans_core.tables.formats.databases.faults import connection_fault, query_fault
from kmeans_core.tables.formats.databases.pasted_query import single_select
from kmeans_core.tables.inputs import DatabaseInput

_Answer = TypeVar("_Answer")
# Cancelling a query is tried for 2 seconds in all, and then given up.
_CANCEL_TRIES, _CANCEL_SECONDS = 20, 0.1


@contextmanager
def connect(input: DatabaseInput, progress: Progress) -> Iterator["Connection"]:
    """Open a connection for the length of the block, in a read-only transaction if there is one."""
    address = approved_address(input)
    progress.report("Connecting to the database")
    password = run_cancellable(lambda: password_for(address), progress)
    kind = Odbc if address.scheme == "odbc" else AdbcPostgres
    try:
        driver: Driver = run_cancellable(lambda: kind(address, password), progress)
    except (UserError, Cancelled):
        raise
    except Exception as error:
        raise connection_fault(error, address, password) from None
    connection = Connection(driver, address, password, progress)
    try:
        connection.execute(*connection.dialect.read_only if connection.dialect else ())
        yield connection
    finally:
        connection.close()


def table_names(input: DatabaseInput, progress: Progress) -> list[str]:
    """Return the names of the tables and views in the input's database."""
    with connect(input, progress) as connection:
        return connection.table_names


class Connection:
    """Runs queries on a helper thread, so that Cancel can stop them on the server."""

    def __init__(
        self, driver: Driver, address: Address, password: str | None, progress: Progress
    ) -> None:
        self._driver, self.address, self.progress = driver, address, progress
        self._fault: Callable[[Exception], UserError] = lambda e: query_fault(e, address, password)
        self._running: Future[Any] | None = None
        product = driver.product.lower()
        # The database's key in `DIALECTS`, or "" for one that can only be read.
        self.dialect_key = next(
            (key for key, d in DIALECTS.items() if any(name in product for name in d.products)), ""
        )
        self.dialect = DIALECTS.get(self.dialect_key)
        known_to_sqlglot = (each.value for each in Dialects if each.value and each.value in product)
        self.syntax = self.dialect.syntax if self.dialect else next(known_to_sqlglot, "")

    @cached_property
    def table_names(self) -> list[str]:
        return [*map(dotted_name, self._call(self._driver.table_names))]

    def find_table(self, name: str | None) -> str:
        """Return the listed table that a user means, who may leave out its schema or its capitals.

        A name that is not listed is returned as it is, for the server to judge.
        """
        if not name:
            has = join_names(self.table_names, 9) or "none that you may read"
            raise UserError(f"Name a table or give a query. Of tables, the database has {has}.")
        if name in self.table_names:
            return name
        wanted = name_parts(name.lower())
        alike = [n for n in self.table_names if name_parts(n.lower())[-len(wanted) :] == wanted]
        if len(alike) > 1:
            raise UserError(f"{name} could be {join_names(alike, 9, 'or')}. Give its whole name.")
        return alike[0] if alike else name

    def relation(self, input: DatabaseInput) -> Node:
        """Return the SQL that follows FROM: the table's name, or the user's query in brackets."""
        if input.query:
            return query_relation(input.query, self.syntax)
        return table_path(name_parts(self.find_table(input.options.sheet)))

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self._call(lambda statement=statement: self._driver.execute(statement))  # type: ignore[misc]

    def batches(self, query: Node) -> Iterator[pa.RecordBatch]:
        """Yield a query's rows, after an empty batch that gives its columns."""
        batches = self._driver.batches(query.sql(self.syntax, pretty=True))
        while (batch := self._call(lambda: next(batches, None))) is not None:
            yield batch

    def answer(self, query: Node) -> pa.Table:
        """Return all rows of a query."""
        return pa.Table.from_batches(self.batches(query))

    def close(self) -> None:
        """Close the connection once no call is running, which a silent server may delay."""

        def close(_: object = None) -> None:
            with suppress(Exception):  # a connection that was lost cannot be closed cleanly
                self._driver.close()

        if self._running:
            self._running.add_done_callback(close)
        else:
            close()

    def _call(self, work: Callable[[], _Answer]) -> _Answer:
        self.progress.check()
        running = self._running = run_in_background(work)
        try:
            while not wait([running], timeout=0.02).done:
                self.progress.check()
        finally:
            # Send the cancel request repeatedly, since the server ignores one that arrives before
            # the query.
            for _ in range(_CANCEL_TRIES):
                if not running.done():
                    run_in_background(self._driver.cancel)
                    wait([running], timeout=_CANCEL_SECONDS)
        try:
            return running.result()
        except MemoryError:
            raise
        except Exception as error:
            raise self._fault(error) from None


def query_relation(query: str, syntax: str) -> Node:
    """Return a user's query in brackets, as a node that is written unchanged."""
    return verbatim(f"(\n{single_select(query, syntax)}\n)")
