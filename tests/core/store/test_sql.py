"""The query against the app's own labels, on real databases."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import sqlglot
from sqlglot import exp

from kmeans_core import UserError, cluster
from kmeans_core.base.sql_dialects import DIALECTS
from kmeans_core.prepare.preparation import ONE_ANSWER_NOTE
from kmeans_core.store.apply import FAR_NOTE, apply_to_file
from kmeans_core.store.model_file import SavedModel, load_model, save_model
from kmeans_core.store.sql.scoring import scoring_sql

MEMBERS = {
    **{"member": "text", "age": "double", "spend": "double", "visits": "int", "balance": "double"},
    **{"plan": "text", "gift": "text", "region": "double", "joined": "date"},
}


@pytest.fixture
def score(database):
    """The query's rows for rows of text, stored under the types that `columns` gives."""

    def stored(cell, kind):
        if kind == "text":
            return None if cell is None else str(cell)
        if cell in (None, "", "NA"):
            return None
        return float(cell) if kind == "double" else cell

    def scored(saved, rows, columns=MEMBERS, table="members", **options):
        cells = [[stored(row[name], kind) for name, kind in columns.items()] for row in rows]
        sql = scoring_sql(saved, table, database.dialect, **options)
        return database.answer(table, columns, cells, sql)

    return scored


@pytest.fixture(scope="session")
def fit(tmp_path_factory, write_rows):
    """Each table is fitted once for all the databases."""
    folder, results = tmp_path_factory.mktemp("fits"), {}

    def result(rows, k=2, **settings):
        if (key := repr((rows, k, settings))) not in results:
            source = write_rows(folder / f"{len(results)}.csv", rows)
            results[key] = cluster(source, k, **{"columns": list(rows[0]), "log": [], **settings})
        return results[key]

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
        *({"visits": "-2"}, {"age": "999"}, {"gift": "y"}, {"balance": "0"}, {"balance": "1e300"}),
    ]
    return [row | change for change in changes for row in rows[:3]]


def test_the_query_gives_the_apps_labels(kmeans_result, members, read_rows, assert_as_the_app):
    rows = read_rows(members)
    assert_as_the_app(SavedModel.of(kmeans_result), rows + odd_rows(rows))


def test_a_log_in_the_columns_own_unit_is_saved_and_written(fit, assert_as_the_app, tmp_path):
    amounts = np.random.default_rng(0).lognormal(6, 1, (100, 2)).round(2)
    amounts[:5] = 0
    rows = [{"paid": paid, "net": net - 300} for paid, net in amounts.tolist()]
    result = fit(rows, 4, log=["paid", "net"], scale="clipped")
    save_model(result, tmp_path / "logs.kmodel")
    saved = load_model(tmp_path / "logs.kmodel")
    steps = saved.model.preparation.steps
    assert steps == result.model.preparation.steps and all(step.log_unit > 1 for step in steps)
    assert_as_the_app(saved, rows, {"paid": "double", "net": "double"})


EDITED = {
    "columns": ["age", "spend", "plan", "gift"],
    "log": ["spend"],
    "missing_values": {"age": 999},
}


@pytest.mark.parametrize(
    "settings",
    [
        {"scale": "clipped"},
        {"missing": "skip", "split": 1, "merge": "2+4"},
        {"split": [1, 1], "merge": "3+4", "leave_out": 2},
        {"split": 2, "distance": "decorrelated"},
    ],
    ids=str,
)
def test_clipped_and_edited_models(settings, members, read_rows, assert_as_the_app):
    rows = read_rows(members)[:150]
    gaps = [
        {"age": ""},
        {"plan": ""},
        {"age": "", "plan": ""},
        {"age": "", "plan": "", "spend": ""},
    ]
    holed = [row | gap for gap in gaps for row in rows[:15]]
    result = cluster(members, 3, **EDITED, **settings)
    assert_as_the_app(SavedModel.of(result), rows + holed + odd_rows(rows))


