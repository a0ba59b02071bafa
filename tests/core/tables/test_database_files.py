"""SQLite and DuckDB files open like workbooks, and can do nothing but give their rows."""

import sqlite3
import time
from contextlib import closing
from decimal import Decimal

import duckdb
import pytest

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled, Progress
from kmeans_core.present.command_line import command_for
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table

CONNECT = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect}
SHOP = [
    "CREATE TABLE people (id BIGINT, age INTEGER, spend DOUBLE, town TEXT)",
    "INSERT INTO people VALUES "
    + ", ".join(
        f"({2**60 + n}, {20 + n % 2 * 30 + n % 5}, {n % 7}.5, 'T{n % 3}')" for n in range(40)
    ),
    'CREATE TABLE "to.wns" (town TEXT, size INTEGER)',
    """INSERT INTO "to.wns" VALUES ('T0', 5), ('T1', 7), ('T2', NULL)""",
    "CREATE VIEW old AS SELECT * FROM people WHERE age > 40",
]


def made(path, kind, statements):
    with closing(CONNECT[kind](str(path))) as connection:
        for statement in statements:
            connection.execute(statement)
        connection.commit()
    return path


@pytest.mark.parametrize("kind", CONNECT)
def test_tables_and_views_are_sheets_and_can_be_joined(kind, tmp_path, cli):
    path = made(tmp_path / "my #shop.db", kind, SHOP)
    before, table = path.read_bytes(), read_table(path)
    assert table.sheets == ("people", '"to.wns"', "old")
    assert table.column("id").cells.to_pylist() == [2**60 + n for n in range(40)]
    assert cli("inspect", path, "--table", "OLD", "--json").json["rows"] == 20
    assert 'has no table "young"' in cli("inspect", path, "--table", "young").err

    result = kmeans_core.cluster(path, 2, columns=["age"], join='"to.wns"')
    assert result.table.column("size").missing == 13
    assert "--join-sheet" in command_for(result)
    applied = kmeans_core.apply(result, path, tmp_path / "out.csv", ReadOptions(sheet="old"))
    assert sorted(applied.sizes) == [0, 20]
    assert path.read_bytes() == before


def test_a_sqlite_column_may_mix_its_types(tmp_path):
    rows = "INSERT INTO t VALUES (1, 1, '2024-01-31'), (2.5, '', NULL), (3, 7, '2024-02-01')"
    table = read_table(made(tmp_path / "t.sqlite", "sqlite", ["CREATE TABLE t (a, b, c)", rows]))
    assert [(c.kind, c.missing) for c in table.columns] == [
        ("number", 0),
        ("number", 1),
        ("date", 1),
    ]
    assert table.column("a").numbers.tolist() == [1, 2.5, 3]


def test_duckdb_types_arrive_whole(tmp_path):
    made_as = (
        "CREATE TABLE t AS SELECT 12345678901234567.891::DECIMAL(20, 3) AS d, "
        "TIMESTAMPTZ '2024-03-01 00:30:00+02' AS z, "
        "UUID 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AS u"
    )
    d, z, u = read_table(made(tmp_path / "t.duckdb", "duckdb", [made_as])).columns
    assert d.cells[0].as_py() == Decimal("12345678901234567.891")
    assert z.cells[0].as_py().isoformat() == "2024-02-29T22:30:00+00:00"
    assert u.cells[0].as_py() == "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.mark.parametrize("reads", ["read_csv('{}')", "read_text('{}')", "'{}'", "glob('{}')"])
def test_a_duckdb_view_cannot_read_another_file(reads, tmp_path):
    (other := tmp_path / "other.csv").write_text("secret,n\nhunter2,1\n")
    view = f"CREATE VIEW v AS SELECT * FROM {reads.format(other)}"
    with pytest.raises(UserError, match="reads other files") as caught:
        read_table(made(tmp_path / "t.duckdb", "duckdb", [view]))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("kind", CONNECT)
def test_a_view_that_never_ends_can_be_cancelled(kind, tmp_path):
    view = (
        "CREATE VIEW v AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) "
        "SELECT n FROM r"
    )
    path, end = made(tmp_path / "t.db", kind, [view]), time.monotonic() + 0.3

    class Impatient(Progress):
        def check(self):
            if time.monotonic() > end:
                raise Cancelled

    with pytest.raises(Cancelled):
        read_table(path, progress=Impatient())


@pytest.mark.parametrize("kind", CONNECT)
def test_a_cut_or_empty_file_is_refused(kind, tmp_path):
    path = made(tmp_path / "t.db", kind, SHOP)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(UserError, match="damaged or cut short"):
        read_table(path)
    with pytest.raises(UserError, match="holds no table"):
        read_table(made(tmp_path / "e.db", kind, ["CREATE TABLE t (a INT)", "DROP TABLE t"]))


def test_a_folder_s_thumbnails_are_no_table(tmp_path):
    (tmp_path / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0")
    (tmp_path / "a.csv").write_text("x\n1\n")
    assert [file.name for file in input_of(tmp_path).files] == ["a.csv"]
