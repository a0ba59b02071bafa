"""Describes each database: what is particular to it, beyond the syntax that sqlglot translates.

To add a database, add a `Dialect` to `DIALECTS`. Other code asks for its fields, never its name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# The types of column that a query can use as they are. A time with a zone counts as its UTC time.
SqlKind = Literal["whole", "number", "date", "time", "uuid", "other"]
# These settings stop DuckDB from loading code, or reading Python's variables as tables.
NO_EXTENSIONS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


@dataclass(frozen=True)
class SqlType:
    """Says how the database that a column was read from stores it."""

    dialect: str  # the database's key in `DIALECTS`, such as "duckdb"
    kind: SqlKind


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How one database writes what a query needs, and what it lacks.

    A template is SQL in that database's syntax, in which `x` stands for a value.
    """

    title: str
    syntax: str  # sqlglot's name for the dialect

    # How helper columns are kept out of the result: with SELECT * EXCEPT, CROSS JOIN LATERAL,
    # CROSS APPLY, or a subquery for each added column.
    layout: Literal["except", "lateral", "apply", "subquery"]
    # The clause that stops the optimiser from copying a joined value into each place that uses it.
    fence: Literal["offset", "limit"] | None = None

    # Fields about text. A template is a piece of SQL in which x stands for the input.
    text_type: str = "TEXT"
    # SQL template that writes a cell of any type as text, with all of its digits.
    cell_as_text: str = "CAST(x AS TEXT)"
    # Whether a text with characters outside the database's code page must be written N'text'.
    national_literals: bool = False
    expands_variables: bool = False  # whether the database replaces ${name} even between quotes
    length_ignores_trailing_spaces: bool = False
    # SQL template that changes each letter of `old` in a text to the matching letter of `new`. It
    # is needed only where LOWER may know just A to Z, and may name two columns, km_done and
    # km_rest.
    translate: str = ""
    # SQL template that is true if a text has a ligature, a full-width letter, or an accent that is
    # a character of its own.
    needs_normalising: str = "1 = 0"
    # SQL template that is true if a cell's type is text. Its `probe` is a text that the other types
    # can read too.
    is_text: str
    # SQL template that makes a comparison of texts respect their case and their accents.
    exact_text: str = "x"
    # SQL template that is true if a text has a digit, if possible also a full-width one.
    has_digit: str

    # Fields about numbers.
    # SQL template that turns a cell of any type but text into a number.
    cell_as_number: str = "CAST(x AS DOUBLE)"
    # SQL template that is true if a decimal or a double is neither NaN nor infinite. It has no
    # cast where none is needed, since PostgreSQL casts decimals slowly.
    is_finite: str = "ABS(x) < 1e308"
    # SQL template that reads the number in a text such as -1.5e3, and gives NULL for other text.
    plain_number: str
    # SQL template that writes a double as text, with 15 significant figures and no trailing zeros.
    number_text: str = "PRINTF('%.15g', x)"

    has_zone: str = "1 = 0"  # SQL template that is true if a cell is a time with a time zone
    # SQL template for the seconds since 1970 of a date, or of a time without a zone, taken as UTC.
    seconds: str
    # SQL template for the seconds since 1970 of a time with a zone, if `seconds` would ignore the
    # zone.
    zoned_seconds: str = ""
    # SQL templates for the days since 1970, by type of cell, where they are quicker than `seconds`.
    days: Mapping[SqlKind, str] = field(default_factory=dict, compare=False)
    date_of_day: str  # SQL template for the date that is x whole days after 1 January 1970
    # SQL template for the time that is x whole seconds after 1 January 1970.
    timestamp_of_second: str
    year: str = "EXTRACT(YEAR FROM x)"
    month: str = "EXTRACT(MONTH FROM x)"
    day: str = "EXTRACT(DAY FROM x)"

    character: str = "CHR"  # the SQL function that turns a character code into a character
    least: str = "LEAST"
    # The SQL aggregate for a standard deviation, or None if the database has none.
    stdev: str | None = "STDDEV_SAMP"
    has_median: bool = True  # whether the database has an aggregate function for the median
    # SQL template that makes the query fail with the text x in its message. Its type is a number.
    stop: str

    # Fields about reading from a server.
    products: tuple[str, ...] = ()  # the names that ODBC drivers give this database, in lower case
    read_only: tuple[str, ...] = ()  # the statements that forbid a connection to write
    # SQL template that gives each row of the table x a seeded random number from 0 to 1. If it is
    # "", the database cannot sample, and the app runs all steps itself.
    draw: str = ""
    seeding: tuple[str, ...] = ()  # the SQL statements that seed the database's random numbers
    tuning: tuple[str, ...] = ()  # the SQL statements that speed up a large summary
    sorts_for_distinct: bool = False  # whether COUNT(DISTINCT x) makes a grouping slow
    cleans_text_slowly: bool = False  # whether it pays to check first if a text column is tidy

    most_columns: int | None = None  # the most columns that one SELECT may have
    most_bytes: int | None = None
    most_names_and_constants: int | None = None