@pytest.mark.parametrize("missing", ["partial", "fill", "skip"])
def test_batteries_of_ratings(missing, fit, assert_as_the_app):
    random = np.random.default_rng(3)
    ratings = random.integers(1, 6, size=(120, 7)).astype(object)
    ratings[:12] = np.arange(12)[:, None] % 5 + 1  # one answer throughout
    ratings[10:12, 4:] = 2  # and one in each battery
    ratings[random.random(ratings.shape) < 0.15] = ""
    ratings[20, :4] = ""
    names = list("abcdefg")
    rows = [dict(zip(names, cells, strict=True)) for cells in ratings.tolist()]
    rules = {"batteries": [names[:4], names[4:]], "rating_level": "remove", "one_answer": "skip"}
    result = fit(rows, 3, missing=missing, **rules)
    assert any(note.words == ONE_ANSWER_NOTE for note in result.prepared.notes.notes)
    assert result.model.preparation.rules.without_level
    assert_as_the_app(SavedModel.of(result), rows, dict.fromkeys(names, "int"))


def test_so_does_a_model_files(fitted, members, read_rows, assert_as_the_app, tmp_path):
    save_model(fitted("kmeans"), tmp_path / "rules.kmodel")
    rows = read_rows(members)[:100]
    assert_as_the_app(load_model(tmp_path / "rules.kmodel"), rows + odd_rows(rows))


@pytest.mark.parametrize("key", ["kmeans", "codes"])
def test_blank_text_is_no_zero(key, fitted, members, read_rows, assert_as_the_app):
    rows = read_rows(members)[:60]
    rows[0] |= {"age": "NA"}
    assert_as_the_app(SavedModel.of(fitted(key)), rows, dict.fromkeys(MEMBERS, "text"))


