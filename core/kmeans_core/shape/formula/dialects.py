"""Rewrites the few nodes of a formula's tree that sqlglot does not translate by itself."""

from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_nodes import Node, filled_in, text
from kmeans_core.tables.values.dates import FIRST_DAY, LAST_DAY

_DATE_OF_DAY = {
    "duckdb": "DATE '1970-01-01' + CAST(x AS INT)",
    "postgres": "DATE '1970-01-01' + CAST(x AS INT)",
    "sqlite": "DATE(x * 86400, 'unixepoch')",
    "spark": "DATE_FROM_UNIX_DATE(CAST(x AS INT))",
    "bigquery": "DATE_FROM_UNIX_DATE(CAST(x AS INT64))",
    "snowflake": "DATEADD(DAY, CAST(x AS INT), CAST('1970-01-01' AS DATE))",
    "tsql": "DATEADD(DAY, CAST(x AS INT), CAST('1970-01-01' AS DATE))",
}
_MOMENT_OF_SECOND = {
    "duckdb": "MAKE_TIMESTAMP(x * 1000000)",
    "postgres": "TO_TIMESTAMP(x) AT TIME ZONE 'UTC'",
    "sqlite": "DATETIME(x, 'unixepoch')",
    "spark": "TIMESTAMPADD(SECOND, x, TIMESTAMP_NTZ '1970-01-01')",
    "bigquery": "TIMESTAMP_SECONDS(x)",
    "snowflake": "TO_TIMESTAMP_NTZ(x)",
    "tsql": "DATEADD(SECOND, x % 86400, DATEADD(DAY, x / 86400, CAST('1970-01-01' AS DATETIME2)))",
}
_SQLITE_PARTS = {"YEAR": "%Y", "MONTH": "%m", "DAY": "%d"}
_ASCII_LOWER = ("sqlite", "postgres")  # LOWER knows only A to Z; in PostgreSQL, in the C locale
_LACKING = {
    exp.Median: ("median", ("sqlite", "bigquery", "tsql")),
    exp.StddevSamp: ("stdev", ("sqlite",)),
}


def date_of_day(day: Node, dialect: str) -> Node:
    """A count of whole days since 1970 as the database's own date."""
    in_range = filled_in(f"CASE WHEN x BETWEEN {FIRST_DAY} AND {LAST_DAY} THEN x END", day)
    return filled_in(_DATE_OF_DAY[dialect], in_range, dialect)


def moment_of_day(days: Node, dialect: str) -> Node:
    """Days since 1970, with their fraction, as the database's own date and time."""
    seconds = filled_in("CAST(FLOOR(x * 86400 + 0.5) AS BIGINT)", days)
    return filled_in(_MOMENT_OF_SECOND[dialect], seconds, dialect)


def in_dialect(tree: Node, dialect: str) -> Node:
    """A copy of `tree` that means in that database what it means in DuckDB."""
    holder = exp.Paren(this=tree.copy())
    texts = "".join(node.this for node in holder.find_all(exp.Literal) if node.is_string)
    for node in reversed(list(holder.walk())):  # children before their parents
        if (other := _rewritten(node, dialect, texts)) is not node:
            node.replace(other)
    return holder.this.pop()


def _rewritten(node: Node, dialect: str, texts: str) -> Node:
    name, lacking = _LACKING.get(type(node), ("", ()))
    if dialect in lacking:
        raise UserError(
            f"This database has no {name} for groups of rows, which a summary uses. "
            "Use another summary, or apply the model to a file."
        )
    if isinstance(node, exp.Anonymous) and node.name == "CALENDAR":
        part, day = node.expressions
        template = f"EXTRACT({part.name} FROM x)"
        if dialect == "sqlite":
            template = f"STRFTIME('{_SQLITE_PARTS[part.name]}', x)"
        return exp.cast(filled_in(template, date_of_day(day, dialect), dialect), "double")
    if isinstance(node, exp.Literal) and node.is_string:
        written = text(node.this, dialect)
        return node if isinstance(written, exp.Literal) else written
    if isinstance(node, exp.Lower) and dialect in _ASCII_LOWER:
        lower: Node = node.copy()
        for letter in sorted({c for c in texts if not c.isascii() and len(c.upper()) == 1}):
            if letter != letter.upper():
                pair = map(exp.Literal.string, (letter.upper(), letter))
                lower = exp.Anonymous(this="REPLACE", expressions=[lower, *pair])
        return lower
    if isinstance(node, exp.StddevSamp) and dialect == "tsql":
        return exp.Anonymous(this="STDEV", expressions=[node.this.copy()])
    if isinstance(node, exp.DataType) and node.is_type("text") and dialect == "tsql":
        return exp.DataType.build("NVARCHAR(MAX)", dialect="tsql")
    return node
