"""The query against the app's own labels, on real databases.

PostgreSQL runs where KMEANS_TEST_POSTGRES holds a connection string and psycopg is installed,
and Spark where KMEANS_TEST_SPARK is set and pyspark is installed. Only temporary tables are made.
"""

import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from kmeans_core import UserError, cluster
from kmeans_core.store.apply import FAR_NOTE, apply_to_file
from kmeans_core.store.model_file import SavedModel, load_model, save_model
from kmeans_core.store.sql.scoring import DIALECTS, scoring_sql

MEMBERS = {
    **{"member": str, "age": float, "spend": float, "visits": int, "balance": float},
    **{"plan": str, "gift": str, "region": float, "joined": np.datetime64},
}
TYPES = {str: "text", float: "double", int: "int", np.datetime64: "date", bool: "boolean"}


def through_dbapi(connection, dialect, mark):
    def query(table, columns, rows, sql):
        name = exp.to_identifier(table, quoted=True).sql(dialect)
        connection.execute(f"CREATE TEMPORARY TABLE {name} ({schema(columns, dialect)})")
        insert = f"INSERT INTO {name} VALUES ({', '.join([mark] * len(columns))})"
        cursor = connection.cursor() if dialect == "postgres" else connection
        cursor.executemany(insert, rows)
        try:
            answer = connection.execute(sql)
            names = [entry[0] for entry in answer.description]
            return [dict(zip(names, row, strict=True)) for row in answer.fetchall()]
        finally:
            connection.execute(f"DROP TABLE {name}")

    return query


def schema(columns, dialect):
    return ", ".join(
        f"{exp.to_identifier(name, quoted=True).sql(dialect)} "
        + exp.DataType.build(TYPES[kind]).sql(dialect).replace("REAL", "DOUBLE")
        for name, kind in columns.items()
    )


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres", "spark"])
def engine(request):
    """A dialect, and a function that fills a table, runs a query and gives its rows."""
    dialect = request.param
    setting = os.environ.get(f"KMEANS_TEST_{dialect.upper()}")
    if dialect in ("duckdb", "sqlite"):
        with closing((duckdb if dialect == "duckdb" else sqlite3).connect(":memory:")) as database:
            yield dialect, through_dbapi(database, dialect, "?")
    elif not setting:
        pytest.skip(f"KMEANS_TEST_{dialect.upper()} is not set")
    elif dialect == "postgres":
        import psycopg

        with psycopg.connect(setting, autocommit=True) as database:
            yield dialect, through_dbapi(database, dialect, "%s")
    else:
        from pyspark.sql import SparkSession

        local = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
        }
        spark = SparkSession.builder.master("local[1]").config(map=local).getOrCreate()

        def query(table, columns, rows, sql):
            view = exp.to_identifier(table, quoted=True).sql(dialect)
            spark.createDataFrame(rows, schema(columns, dialect)).createOrReplaceTempView(view)
            return [row.asDict() for row in spark.sql(sql).collect()]

        yield dialect, query
        spark.stop()


@pytest.fixture
def score(engine):
    """The query's rows for rows of text, stored under the types that `columns` gives."""
    dialect, query = engine

    def stored(cell, kind):
        if cell is None or (kind is not str and cell in ("", "NA")):
            return None
        if kind is np.datetime64:
            return cell if dialect == "sqlite" else np.datetime64(cell).item()
        return kind(cell)

    def scored(saved, rows, columns=MEMBERS, table="members"):
        cells = [[stored(row[name], kind) for name, kind in columns.items()] for row in rows]
        return query(table, columns, cells, scoring_sql(saved, table, dialect))

    return scored


@pytest.fixture
def fit(tmp_path, write_rows):
    def result(rows, k=2, **settings):
        source = write_rows(tmp_path / "old.csv", rows)
        return cluster(source, k, **{"columns": list(rows[0]), "log": [], **settings})

    return result


@pytest.fixture
def assert_as_the_app(score, tmp_path, write_rows, read_rows):
    def check(saved, rows, columns=MEMBERS):
        apply_to_file(saved, write_rows(tmp_path / "new.csv", rows), tmp_path / "out.csv")
        found = score(saved, rows, columns)
        assert list(found[0]) == [*columns, "cluster", "cluster_name", "cluster_note"]
        for theirs, ours in zip(found, read_rows(tmp_path / "out.csv"), strict=True):
            assert str(theirs["cluster"] or "") == ours["cluster"], ours
            assert (theirs["cluster_name"] or "") == ours["cluster_name"]
            note = ours["cluster_note"].replace(FAR_NOTE, "")
            assert (theirs["cluster_note"] or "") == note.replace('plan "new"', "This plan")

    return check


def odd_rows(rows):
    changes = [
        *({"plan": plan} for plan in ("new", " BASIC ", "")),
        *({"spend": spend} for spend in ("0", "-1", "nan", "inf", "1e9")),
        *({"visits": "-2"}, {"age": "999"}, {"gift": "y"}, {"balance": "0"}),
    ]
    return [row | change for change in changes for row in rows[:3]]


def test_the_query_gives_the_apps_labels(kmeans_result, members, read_rows, assert_as_the_app):
    rows = read_rows(members)
    assert_as_the_app(SavedModel.of(kmeans_result), rows + odd_rows(rows))


def test_so_does_a_model_files(fitted, members, read_rows, assert_as_the_app, tmp_path):
    save_model(fitted("kmeans"), tmp_path / "rules.kmodel")
    rows = read_rows(members)[:100]
    assert_as_the_app(load_model(tmp_path / "rules.kmodel"), rows + odd_rows(rows))