def test_names_are_data(fit, score):
    number, word, table = "a \"b\" [c] `d` 'e' -- ;", "select\\ größe", 'my "odd" table'
    levels = ["it's", 'Ü "x" \\', "'); DROP TABLE t; -- ${env:HOME}\nß"]
    rows = [{number: x, word: levels[x // 10]} for x in (1, 2, 3, 11, 12, 21)]
    names = {0: "O'Brien's \\' ${x}", 1: '"; -- 100% 日本', 2: "/* :a ? {0} */"}
    result = fit(rows, 3, kinds={word: "category"}).renamed(names)
    found = score(SavedModel.of(result), rows, {number: "int", word: "text"}, table)
    assert [row["cluster_name"] for row in found] == [names[i] for i in result.labels]
    assert {row["cluster_note"] for row in found} == {None}


def test_ties_fall_as_in_the_app(fit, assert_as_the_app):
    corners = [{"x": x + dx, "y": y} for x in (10, 0) for y in (0, 10) for dx in (-1, 1)]
    grid = [{"x": x, "y": y} for x in range(11) for y in range(11)]
    for scale in ("none", "zscore"):
        assert_as_the_app(
            SavedModel.of(fit(corners, 4, scale=scale)), grid, {"x": "int", "y": "int"}
        )


def test_yes_and_no_may_be_stored_as_true_and_false(fit, score):
    result = fit([{"member": answer} for answer in ("Yes", "Yes", "Yes", "No", "No")])
    found = score(
        SavedModel.of(result), [{"member": True}, {"member": False}], {"member": "boolean"}
    )
    assert [(row["cluster"], row["cluster_note"]) for row in found] == [(1, None), (2, None)]


def test_a_cluster_column_of_the_source_is_kept(fit, score):
    rows = [{"x": x, "cluster": "old"} for x in (1, 2, 3, 9)]
    found = score(SavedModel.of(fit(rows, 1, columns=["x"])), rows, {"x": "int", "cluster": "text"})
    assert {(row["cluster"], row["cluster_2"]) for row in found} == {("old", 1)}


@pytest.mark.parametrize(("width", "k"), [(105, 2), (1, 105)])
def test_many_columns_and_many_clusters(width, k, fit, score):
    cells = np.random.default_rng(0).normal(size=(140, width)).round(6)
    rows = [{f"x{place}": value for place, value in enumerate(row)} for row in cells.tolist()]
    result = fit(rows, k)
    found = score(SavedModel.of(result), rows[:20], dict.fromkeys(rows[0], "double"))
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
    assert [
        part.name for part in max(query.find_all(exp.Table), key=lambda t: len(t.parts)).parts
    ] == ["shop", *schema, "members"]
    assert saved.model.names[0] in {node.name for node in query.find_all(exp.Literal, exp.National)}


def test_mistakes_are_named(fitted):
    saved = SavedModel.of(fitted("range"))
    with pytest.raises(UserError, match="Choose from duckdb"):
        scoring_sql(saved, "members", "oracle")
    for name in ("", " ", "shop."):
        with pytest.raises(UserError, match="table's name"):
            scoring_sql(saved, name)
    with pytest.raises(UserError, match="Spectral"):
        scoring_sql(replace(saved, method="spectral"), "members")


def test_cells_that_the_reader_tidied_are_matched(fit, assert_as_the_app):
    rows = [{"place": cell} for cell in ["1º\u00a0Piso", "North.", "North", "North"] * 3]
    assert_as_the_app(SavedModel.of(fit(rows)), rows, {"place": "text"})


def test_a_bound_is_its_number(fit, assert_as_the_app):
    rows = [{"children": cell, "n": 1} for cell in ["0", "1", "3+", "", "2"] * 3]
    result = fit(rows, columns="children")
    assert_as_the_app(SavedModel.of(result), rows, {"children": "text", "n": "int"})


def test_yes_and_no_as_numbers(fit, assert_as_the_app):
    rows = [{"member": cell, "n": 1} for cell in ["Yes", "no", "", "No"] * 3]
    result = fit(rows, columns="member", kinds={"member": "number"})
    assert_as_the_app(SavedModel.of(result), rows, {"member": "text", "n": "int"})


def test_dates_written_as_numbers_are_refused(fit):
    result = fit([{"day": 20210401 + n} for n in range(9)], kinds={"day": "date"})
    with pytest.raises(UserError, match="written as numbers"):
        scoring_sql(SavedModel.of(result), "t")


@pytest.fixture
def assert_as_the_fit(score, fit):
    """Fits a column of `cells`, and scores the same rows as `stored` holds them."""

    def check(cells, stored=None, kind="text", **settings):
        rows = [{"x": cell, "n": place} for place, cell in enumerate(cells * 4)]
        result = fit(rows, len(cells) // 2 + 1, columns="x", **settings)
        theirs = [{"x": cell} for cell in (stored or cells) * 4]
        found = score(SavedModel.of(result), theirs, {"x": kind})
        assert [(row["cluster"] or 0) - 1 for row in found] == result.labels.tolist()
        assert not any("not seen" in (row["cluster_note"] or "") for row in found)
        return result

    return check


def test_a_scored_table_with_a_cluster_column_stops_the_query(fit, score, database):
    result = fit([{"x": x} for x in (1, 2, 3, 9)])
    saved, rows = SavedModel.of(result), [{"x": 9, "cluster": 1}, {"x": 1, "cluster": 2}]
    columns = {"x": "int", "cluster": "int"}
    with pytest.raises(database.error, match=r"(?i)ambiguous"):
        score(saved, rows, columns)
    found = score(saved, rows, columns, label_column="now")
    assert [(row["cluster"], row["now"], row["now_name"]) for row in found] == [
        (1, 2, result.names[1]),
        (2, 1, result.names[0]),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["1 - Never", "2", "3", "4", "5 – Always", "10 (Best)", "9 - Don't know", "7: often"],
        ["≤5", "6", "20", "40", "≥60", "<= 7", "80+", "n/a"],
        ["$5.00", "$1,200.50", "($45.00)", "-$900.00", "$ -", "$1,234,567.00", "$12,000.00", ""],
        ["5,5 €", "1.200,50 €", "-45,00 €", "2 400,00 €", "1.250 €", "#DIV/0!"],
        ["5%", "39.5%", "0.5%", "100%", "-20%", "60 %"],
        ["1 day", "2 days", "30 days", "400 days"],
        ["0:27:16", "1:07:45", "26:00:00", "0:00:09", "", "3:10:00"],
        ["5:06", "4:59", "4:10", "6:45", "12:30", "7:00", "9:15", "30:00"],
    ],
    ids=lambda cells: cells[0],
)
def test_numbers_stored_as_the_file_wrote_them(cells, assert_as_the_fit):
    assert assert_as_the_fit(cells).table.column("x").kind == "number"


@pytest.mark.parametrize(
    ("cells", "other"),
    [
        (["1", "2", "30"], "1,25"),
        (["1", "2", "30"], "361K"),
        (["1", "2", "30"], "１２"),
        (["1", "2", "30"], "79.9 p"),
        (["$1", "$2", "$30"], "$5.00 CR"),
        (["$1", "$2", "$30"], "€5"),
        (["$1", "$2", "$30"], "$0,375"),
        (["1 m", "2 m", "30 m"], "5 mm"),
        (["1,5", "2,5", "30,5"], "1.5"),
        (["10%", "20%", "30%"], "0.3"),
        (["2024-01-03", "2024-02-03", "2024-09-03"], "03/04/2024"),
        (["2024-01-03", "2024-02-03", "2024-09-03"], "Jan-24"),
    ],
)
def test_text_that_the_query_cannot_read_stops_it(cells, other, fit, score, database):
    result = fit([{"x": cell, "n": 1} for cell in cells * 3], columns="x", missing="fill")
    with pytest.raises(database.error, match=r"Column x: .*Store"):
        score(SavedModel.of(result), [{"x": cell} for cell in [*cells, other]], {"x": "text"})


@pytest.mark.parametrize(
    ("cells", "right", "wrong"),
    [
        (["5%", "39%", "42%", "90%"], [5, 39, 42, 90], [0.05, 0.39, 0.42, 0.9]),
        (["0:30:00", "0:45:00", "3:00:00", "4:00:00"], [1800, 2700, 10800, 14400], [0.5, 3, 4]),
    ],
)
def test_numbers_in_a_larger_unit_stop_the_query(cells, right, wrong, assert_as_the_fit, database):
    assert_as_the_fit(cells, right, "double")
    with pytest.raises(database.error, match="far smaller than in the fit"):
        assert_as_the_fit(cells, wrong, "double")


@pytest.mark.parametrize("kind", ["decimal(18,4)", "double", "float"])
def test_codes_and_answers_stored_with_decimals(kind, assert_as_the_fit):
    assert_as_the_fit(["1", "10", "2.5", "-3"], [1, 10, 2.5, -3], kind, kinds={"x": "category"})
    assert_as_the_fit(["Yes", "No", "No"], [1, 0, 0], kind)
    assert_as_the_fit(["Yes", "No", "No"], [1, 0, 0], kind, kinds={"x": "number"})


def test_ordered_ratings(assert_as_the_fit, database):
    steps = ["Très mal", "Mal", "Bien", "Très bien"]
    cells, orders = [*steps, "Sans avis", ""], {"x": steps}
    assert_as_the_fit(cells, [cell.upper() for cell in cells], orders=orders)
    with pytest.raises(database.error, match="Store it as words"):
        assert_as_the_fit(cells, [1, 2, 3, 4], "int", orders=orders)
    assert_as_the_fit(["3", "1", "2"], [3, 1, 2], "decimal(18,4)", orders={"x": [2, 3, 1]})


def test_durations_stored_as_intervals(assert_as_the_fit, database):
    if database.dialect in ("duckdb", "postgres"):
        assert_as_the_fit(["0:27:16", "0:30:00", "1:07:45", "3:10:00"], kind="interval")
    else:
        assert_as_the_fit(["0:27:16", "0:30:00", "1:07:45"], [1636, 1800, 4065], "int")


def test_versions_are_not_numbers(assert_as_the_fit):
    assert_as_the_fit(["1.1", "1.10", "1.1"], kinds={"x": "category"})


def test_a_missing_mark_in_a_real_column(assert_as_the_fit):
    cells = [1.5, 2.5, 40.25, 99.9]
    result = assert_as_the_fit(cells, kind="float", missing_values={"x": ["99.9"]})
    assert result.labels[3] == -1


@pytest.mark.parametrize("kind", ["timestamptz", "text"])
def test_a_moment_is_the_same_in_any_zone(kind, assert_as_the_fit):
    cells = [f"2024-03-01 {hour:02}:30:00+02:00" for hour in (1, 2, 5, 6, 9, 10)]
    assert_as_the_fit(cells, kind=kind)


@pytest.mark.parametrize("kind", ["timestampntz", "text"])
def test_a_time_without_a_zone_stays_as_it_is(kind, assert_as_the_fit):
    assert_as_the_fit([f"2024-03-01 {hour:02}:30:00" for hour in (1, 2, 5, 6, 9, 10)], kind=kind)


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["Straße", "Weg", "Weg"], ["STRASSE", "weg\t", "WEG\r"]),
        (["STRASSE", "Weg", "Weg"], ["Straße", "\u00a0Weg", "Weg"]),
        (["Łódź", "Нижний Новгород", "οδός"], ["ŁÓDŹ", "нижний новгород", "ΟΔΌΣ"]),
        (["-A", "=B", "=B"], ["'-A", "'=B", "=b"]),
    ],
)
def test_categories_in_another_case(cells, stored, assert_as_the_fit):
    assert_as_the_fit(cells, stored)


