"""Reading from a PostgreSQL that the tests start, through ADBC and through ODBC."""

import datetime
import socket
import sqlite3
import sys
import time
from contextlib import closing
from decimal import Decimal

import pytest

from kmeans_core import database
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled, Progress
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases import access
from kmeans_core.tables.formats.databases.address import parse_url
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_table

pytestmark = pytest.mark.usefixtures("new_run")
PASSWORD = "s3 cr@t/;}'\\#?é"
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
SLEEPING = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


@pytest.fixture(scope="module", autouse=True)
def tables(server):
    quoted = PASSWORD.replace("'", "''")
    server.run(f"""
        CREATE ROLE reader LOGIN PASSWORD '{quoted}';
        CREATE TABLE numbers AS SELECT n, n % 7 AS rest FROM generate_series(1, 3000) n;
        CREATE TABLE payroll AS SELECT 1 AS pay;
        CREATE SCHEMA "Odd.one";
        CREATE TABLE "Odd.one"."a""; DROP TABLE numbers; --" AS SELECT 1 AS "x""; --", 2 AS "?";
        CREATE SEQUENCE counter;
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE DOMAIN age AS integer;
        GRANT SELECT ON numbers TO reader""")


@pytest.fixture(params=["adbc", "odbc"])
def url(request, server):
    """Gives the server's address for a user, through each driver in turn."""
    return server.url if request.param == "adbc" else lambda user="test": f"odbc://{user}@Shop"


class Watching(Progress):
    """Calls `act` once the server is asleep in a query."""

    def __init__(self, server, act):
        self.server, self.act = server, act

    def check(self):
        if self.server.rows_of(f"SELECT 1 {SLEEPING}"):
            self.act()


def test_types_arrive_whole(url, server):
    values = {
        "12345678901234567890.123456789::numeric": Decimal("12345678901234567890.123456789"),
        "(-1234567.89)::money": Decimal("-1234567.89"),
        "9007199254740993::bigint": 9007199254740993,
        "0.1::float8 + 0.2": 0.1 + 0.2,
        "0.1::real": 0.1,
        f"'{UUID}'::uuid": UUID,
        "timestamptz '2024-03-01 00:30:00.25+02'": datetime.datetime(
            2024, 2, 29, 22, 30, 0, 250_000, datetime.UTC
        ),
        "timestamp '2024-03-01 00:30'": datetime.datetime(2024, 3, 1, 0, 30),
        "date '1900-02-28'": datetime.date(1900, 2, 28),
        "date 'infinity'": None,
        "'NaN'::numeric": None,
        "true": True,
        "'glad'::mood": "glad",
        "41::age": 41,
        "repeat('é😀', 9000)": "é😀" * 9000,
        "E'two\\n  lines'": "two\n  lines",
        "'typed\n  lines'": "typed\n  lines",
        "ARRAY[1, 2]": "{1,2}",
    }
    row = ", ".join(f"{sql} AS c{place}" for place, sql in enumerate(values))
    query = f"SELECT {row} UNION ALL SELECT {', '.join(['NULL'] * len(values))}; -- the end"
    input = database(url(), query=query)
    for table in read_table(input), next(read_batches(input)):
        assert [c.cells.to_pylist() for c in table.columns] == [[v, None] for v in values.values()]


def test_names_are_quoted_and_found(url):
    table = read_table(database(url(), "NUMBERS"))
    odd = '"Odd.one"."a""; DROP TABLE numbers; --"'
    assert (table.name, table.n_rows, odd in table.sheets) == ("numbers", 3000, True)
    assert [c.name for c in read_table(database(url(), odd)).columns] == ['x"; --', "?"]


def test_a_large_table_opens_on_the_same_sample_each_time(url, monkeypatch):
    monkeypatch.setattr(limits, "DATABASE_ROWS", 300)
    first, second = (read_table(database(url(), "numbers")) for _ in range(2))
    numbers = first.column("n").numbers
    assert (first.n_rows, first.source_rows, first.notices[0].name) == (300, 3000, "sample")
    assert numbers.tolist() == second.column("n").numbers.tolist()
    assert abs(numbers.mean() - 1500) < 200  # four standard errors
    assert read_table(database(url(), "numbers"), ReadOptions(sample=5000)).n_rows == 3000


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM numbers",
        "SELECT 1; DELETE FROM numbers",
        "SELECT 1) AS a; COMMIT; DELETE FROM numbers; SELECT * FROM (SELECT 1",
        "WITH gone AS (DELETE FROM numbers RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copied FROM numbers",
        "SELECT nextval('counter')",
    ],
)
def test_the_app_only_reads(query, url, server):
    with pytest.raises(UserError, match="only reads"):
        read_table(database(url(), query=query))
    state = server.rows_of("SELECT COUNT(*), (SELECT is_called FROM counter) FROM numbers")
    assert state == [{"count": 3000, "is_called": False}]


