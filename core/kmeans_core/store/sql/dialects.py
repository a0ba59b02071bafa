"""What differs between databases, beyond the syntax that sqlglot translates.

To add a database, add a `Dialect` under sqlglot's name for it. Each template is SQL in that
dialect, in which `x` stands for a value.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Dialect:
    title: str
    # How helper columns are kept out of the result: see `stages.py`.
    layout: Literal["except", "lateral", "subquery"]
    is_text: str  # whether the cell is stored as text; `probe` is a valid value of its other types
    character: str = "CHR"  # the function that gives the character of a code
    least: str = "LEAST"
    has_digit: str  # of a text; where the dialect can say so, a wide digit counts too
    plain_number: str  # of a text such as -1.5e3, and NULL for any other
    has_zone: str = "1 = 0"  # whether the cell's type is a moment with a time zone
    seconds: str  # since 1970, of a date or a time without a zone, which counts as UTC
    zoned_seconds: str = ""  # the same with a zone, where `seconds` would ignore it
    stop: str  # fails with the text x in its message, and has a number's type
    most_columns: int | None = None  # in one SELECT
    most_bytes: int | None = None
    most_names_and_constants: int | None = None


DIALECTS = {
    "duckdb": Dialect(
        title="DuckDB",
        layout="except",
        is_text="(TYPEOF(x) = 'VARCHAR' OR STARTS_WITH(TYPEOF(x), 'ENUM'))",
        has_digit=r"REGEXP_MATCHES(x, '\p{Nd}')",
        plain_number="TRY_CAST(x AS DOUBLE)",
        has_zone="TYPEOF(x) = 'TIMESTAMP WITH TIME ZONE'",
        seconds="EPOCH(TRY_CAST(x AS TIMESTAMP))",
        zoned_seconds="EPOCH(TRY_CAST(x AS TIMESTAMPTZ))",
        stop="CAST(ERROR(x) AS DOUBLE)",
    ),
    "sqlite": Dialect(
        title="SQLite",
        layout="subquery",
        is_text="TYPEOF(x) = 'text'",
        character="CHAR",
        least="MIN",
        has_digit="x GLOB ('*[0-9' || CHAR(65296, 45, 65305) || ']*')",
        # The cast makes 0 of any text. The comparison converts only text that is a number.
        plain_number="CASE WHEN CAST(x AS REAL) = x THEN CAST(x AS REAL) END",
        # SQLite would take a number for a Julian day, and 31 February for a day in March.
        seconds="CASE WHEN DATE(SUBSTRING(x, 1, 10), '+0 days') = SUBSTRING(x, 1, 10) "
        "THEN CAST(STRFTIME('%s', x) AS REAL) END",
        stop="JSON_TYPE('{}', x)",  # it has no function that fails on purpose, but this is no path
        most_columns=2_000,  # SQLITE_MAX_COLUMN
    ),
    "postgres": Dialect(
        title="PostgreSQL",
        layout="lateral",
        is_text="PG_TYPEOF(x) IN ('text', 'varchar', 'bpchar')",
        has_digit=r"x ~ '[0-9\uFF10-\uFF19]'",
        plain_number="CASE WHEN x ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$' "
        "THEN CAST(x AS DOUBLE PRECISION) END",
        has_zone="PG_TYPEOF(x) = CAST('timestamptz' AS REGTYPE)",
        seconds="EXTRACT(EPOCH FROM CAST(x AS TIMESTAMP))",
        zoned_seconds="EXTRACT(EPOCH FROM CAST(x AS TIMESTAMPTZ))",
        stop="CAST(x AS DOUBLE PRECISION)",
        most_columns=1_664,
    ),
    "spark": Dialect(
        title="Spark SQL",
        layout="lateral",
        is_text="TYPEOF(x) = 'string'",
        has_digit=r"x RLIKE '\\p{Nd}'",
        # Java would also read 5d and 5f as numbers.
        plain_number="CASE WHEN x RLIKE '[0-9.]$' THEN TRY_CAST(x AS DOUBLE) END",
        has_zone="TYPEOF(x) = 'timestamp'",
        seconds="TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1970-01-01', TRY_CAST(x AS TIMESTAMP_NTZ))",
        zoned_seconds="UNIX_SECONDS(TRY_CAST(x AS TIMESTAMP))",
        stop="CAST(RAISE_ERROR(x) AS DOUBLE)",
    ),
    "bigquery": Dialect(
        title="BigQuery",
        layout="except",
        is_text="TYPEOF(x) = 'STRING'",
        has_digit=r"REGEXP_CONTAINS(x, '\\p{Nd}')",
        plain_number="SAFE_CAST(x AS FLOAT64)",
        seconds="UNIX_SECONDS(SAFE_CAST(x AS TIMESTAMP))",
        stop="ERROR(x)",
        most_columns=10_000,
        most_bytes=1_000_000,
    ),
    "snowflake": Dialect(
        title="Snowflake",
        layout="except",
        is_text="TYPEOF(TO_VARIANT(x)) = 'VARCHAR'",
        has_digit="REGEXP_INSTR(x, '[0-9]') > 0",
        plain_number="TRY_CAST(x AS DOUBLE)",
        has_zone="TYPEOF(TO_VARIANT(x)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')",
        seconds="DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_NTZ))",
        zoned_seconds="DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_TZ))",
        stop="CAST(x AS DOUBLE)",
        most_bytes=1_000_000,
    ),
    "tsql": Dialect(
        title="SQL Server",
        layout="lateral",
        # The probe takes on the cell's type, and only as text is it written as it was before.
        is_text="CAST(COALESCE(NULLIF(x, x), probe) AS NVARCHAR(40)) = probe",
        character="NCHAR",
        has_digit="x LIKE '%[0-9]%'",
        plain_number="TRY_CAST(NULLIF(x, '') AS FLOAT)",  # blank text would be 0
        seconds="DATEDIFF_BIG(SECOND, '1970-01-01', "
        "SWITCHOFFSET(TRY_CAST(x AS DATETIMEOFFSET), '+00:00'))",
        stop="CAST(x AS INT)",  # the error for FLOAT does not show the text
        most_columns=4_096,
        most_names_and_constants=65_535,  # its error 8632
    ),
}
