"""Finds the types of a database's columns, and brings their values over without loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import SqlKind, SqlType
from kmeans_core.base.sql_nodes import SOURCE, Node, cell, filled_in, quoted, source_table
from kmeans_core.tables.formats.databases.connection import Connection
from kmeans_core.tables.formats.databases.drivers import DECIMAL_TEXT
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.values.cells import storable

# The placeholder type of a decimal column, until its values show how many digits it needs.
_DECIMAL = pa.decimal128(38, 0)
_MOST_DIGITS = {pa.decimal128: 38, pa.decimal256: 76}
_AS_TEXT, _FINITE = "CAST(x AS TEXT)", "CASE WHEN ISFINITE(x) THEN x END"
# For each of PostgreSQL's types: the template that fetches it, its Arrow type, and its kind. Any
# other type, such as uuid or an enum, comes as text.
_POSTGRES: dict[str, tuple[str, pa.DataType, SqlKind]] = {
    **dict.fromkeys(("smallint", "integer", "bigint"), ("x", pa.int64(), "whole")),
    **dict.fromkeys(("text", "character varying"), (_AS_TEXT, pa.string(), "other")),
    "uuid": (_AS_TEXT, pa.string(), "uuid"),
    "boolean": ("CAST(x AS INT)", pa.bool_(), "other"),
    # Fetch a 4-byte float as text, so that 0.1 does not become 0.10000000149.
    "real": (_AS_TEXT, pa.float64(), "other"),
    "double precision": ("x", pa.float64(), "number"),
    "numeric": (_AS_TEXT, _DECIMAL, "number"),
    "money": ("CAST(CAST(x AS DECIMAL) AS TEXT)", _DECIMAL, "other"),
    "date": (_FINITE, pa.date32(), "date"),
    "timestamp without time zone": (_FINITE, pa.timestamp("us"), "time"),
    "timestamp with time zone": (
        "CASE WHEN ISFINITE(x) THEN x AT TIME ZONE 'UTC' END",
        pa.timestamp("us", "UTC"),
        "time",
    ),
}
_KINDS: dict[pa.DataType, SqlKind] = {
    pa.float64(): "number",
    pa.date32(): "date",
}


@dataclass(frozen=True)
class DatabaseColumn:
    """Describes a column of a database's table, and how to fetch it."""

    name: str
    template: str  # the SQL that fetches the column, with x standing for its name
    arrow_type: pa.DataType
    sql_type: SqlType | None

    def fetched(self, syntax: str) -> Node:
        return filled_in(self.template, cell(self.name), syntax)


def describe(connection: Connection, relation: Node) -> list[DatabaseColumn]:
    """Return the columns of a table or a query, without fetching any of its rows."""
    no_rows = exp.select("*").from_(source_table(relation)).where("1 = 0")
    schema, key = connection.answer(no_rows).schema, connection.dialect_key
    if repeated := [name for name in schema.names if schema.names.count(name) > 1]:
        raise UserError(f"The query has two columns called {repeated[0]}. Rename one with AS.")
    if key == "postgres":
        found = [
            _POSTGRES.get(name, (_AS_TEXT, pa.string(), "other"))
            for name in _postgres_types(connection, no_rows, schema.names)
        ]
    else:
        types = [_DECIMAL if field.metadata == DECIMAL_TEXT else field.type for field in schema]
        found = [("x", each, sql_type_of(each, key).kind) for each in types]
    return [
        DatabaseColumn(name, template, arrow_type, SqlType(key, kind) if key else None)
        for name, (template, arrow_type, kind) in zip(schema.names, found, strict=True)
    ]


def sql_type_of(arrow_type: pa.DataType, dialect: str) -> SqlType:
    """Return what a driver's Arrow type tells of a column's type in its database."""
    kind: SqlKind = _KINDS.get(arrow_type, "other")
    if pa.types.is_integer(arrow_type) or pa.types.is_decimal(arrow_type):
        kind = "whole" if pa.types.is_integer(arrow_type) else "number"
    # SQLite lets any column hold any value, so today's values promise nothing about later ones.
    return SqlType(dialect, "other" if dialect == "sqlite" else kind)


def _postgres_types(connection: Connection, no_rows: Node, names: Sequence[str]) -> list[str]:
    """Return the name of each column's type. COALESCE turns a domain into the type behind it."""
    template = "CAST(PG_TYPEOF(COALESCE(x, NULL)) AS TEXT)"
    types = (filled_in(template, cell(name), "postgres") for name in names)
    query = (
        exp.select(*(each.as_(f"c{place}") for place, each in enumerate(types)))
        .from_("(SELECT 1) AS one_row")
        .join(no_rows.subquery(quoted(SOURCE)), on="TRUE", join_type="left")
    )
    return [column[0].as_py() for column in connection.answer(query).columns]


def plain_values(rows: pa.Table) -> list[pa.ChunkedArray]:
    """Return the columns of a query's result, each converted to doubles or left as text."""

    def plain(field: pa.Field, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        cells = storable(cells)
        is_decimal = (
            field.metadata == DECIMAL_TEXT or getattr(field.type, "type_name", "") == "numeric"
        )
        is_text = cells.type == pa.string() and not is_decimal
        return cells if is_text else cells.cast(pa.float64(), safe=False)

    return [*map(plain, rows.schema, rows.columns)]


class CellTypes:
    """Converts batches of database rows to their columns' Arrow types.

    Decimals arrive as text, and the digits that they need are known only from their values. So all
    batches must be seen before one is converted.
    """

    def __init__(self, columns: Sequence[DatabaseColumn]) -> None:
        self._types = [column.arrow_type for column in columns]
        # For each decimal column, by its index, the most digits seen before and after the point.
        self._digits = {at: (1, 0) for at, kind in enumerate(self._types) if kind == _DECIMAL}

    def see(self, batch: pa.RecordBatch | pa.Table) -> None:
        for place, (before, after) in self._digits.items():
            texts = _finite(batch.column(place))
            whole = pc.binary_length(pc.replace_substring_regex(texts, r"^-|\..*", ""))
            fraction = pc.binary_length(pc.replace_substring_regex(texts, r"^[^.]*\.?", ""))
            longest = (pc.max(lengths).as_py() or 0 for lengths in (whole, fraction))
            self._digits[place] = max(before, next(longest)), max(after, next(longest))

    def grid(self, batch: pa.RecordBatch | pa.Table) -> pa.Table:
        return grid_of([self._typed(batch.column(at), at) for at in range(len(self._types))])

    def _typed(self, cells: pa.Array, place: int) -> pa.Array:
        if place not in self._digits:
            return cells.cast(self._types[place])
        before, after = self._digits[place]
        kinds = (kind(most, after) for kind, most in _MOST_DIGITS.items() if before + after <= most)
        return _finite(cells).cast(next(kinds, pa.string()))


def _finite(texts: pa.Array) -> pa.Array:
    """Return decimals' texts, with gaps for NaN and Infinity, which Arrow's decimals lack."""
    gaps = pa.nulls(len(texts), texts.type)
    return pc.if_else(pc.match_substring_regex(texts, r"\d"), texts, gaps)