@pytest.mark.parametrize("key", ["kmeans", "codes"])
def test_blank_text_is_no_zero(key, engine, fitted, members, read_rows, assert_as_the_app):
    if engine[0] == "postgres":
        pytest.skip("PostgreSQL stops at text that is no number")
    rows = read_rows(members)[:60]
    rows[0] |= {"age": "NA"}
    assert_as_the_app(SavedModel.of(fitted(key)), rows, dict.fromkeys(MEMBERS, str))


def test_names_are_data(fit, score):
    number, word, table = "a \"b\" [c] `d` 'e' -- ;", "select\\ größe", 'my "odd" table'
    levels = ["it's", 'Ü "x" \\', "'); DROP TABLE t; -- ${env:HOME}\nß"]
    rows = [{number: x, word: levels[x // 10]} for x in (1, 2, 3, 11, 12, 21)]
    names = {0: "O'Brien's \\' ${x}", 1: '"; -- 100% 日本', 2: "/* :a ? {0} */"}
    result = fit(rows, 3, kinds={word: "category"}).renamed(names)
    found = score(SavedModel.of(result), rows, {number: int, word: str}, table)
    assert [row["cluster_name"] for row in found] == [names[i] for i in result.labels]
    assert {row["cluster_note"] for row in found} == {None}


def test_ties_fall_as_in_the_app(fit, assert_as_the_app):
    corners = [{"x": x + dx, "y": y} for x in (10, 0) for y in (0, 10) for dx in (-1, 1)]
    grid = [{"x": x, "y": y} for x in range(11) for y in range(11)]
    for scale in ("none", "zscore"):
        assert_as_the_app(SavedModel.of(fit(corners, 4, scale=scale)), grid, {"x": int, "y": int})


def test_yes_and_no_may_be_stored_as_true_and_false(fit, score):
    result = fit([{"member": answer} for answer in ("Yes", "Yes", "Yes", "No", "No")])
    found = score(SavedModel.of(result), [{"member": 1}, {"member": 0}], {"member": bool})
    assert [(row["cluster"], row["cluster_note"]) for row in found] == [(1, None), (2, None)]


def test_a_cluster_column_of_the_source_is_kept(fit, score):
    rows = [{"x": x, "cluster": "old"} for x in (1, 2, 3, 9)]
    found = score(SavedModel.of(fit(rows, 1, columns=["x"])), rows, {"x": int, "cluster": str})
    assert {(row["cluster"], row["cluster_2"]) for row in found} == {("old", 1)}


@pytest.mark.parametrize(("width", "k"), [(120, 2), (1, 130)])
def test_many_columns_and_many_clusters(width, k, fit, score):
    cells = np.random.default_rng(0).normal(size=(140, width)).round(6)
    rows = [{f"x{place}": value for place, value in enumerate(row)} for row in cells.tolist()]
    result = fit(rows, k)
    found = score(SavedModel.of(result), rows[:20], dict.fromkeys(rows[0], float))
    assert [row["cluster"] - 1 for row in found] == result.labels[:20].tolist()


def test_sqlite_names_a_column_that_is_not_there(fitted):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE members (age REAL)")
        with pytest.raises(sqlite3.OperationalError, match="balance"):
            database.execute(scoring_sql(SavedModel.of(fitted("range")), "members", "sqlite"))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_reads_back_as_one_select(dialect, fitted, caplog):
    saved = SavedModel.of(fitted("kmeans").renamed({0: "x'; DROP TABLE y; --\\"}))
    (query,) = sqlglot.parse(scoring_sql(saved, 'shop."2024.q1".members', dialect), dialect)
    assert isinstance(query, exp.Select) and not caplog.records
    schema = ["2024", "q1"] if dialect == "bigquery" else ["2024.q1"]  # it divides at any dot
    assert [part.name for part in query.find(exp.Table).parts] == ["shop", *schema, "members"]
    assert saved.model.names[0] in {node.name for node in query.find_all(exp.Literal, exp.National)}


def test_mistakes_are_named(fitted):
    saved = SavedModel.of(fitted("range"))
    with pytest.raises(UserError, match="Choose from duckdb"):
        scoring_sql(saved, "members", "oracle")
    for name in ("", " ", "shop."):
        with pytest.raises(UserError, match="table's name"):
            scoring_sql(saved, name)
    with pytest.raises(UserError, match="Gaussian mixture"):
        scoring_sql(replace(saved, method="mixture"), "members")


def test_cells_that_the_reader_tidied_are_matched(fit, assert_as_the_app):
    rows = [{"place": cell} for cell in ["1º\u00a0Piso", "North.", "North", "North"] * 3]
    assert_as_the_app(SavedModel.of(fit(rows)), rows, {"place": str})


def test_a_bound_is_its_number(fit, assert_as_the_app):
    rows = [{"children": cell, "n": 1} for cell in ["0", "1", "3+", "", "2"] * 3]
    result = fit(rows, columns="children")
    assert_as_the_app(SavedModel.of(result), rows, {"children": str, "n": int})


def test_yes_and_no_as_numbers(fit, assert_as_the_app):
    rows = [{"member": cell, "n": 1} for cell in ["Yes", "no", "", "No"] * 3]
    result = fit(rows, columns="member", kinds={"member": "number"})
    assert_as_the_app(SavedModel.of(result), rows, {"member": str, "n": int})


def test_dates_written_as_numbers_are_refused(fit):
    result = fit([{"day": 20210401 + n} for n in range(9)], kinds={"day": "date"})
    with pytest.raises(UserError, match="written as numbers"):
        scoring_sql(SavedModel.of(result), "t")