def test_a_header_keeps_its_spaces(fit, score, tmp_path):
    header = " Net  spend\u00a0($) "
    rows = [{header: x, "n": 1} for x in (1, 2, 3, 4, 5, 6, 50, 51, 52, 53, 54)]
    result = fit(rows, columns="Net spend ($)")
    save_model(result, tmp_path / "rules.kmodel")
    found = score(load_model(tmp_path / "rules.kmodel"), rows, {header: "int"})
    assert [row["cluster"] - 1 for row in found] == result.labels.tolist()


def test_sql_server_does_not_cast_blank_text(fitted):
    """It would make 0 of it, or 1 January 1900. No SQL Server runs here, so the tree is checked."""
    query = sqlglot.parse_one(scoring_sql(SavedModel.of(fitted("kmeans")), "t", "tsql"), "tsql")
    numbers = [cast for cast in query.find_all(exp.TryCast) if cast.is_type("float", "double")]
    assert numbers and all(isinstance(cast.this, exp.Nullif) for cast in numbers)
    dates = [cast for cast in query.find_all(exp.TryCast) if cast not in numbers]
    guards = (date.find_ancestor(exp.Coalesce).find_ancestor(exp.If).this for date in dates)
    assert dates and all("____-__-__%" in guard.sql() for guard in guards)