DIALECTS = {
    "duckdb": Dialect(
        title="DuckDB",
        syntax="duckdb",
        products=("duckdb",),
        draw="HASH(x) / 18446744073709551616e0",
        layout="except",
        is_text="(TYPEOF(x) = 'VARCHAR' OR STARTS_WITH(TYPEOF(x), 'ENUM'))",
        needs_normalising=r"REGEXP_MATCHES(x, "
        r"'[\x{300}-\x{36F}\x{FB00}-\x{FB06}\x{FF01}-\x{FF5E}]')",
        has_digit=r"REGEXP_MATCHES(x, '\p{Nd}')",
        plain_number="TRY_CAST(x AS DOUBLE)",
        has_zone="TYPEOF(x) = 'TIMESTAMP WITH TIME ZONE'",
        seconds="EPOCH(TRY_CAST(x AS TIMESTAMP))",
        zoned_seconds="EPOCH(TRY_CAST(x AS TIMESTAMPTZ))",
        date_of_day="DATE '1970-01-01' + CAST(x AS INT)",
        timestamp_of_second="MAKE_TIMESTAMP(x * 1000000)",
        stop="CAST(ERROR(x) AS DOUBLE)",
    ),
    "sqlite": Dialect(
        title="SQLite",
        syntax="sqlite",
        products=("sqlite",),
        read_only=("PRAGMA query_only = ON",),
        layout="subquery",
        # SQLite has no TRANSLATE, so replace one letter at a time until the rest is plain text.
        translate="(WITH RECURSIVE km_letters(km_done, km_rest) AS (SELECT '', x UNION ALL "
        "SELECT km_done || SUBSTRING(new || km_rest, "
        "INSTR(old || km_rest, SUBSTRING(km_rest, 1, 1)), 1), SUBSTRING(km_rest, 2) "
        "FROM km_letters WHERE km_rest GLOB '*[^ -~]*') "
        "SELECT km_done || km_rest FROM km_letters WHERE NOT km_rest GLOB '*[^ -~]*')",
        needs_normalising="x GLOB ('*[' || CHAR(768, 45, 879, 64256, 45, 64262, "
        "65281, 45, 65374) || ']*')",
        year="STRFTIME('%Y', x)",
        month="STRFTIME('%m', x)",
        day="STRFTIME('%d', x)",
        stdev=None,
        has_median=False,
        is_text="TYPEOF(x) = 'text'",
        character="CHAR",
        least="MIN",
        has_digit="x GLOB ('*[0-9' || CHAR(65296, 45, 65305) || ']*')",
        # SQLite's cast turns any word into 0, so compare it with the cell to tell real numbers.
        plain_number="CASE WHEN CAST(x AS REAL) = x THEN CAST(x AS REAL) END",
        # SQLite would take a number for a Julian day, and 31 February for a day in March.
        seconds="CASE WHEN DATE(SUBSTRING(x, 1, 10), '+0 days') = SUBSTRING(x, 1, 10) "
        "THEN CAST(STRFTIME('%s', x) AS REAL) END",
        date_of_day="DATE(x * 86400, 'unixepoch')",
        timestamp_of_second="DATETIME(x, 'unixepoch')",
        # SQLite has no function that fails on purpose, so pass the message as an invalid JSON path.
        stop="JSON_TYPE('{}', x)",
        most_columns=2_000,  # SQLite's default limit, SQLITE_MAX_COLUMN
    ),
    "postgres": Dialect(
        title="PostgreSQL",
        syntax="postgres",
        products=("postgresql",),
        read_only=("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",),
        draw="RANDOM()",
        # A seeded sample repeats only if one process reads the table from its start.
        seeding=(
            "SET LOCAL max_parallel_workers_per_gather = 0",
            "SET LOCAL synchronize_seqscans = off",
            "SET LOCAL seed = 0",
        ),
        # Raise the working memory: with the default of 4 MB, the totals of 100,000 customers would
        # spill to the disk.
        tuning=(
            "SELECT SET_CONFIG('work_mem', '64MB', TRUE) "
            "WHERE PG_SIZE_BYTES(CURRENT_SETTING('work_mem')) < PG_SIZE_BYTES('64MB')",
        ),
        sorts_for_distinct=True,
        cleans_text_slowly=True,
        number_text="CAST(CAST(CAST(x AS NUMERIC) AS DOUBLE PRECISION) AS TEXT)",
        layout="lateral",
        fence="offset",
        # LOWER knows only A to Z in the C locale. TRANSLATE is slow, so plain text skips it.
        translate="CASE WHEN OCTET_LENGTH(x) = LENGTH(x) THEN x ELSE TRANSLATE(x, old, new) END",
        needs_normalising=r"x ~ '[\u0300-\u036F\uFB00-\uFB06\uFF01-\uFF5E]'",
        # PostgreSQL cannot cast money to a double, and NUMERIC would round a double. So cast
        # through text, which is valid for every type, as both branches of a CASE must be.
        cell_as_number="CAST(CASE WHEN PG_TYPEOF(x) = CAST('money' AS REGTYPE) "
        "THEN CAST(CAST(x AS NUMERIC) AS TEXT) ELSE CAST(x AS TEXT) END AS DOUBLE PRECISION)",
        is_text="PG_TYPEOF(x) IN ('text', 'varchar', 'bpchar')",
        has_digit=r"x ~ '[0-9\uFF10-\uFF19]'",
        plain_number="CASE WHEN x ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$' "
        "THEN CAST(x AS DOUBLE PRECISION) END",
        has_zone="PG_TYPEOF(x) = CAST('timestamptz' AS REGTYPE)",
        seconds="EXTRACT(EPOCH FROM CAST(x AS TIMESTAMP))",
        zoned_seconds="EXTRACT(EPOCH FROM CAST(x AS TIMESTAMPTZ))",
        days={
            "date": "CASE WHEN ISFINITE(x) THEN CAST(x - DATE '1970-01-01' AS FLOAT8) END",
            # Name DATE_PART with its schema, or sqlglot turns it into EXTRACT, which gives a slow
            # NUMERIC.
            "time": "CASE WHEN ISFINITE(x) THEN PG_CATALOG.DATE_PART('epoch', x) / 86400 END",
        },
        date_of_day="DATE '1970-01-01' + CAST(x AS INT)",
        timestamp_of_second="TO_TIMESTAMP(x) AT TIME ZONE 'UTC'",
        stop="CAST(x AS DOUBLE PRECISION)",
        most_columns=1_664,
    ),
    "spark": Dialect(
        title="Spark SQL",
        syntax="spark",
        products=("spark", "databricks"),
        draw="RAND(0)",
        number_text="REGEXP_REPLACE(PRINTF('%.15g', x), '([.][0-9]*[1-9])0*|[.]0*', '$1')",
        layout="lateral",
        expands_variables=True,
        is_text="TYPEOF(x) = 'string'",
        needs_normalising=r"x RLIKE "
        r"'[\\x{300}-\\x{36F}\\x{FB00}-\\x{FB06}\\x{FF01}-\\x{FF5E}]'",
        has_digit=r"x RLIKE '\\p{Nd}'",
        # Require a digit or a point at the end, since Spark's Java would also read 5d and 5f as
        # numbers.
        plain_number="CASE WHEN x RLIKE '[0-9.]$' THEN TRY_CAST(x AS DOUBLE) END",
        has_zone="TYPEOF(x) = 'timestamp'",
        seconds="TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1970-01-01', TRY_CAST(x AS TIMESTAMP_NTZ))",
        zoned_seconds="UNIX_SECONDS(TRY_CAST(x AS TIMESTAMP))",
        date_of_day="DATE_FROM_UNIX_DATE(CAST(x AS INT))",
        timestamp_of_second="TIMESTAMPADD(SECOND, x, TIMESTAMP_NTZ '1970-01-01')",
        stop="CAST(RAISE_ERROR(x) AS DOUBLE)",
    ),
    "bigquery": Dialect(
        title="BigQuery",
        syntax="bigquery",
        products=("bigquery",),
        draw="FARM_FINGERPRINT(TO_JSON_STRING(x)) / 18446744073709551616e0 + 0.5",
        has_zone="TYPEOF(x) = 'TIMESTAMP'",
        number_text="FORMAT('%.15g', x)",
        layout="except",
        has_median=False,
        is_text="TYPEOF(x) = 'STRING'",
        needs_normalising=r"REGEXP_CONTAINS(x, "
        r"'[\\x{300}-\\x{36F}\\x{FB00}-\\x{FB06}\\x{FF01}-\\x{FF5E}]')",
        has_digit=r"REGEXP_CONTAINS(x, '\\p{Nd}')",
        # Beside a NUMERIC, BigQuery would read the constant as one, and find it out of range.
        is_finite="ABS(CAST(x AS FLOAT64)) < 1e308",
        plain_number="SAFE_CAST(x AS FLOAT64)",
        seconds="UNIX_SECONDS(SAFE_CAST(x AS TIMESTAMP))",
        date_of_day="DATE_FROM_UNIX_DATE(CAST(x AS INT64))",
        timestamp_of_second="TIMESTAMP_SECONDS(x)",
        stop="ERROR(x)",
        most_columns=10_000,
        most_bytes=1_000_000,
    ),
    "snowflake": Dialect(
        title="Snowflake",
        syntax="snowflake",
        products=("snowflake",),
        draw="RANDOM(0) / 18446744073709551616e0 + 0.5",
        number_text="LOWER(TO_VARCHAR(x, 'TM9'))",
        layout="except",
        is_text="TYPEOF(TO_VARIANT(x)) = 'VARCHAR'",
        has_digit="REGEXP_INSTR(x, '[0-9]') > 0",
        plain_number="TRY_CAST(x AS DOUBLE)",
        has_zone="TYPEOF(TO_VARIANT(x)) IN ('TIMESTAMP_TZ', 'TIMESTAMP_LTZ')",
        seconds="DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_NTZ))",
        zoned_seconds="DATE_PART(EPOCH_SECOND, CAST(x AS TIMESTAMP_TZ))",
        date_of_day="DATEADD(DAY, CAST(x AS INT), CAST('1970-01-01' AS DATE))",
        timestamp_of_second="TO_TIMESTAMP_NTZ(x)",
        stop="CAST(x AS DOUBLE)",
        most_bytes=1_000_000,
    ),
    "tsql": Dialect(
        title="SQL Server",
        syntax="tsql",
        products=("sql server",),
        draw="CAST(HASHBYTES('MD5', CAST(BINARY_CHECKSUM(*) AS BINARY(4))) AS INT) "
        "/ 4294967296e0 + 0.5",
        has_zone="CAST(x AS NVARCHAR(40)) LIKE '%:% [+-]__:__'",
        number_text="LOWER(FORMAT(x, 'G15', 'en-US'))",
        layout="apply",
        fence="limit",
        text_type="NVARCHAR(MAX)",
        exact_text="(x) COLLATE Latin1_General_100_BIN2",
        # CAST writes a FLOAT with six digits. Style 2 writes 16, and tells a FLOAT from other types
        # by its exponent. Where six digits are all that a REAL holds, they are kept.
        cell_as_text="CASE WHEN TRY_CONVERT(NVARCHAR(MAX), x, 2) LIKE '%e[-+]___' "
        "AND TRY_CONVERT(NVARCHAR(MAX), x, 2) <> CAST(x AS NVARCHAR(MAX)) "
        "AND (CAST(x AS NVARCHAR(MAX)) LIKE '%e%' "
        "OR TRY_CONVERT(FLOAT(24), CAST(x AS NVARCHAR(MAX))) "
        "<> TRY_CONVERT(FLOAT(24), TRY_CONVERT(NVARCHAR(MAX), x, 2))) "
        "THEN FORMAT(TRY_CONVERT(FLOAT, TRY_CONVERT(NVARCHAR(MAX), x, 2)), 'G16', 'en-US') "
        "ELSE CAST(x AS NVARCHAR(MAX)) END",
        length_ignores_trailing_spaces=True,
        national_literals=True,
        stdev="STDEV",
        has_median=False,
        # To test for text, convert a probe to the cell's type and back. Only a text type leaves the
        # probe unchanged.
        is_text="CAST(COALESCE(NULLIF(x, x), probe) AS NVARCHAR(40)) = probe",
        character="NCHAR",
        has_digit="x LIKE '%[0-9]%'",
        plain_number="TRY_CAST(NULLIF(x, '') AS FLOAT)",  # SQL Server would read blank text as 0
        seconds="DATEDIFF_BIG(SECOND, '1970-01-01', "
        "SWITCHOFFSET(TRY_CAST(x AS DATETIMEOFFSET), '+00:00'))",
        date_of_day="DATEADD(DAY, CAST(x AS INT), CAST('1970-01-01' AS DATE))",
        timestamp_of_second="DATEADD(SECOND, x % 86400, "
        "DATEADD(DAY, x / 86400, CAST('1970-01-01' AS DATETIME2)))",
        # Fail by a cast to INT, since SQL Server's error for FLOAT does not show the text.
        stop="CAST(x AS INT)",
        most_columns=4_096,
        most_names_and_constants=65_535,  # a larger query fails with SQL Server's error 8632
    ),
}
DUCKDB = DIALECTS["duckdb"]  # the database in which the app itself runs formulas
