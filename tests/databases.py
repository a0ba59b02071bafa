"""Real databases to run queries on. PostgreSQL is a private server in a temporary folder."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from sqlglot import exp

ZONE = "America/New_York"  # of each session, so that a query that assumes UTC fails


class Database:
    def __init__(self, dialect, connection, error):
        self.dialect, self.connection, self.error = dialect, connection, error

    def answer(self, table, columns, rows, sql):
        """The query's rows, on a new table. `columns` gives each name its type in SQL."""
        with self.holding(table, columns, rows):
            return self.rows_of(sql)

    def rows_of(self, sql):
        found = self.connection.execute(sql)
        names = [entry[0] for entry in found.description]
        return [dict(zip(names, cells, strict=True)) for cells in found.fetchall()]

    @contextmanager
    def holding(self, table, columns, rows):
        """Hold a temporary table for the length of the block."""
        name, mark = self.quoted(table), "%s" if self.dialect == "postgres" else "?"
        self.connection.execute(f"CREATE TEMPORARY TABLE {name} ({self.schema(columns)})")
        try:
            row = f"({', '.join([mark] * len(columns))})"
            insert = f"INSERT INTO {name} VALUES {', '.join([row] * len(rows))}"
            self.connection.execute(insert, [cell for cells in rows for cell in cells])
            yield
        finally:
            self.connection.execute(f"DROP TABLE {name}")

    def quoted(self, name):
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def schema(self, columns):
        return ", ".join(
            f"{self.quoted(name)} {exp.DataType.build(kind).sql(self.dialect)}"
            for name, kind in columns.items()
        )


class Spark(Database):
    def answer(self, table, columns, rows, sql):
        texts = [[None if cell is None else str(cell) for cell in cells] for cells in rows]
        frame = self.connection.createDataFrame(texts, self.schema(dict.fromkeys(columns, "text")))
        typed = (
            exp.cast(exp.column(name, quoted=True), kind).as_(name, quoted=True).sql("spark")
            for name, kind in columns.items()
        )
        frame.selectExpr(*typed).createOrReplaceTempView(self.quoted(table))
        return [row.asDict() for row in self.connection.sql(sql).collect()]


@contextmanager
def _duckdb():
    import duckdb

    with closing(duckdb.connect(":memory:", config={"threads": 1})) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        yield Database("duckdb", connection, duckdb.Error)


@contextmanager
def _sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Database("sqlite", connection, sqlite3.Error)


class Server:
    """A private PostgreSQL on a Unix socket. `test` owns it, and others need a password."""

    def __init__(self, folder, connection):
        self.folder, self.connection = folder, connection

    def url(self, user="test", password=None):
        login = f"{user}:{quote(password, safe='')}" if password else user
        return f"postgresql://{login}@{quote(self.folder, safe='')}:5432/postgres"

    def run(self, statements):
        self.connection.execute(statements)

    def load(self, table, columns, rows):
        """Replace a table. `columns` is the SQL that lists its columns."""
        self.run(f"DROP TABLE IF EXISTS {table} CASCADE; CREATE TABLE {table} ({columns})")
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        self.run(f"ANALYZE {table}")

    def rows_of(self, sql):
        return Database("postgres", self.connection, None).rows_of(sql)


@contextmanager
def _postgres():
    with postgres_server() as server:
        yield Database("postgres", server.connection, pytest.importorskip("psycopg").Error)


@contextmanager
def postgres_server(settings=""):
    psycopg = pytest.importorskip("psycopg")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    if not initdb or os.name != "posix":
        pytest.skip("no PostgreSQL server with Unix sockets is installed (Debian: postgresql)")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    # Not under pytest's own folder, which only its owner may enter and whose path may be too long.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *options):
            command = [Path(initdb).resolve().with_name(program), "-D", f"{folder}/data", *options]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "--username=test", "--auth=trust", "--locale=C", "-E", "UTF8", "--no-sync")
        rules = "local all test trust\nlocal all all scram-sha-256\n"
        Path(folder, "data", "pg_hba.conf").write_text(rules)
        settings += f" -k {folder} -p 5432 -c listen_addresses='' -c fsync=off -c timezone={ZONE}"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", settings)
        try:
            own = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**own, autocommit=True) as connection:
                yield Server(folder, connection)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def _spark():
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.session.timeZone": ZONE,
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    try:
        yield Spark("spark", session, Exception)
    finally:
        session.stop()


DATABASES = {"duckdb": _duckdb, "sqlite": _sqlite, "postgres": _postgres}
if os.environ.get("KMEANS_TEST_SPARK"):  # it takes minutes, and needs pyspark and Java
    DATABASES["spark"] = _spark