@pytest.mark.parametrize(
    ("dialect", "width", "k", "limit"),
    [
        ("bigquery", 400, 100, "BigQuery takes at most 1,000,000"),
        ("snowflake", 400, 100, "Snowflake takes at most 1,000,000"),
        ("postgres", 1700, 2, "PostgreSQL takes at most 1,664"),
        ("duckdb", 600, 100, "a query takes at most 50,000"),
    ],
)
def test_a_query_past_a_limit_is_refused(dialect, width, k, limit, fitted):
    saved = SavedModel.of(fitted("range"))
    labeller = replace(saved.model.labeller, centers=np.zeros((k, width)))
    wide = replace(saved, columns=saved.columns[:1] * width)
    with pytest.raises(UserError, match=limit):
        scoring_sql(replace(wide, model=replace(saved.model, labeller=labeller)), "t", dialect)


@pytest.mark.parametrize("limit", ["most_bytes", "most_columns", "most_names_and_constants"])
def test_the_written_query_is_measured_too(limit, fitted, monkeypatch):
    low = {limit: 1_000 if limit == "most_bytes" else 6}
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], **low))
    with pytest.raises(UserError, match="DuckDB takes at most"):
        scoring_sql(SavedModel.of(fitted("kmeans")), "t")


def test_redirected_output_is_utf_8_under_any_code_page(fit, tmp_path):
    save_model(fit([{"city": city} for city in ("Łódź", "Gdańsk") * 6]), tmp_path / "a.kmodel")
    command = [
        sys.executable,
        "-m",
        "kmeans_cli.main",
        "sql",
        tmp_path / "a.kmodel",
        "--table=t",
        "--label-column=grupa",
    ]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, env=windows, capture_output=True, check=True).stdout
    assert "'łódź'" in printed.decode("utf-8") and b'"grupa_name"' in printed
