"""A database is added as docs/architecture.md says: with one `Dialect`, and nothing else."""

import duckdb

import kmeans_core
from kmeans_core.base.sql_dialects import DIALECTS, Dialect
from kmeans_core.shape.steps import Aggregate, Summarise
from tests.databases import Database

# Only the fields without a default. Its syntax is DuckDB's, so that its queries can be run.
NEW = Dialect(
    title="Pond",
    syntax="duckdb",
    layout="lateral",
    is_text="TYPEOF(x) = 'VARCHAR'",
    has_digit="x GLOB '*[0-9]*'",
    plain_number="TRY_CAST(x AS DOUBLE)",
    seconds="EPOCH(TRY_CAST(x AS TIMESTAMP))",
    date_of_day="DATE '1970-01-01' + CAST(x AS INT)",
    timestamp_of_second="MAKE_TIMESTAMP(x * 1000000)",
    stop="CAST(ERROR(x) AS DOUBLE)",
)
TYPES = {"Customer": "text", "Day": "date", "Amount": "double", "Shop": "text"}
LINES = [
    [f"c{i % 30:02}", f"2024-{i % 12 + 1:02}-{i % 27 + 1:02}", i % 30 * 7 + i % 4, "AB"[i % 7 % 2]]
    for i in range(180)
]


def test_a_new_dialect_needs_no_other_change(monkeypatch, tmp_path, write_rows):
    monkeypatch.setitem(DIALECTS, "pond", NEW)
    source = write_rows(tmp_path / "t.csv", [dict(zip(TYPES, row, strict=True)) for row in LINES])
    formulas = {"Last": "max(Day)", "Month": "mean(month(Day))", "SD": "stdev(Amount)"}
    step = Summarise("Customer", tuple(Aggregate(*pair) for pair in formulas.items()))
    result = kmeans_core.cluster(source, 3, steps=[step], columns=list(formulas))
    sql = kmeans_core.sql(result, "lines", "pond")
    assert "LATERAL" in sql
    with duckdb.connect() as connection:
        found = Database("duckdb", connection, duckdb.Error).answer("lines", TYPES, LINES, sql)
    found.sort(key=lambda row: row["Customer"])
    assert [row["cluster"] for row in found] == list(result.labels + 1)
