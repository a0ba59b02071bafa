"""Gives both database drivers one interface: ADBC for PostgreSQL, and ODBC for any database."""

import datetime
import struct
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, Protocol

import pyarrow as pa

from kmeans_core.base.notices import UserError
from kmeans_core.tables.formats.databases.address import Address

_LOGIN_SECONDS = 15
_CELLS_AT_ONCE = 200_000
_DATETIMEOFFSET = -155  # SQL Server's type for a time with a zone, which pyodbc does not read
DECIMAL_TEXT = {b"decimal": b"text"}  # marks a field whose texts are decimal numbers
_ARROW_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    datetime.date: pa.date32(),
    datetime.datetime: pa.timestamp("us"),
}
_POSTGRES_TABLES = """
SELECT CAST(CASE WHEN NOT pg_table_is_visible(c.oid) THEN nspname END AS TEXT) AS folder,
    CAST(relname AS TEXT) AS name
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT relispartition
    AND nspname !~ '^(pg_|information_schema$)'
    AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY folder NULLS FIRST, name"""


class Driver(Protocol):
    """An open connection. Only `cancel` may be called while another call is running."""

    product: str  # the database's own name for its kind, such as "PostgreSQL"

    def execute(self, statement: str) -> None: ...

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Yield the query's rows. An empty batch comes first, which gives the columns."""

    def table_names(self) -> list[list[str]]:
        """Return the parts of the name of each table and view."""

    def cancel(self) -> None:
        """Ask the server to stop the running query."""

    def close(self) -> None: ...


class AdbcPostgres:
    product = "PostgreSQL"

    def __init__(self, address: Address, password: str | None) -> None:
        from adbc_driver_postgresql import dbapi

        settings = {
            "application_name": "K-Means Studio",
            "connect_timeout": str(_LOGIN_SECONDS),
            **dict(address.settings),
            "client_encoding": "UTF8",
            "host": address.host,
            "port": address.port,
            "dbname": address.database,
            "user": address.user,
            "password": password,
        }
        words = (
            name + "='" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
            for name, value in settings.items()
            if value
        )
        self._connection = dbapi.connect(" ".join(words), autocommit=True)
        self._cursor = self._connection.cursor()

    def execute(self, statement: str) -> None:
        self._cursor.executescript(statement)

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        self._cursor.execute(query)
        reader = self._cursor.fetch_record_batch()
        columns = [pa.nulls(0, field.type) for field in reader.schema]
        yield pa.RecordBatch.from_arrays(columns, schema=reader.schema)
        yield from reader

    def table_names(self) -> list[list[str]]:
        return _postgres_tables(self)

    def cancel(self) -> None:
        self._connection.adbc_cancel()

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()


class Odbc:
    def __init__(self, address: Address, password: str | None) -> None:
        pyodbc = _pyodbc()
        words = [f"DSN={address.host}", *[f"UID={address.user}"] * bool(address.user)]
        if password:
            words.append("PWD={" + password.replace("}", "}}") + "}")
        self._connection = pyodbc.connect(";".join(words), autocommit=True, timeout=_LOGIN_SECONDS)
        self.product = self._connection.getinfo(pyodbc.SQL_DBMS_NAME)
        self._connection.add_output_converter(_DATETIMEOFFSET, _zoned_time_text)
        # PostgreSQL gets a read-only transaction of its own. Elsewhere the driver is asked to only
        # read, and nothing is ever committed. Some drivers know neither setting.
        if self.product != AdbcPostgres.product:
            with suppress(pyodbc.Error):
                self._connection.set_attr(pyodbc.SQL_ATTR_ACCESS_MODE, 1)
            with suppress(pyodbc.Error):
                self._connection.autocommit = False
        self._cursor = self._connection.cursor()

    def execute(self, statement: str) -> None:
        self._cursor.execute(statement)

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        schema = pa.schema(
            pa.field(
                name,
                _ARROW_TYPES.get(kind, pa.string()),
                metadata=DECIMAL_TEXT if kind is Decimal else None,
            )
            for name, kind, *_ in self._cursor.execute(query).description
        )
        yield pa.RecordBatch.from_arrays([pa.nulls(0, f.type) for f in schema], schema=schema)
        while rows := self._cursor.fetchmany(max(1, _CELLS_AT_ONCE // len(schema))):
            columns = map(python_column, zip(*rows, strict=True), schema.types)
            yield pa.RecordBatch.from_arrays([*columns], schema=schema)

    def table_names(self) -> list[list[str]]:
        if self.product == AdbcPostgres.product:
            return _postgres_tables(self)
        found = self._cursor.tables(tableType="TABLE,VIEW").fetchall()
        own = (row for row in found if (row[1] or "").lower() not in ("information_schema", "sys"))
        return [[part for part in row[:3] if part] for row in own]

    def cancel(self) -> None:
        self._cursor.cancel()

    def close(self) -> None:
        self._connection.close()  # closing also rolls back any open transaction


def odbc_sources() -> list[str]:
    """Return the names of the ODBC data sources that are set up. This connects to none of them."""
    try:
        return sorted(_pyodbc().dataSources())
    except UserError:
        return []


def python_column(values: tuple[Any, ...], kind: pa.DataType) -> pa.Array:
    """Return a driver's Python values as an Arrow column. In a text column any value is text."""

    def as_text(value: Any) -> str | None:
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, bytes | bytearray):
            return value.hex()
        return f"{value:f}" if isinstance(value, Decimal) else str(value)

    return pa.array(map(as_text, values) if kind == pa.string() else values, kind)


def _postgres_tables(driver: Driver) -> list[list[str]]:
    """Return the tables that the user may read, without a schema where the name needs none."""
    batches = driver.batches(_POSTGRES_TABLES)
    return [[*filter(None, row.values())] for batch in batches for row in batch.to_pylist()]


def _pyodbc() -> Any:
    try:
        import pyodbc
    except ImportError:
        raise UserError(
            "ODBC is not installed on this computer. Install unixODBC and your database's driver."
        ) from None
    pyodbc.pooling = False  # a pooled connection would stay open after the app has closed it
    return pyodbc


def _zoned_time_text(raw: bytes | None) -> str | None:
    """Return ODBC's SQL_SS_TIMESTAMPOFFSET_STRUCT as ISO 8601 text."""
    if raw is None:
        return None
    *moment, nanoseconds, hours, minutes = struct.unpack("<6hI2h", raw)
    zone = datetime.timezone(datetime.timedelta(hours=hours, minutes=minutes))
    year, month, day, hour, minute, second = moment
    time = datetime.datetime(year, month, day, hour, minute, second, nanoseconds // 1000, zone)
    return time.isoformat(" ")