def test_each_fault_of_a_login_or_a_query_names_its_cause(url, monkeypatch):
    def refusal(table="numbers", **given):
        with pytest.raises(UserError) as caught:
            read_table(database(url("reader"), table, **given))
        assert "cr@t" not in str(caught.value) and "\n" not in str(caught.value)
        return str(caught.value)

    assert "A password is needed" in refusal()
    assert refusal(password=PASSWORD + "x").endswith("Enter them again.")
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD + "y")
    assert "password is wrong" in (said := refusal()) and access.PASSWORD_VARIABLE in said
    monkeypatch.setenv(access.PASSWORD_VARIABLE, PASSWORD)
    assert read_table(database(url("reader"), "numbers")).sheets == ("numbers",)
    assert "no permission to read" in refusal("payroll")
    assert 'relation "absent" does not exist' in refusal("absent")
    assert "the database has numbers" in refusal(None)
    assert "syntax error" in refusal(None, query="SELECT n FROM numbers WHERE WHERE")
    assert "has no rows" in refusal(None, query="SELECT n FROM numbers WHERE n < 0")
    assert "two columns called n" in refusal(None, query="SELECT n, n FROM numbers")


def test_an_unreachable_server_and_a_missing_driver_are_named(server, monkeypatch):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        port = own.getsockname()[1]
    for address, words in {
        f"postgresql://me:hunter2@127.0.0.1:{port}/shop": f"port {port} cannot be reached",
        "odbc://Broken": "driver of the ODBC source Broken is not installed",
        "odbc://Absent": "no ODBC source called Absent",
    }.items():
        with pytest.raises(UserError, match=words) as caught:
            read_table(database(address, "numbers"))
        assert "hunter2" not in str(caught.value)
    monkeypatch.setitem(sys.modules, "pyodbc", None)
    with pytest.raises(UserError, match="ODBC is not installed"):
        read_table(database("odbc://Shop", "numbers"))


def test_a_dropped_connection_is_named(url, server):
    drop = Watching(server, lambda: server.run(f"SELECT pg_terminate_backend(pid) {SLEEPING}"))
    query = "SELECT n, pg_sleep(n / 2900 * 30)::text FROM numbers"
    with pytest.raises(UserError, match=r"connection to .* was lost"):
        read_table(database(url(), query=query), progress=drop)


def test_cancel_stops_the_query_on_the_server(url, server):
    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        query = "SELECT pg_sleep(600)::text"
        read_table(database(url(), query=query), progress=Watching(server, cancel))
    deadline = time.monotonic() + 20
    while server.rows_of(f"SELECT 1 {SLEEPING}"):
        assert time.monotonic() < deadline


def test_another_database_is_read_through_odbc(server, monkeypatch):
    with closing(sqlite3.connect(server.sqlite)) as lite, lite:
        lite.execute("CREATE TABLE t (n BIGINT, x DOUBLE, word TEXT)")
        lite.executemany(
            "INSERT INTO t VALUES (?, ?, ?)", [(2**60 + n, n / 4, "é") for n in range(50)]
        )
    table = read_table(database("odbc://Lite", "t"))
    assert [c.cells[3].as_py() for c in table.columns] == [2**60 + 3, 0.75, "é"]
    monkeypatch.setattr(limits, "DATABASE_ROWS", 10)
    assert read_table(database("odbc://Lite", "t")).n_rows == 10


def test_a_password_comes_from_the_system_s_store_and_never_from_a_plain_one(server, monkeypatch):
    import keyring

    class Store(dict):
        priority = 5

        def get_password(self, service, name):
            return self.get(name)

        def set_password(self, service, name, password):
            self[name] = password

    store = Store(other="")
    monkeypatch.setattr(keyring, "get_keyring", lambda: store)
    address = parse_url(server.url("reader"))[0]
    assert access.remember_password(address, PASSWORD)
    assert read_table(database(server.url("reader"), "numbers")).n_rows == 3000
    store.priority = 0.5
    assert not access.remember_password(address, PASSWORD)


@pytest.mark.parametrize(
    "given",
    [
        "postgres://me:hun/ter@2#?@db:5433/shop?sslmode=require",
        "postgresql://db:5433/shop?user=me&password=hunter2&sslmode=require",
    ],
)
def test_an_input_never_holds_a_password(given):
    assert database(given, "t").url == "postgresql://me@db:5433/shop?sslmode=require"


@pytest.mark.parametrize(
    "words",
    [
        ["inspect", "postgresql://me:hunter2@db/shop"],
        ["inspect", "--database", "mysql://me:hunter2@db/shop"],
        ["inspect", "--database", "odbc://DSN=Shop;PWD=hunter2"],
        ["inspect", "--database", "postgresql://db/shop?sslpassword=hunter2"],
        ["inspect", "--database", "postgresql://me:hunter2/shop"],
        ["inspect", "a.csv", "--databse=postgresql://me:hunter2@db/shop"],
    ],
)
def test_a_mistyped_address_is_not_repeated(words, cli):
    finished = cli(*words)
    assert finished.status == 2 and "hunter2" not in finished.err
