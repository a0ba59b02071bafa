"""Whatever is particular to a database, the query agrees with the app or stops."""

from dataclasses import replace
from unicodedata import normalize

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

import kmeans_core
from kmeans_core.base.sql_dialects import DIALECTS, DUCKDB
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from tests.databases import Database

TYPES = {"Who": "text", "Town": "text", "Other": "text", "Amount": "double"}
TOWNS = ["Süd", "Île-de-Ré", "Москва", "Αθήνας", "Straße", "Łódź Żółć", "Izmir"]


def any_case(word, random):
    return "".join(letter.upper() if random.random() < 0.5 else letter for letter in word)


@pytest.fixture(scope="module")
def lines():
    """Forty customers' lines, with every text in a random mix of cases."""
    random = np.random.default_rng(0)
    who = np.arange(240) % 40
    towns = [TOWNS[(n + random.integers(1 + n % 3)) % len(TOWNS)] for n in who]
    texts = {"Who": [f"zoë{n}@exämple.org" for n in who], "Town": towns}
    texts["Other"] = [TOWNS[n % len(TOWNS)] for n in who]
    frame = pd.DataFrame({k: [any_case(w, random) for w in words] for k, words in texts.items()})
    return frame.assign(Amount=random.integers(1, 140, len(who)).astype(float))


def answer(database, result, frame, types=TYPES):
    sql = kmeans_core.sql(result, "lines", database.dialect, private=True)
    return pd.DataFrame(database.answer("lines", types, frame.to_numpy().tolist(), sql))


def assert_as_the_app(database, frame, steps, columns):
    result = kmeans_core.cluster(frame, 2, steps=steps, columns=columns, log=[])
    found = answer(database, result, frame)
    numbers = [name for name in columns if result.table.column(name).numbers is not None]
    ours = np.column_stack([result.labels + 1, *(result.table.column(n).numbers for n in numbers)])
    theirs = found[["cluster", *numbers]].to_numpy(float)
    assert sorted(theirs.round(6).tolist()) == sorted(ours.round(6).tolist())


def test_sued_in_two_cases_is_one_town(database):
    towns = [("Süd", "SÜD"), ("Süd", "Nord")] * 10
    rows = [[f"c{n}", town, "", 1.0] for n, pair in enumerate(towns) for town in pair]
    frame = pd.DataFrame(rows, columns=[*TYPES])
    step = Summarise("Who", (Aggregate("Towns", "distinct(Town)"),))
    result = kmeans_core.cluster(frame, 2, steps=[step], columns=["Towns"], log=[])
    found = answer(database, result, frame).set_index("Who").Towns
    assert [found[f"c{n}"] for n in range(20)] == [1, 2] * 10


PER_CUSTOMER = (
    Aggregate("Towns", "distinct(Town)"),
    Aggregate("Starts", "distinct(left(Town, 2))"),
    Aggregate("Home", "if(isblank(only(Town)), 0, 1)"),
    Aggregate("Spend", "sum(Amount)"),
)


@pytest.mark.parametrize(
    ("steps", "columns"),
    [
        ([], ["Town", "Amount"]),
        ([Summarise("Who", PER_CUSTOMER)], [summary.name for summary in PER_CUSTOMER]),
        ([Filter("Town in ('москва', 'łódź żółć') or Town contains 'RÉ'")], ["Amount"]),
        ([Compute("Same", "if(Town = Other, 1, 0)")], ["Same", "Amount"]),
        ([Compute("z", "zscore(Amount, Town)")], ["z"]),
    ],
    ids=["category", "summary", "filter", "two columns", "zscore"],
)
def test_accented_text_in_any_case(database, lines, steps, columns):
    assert_as_the_app(database, lines, steps, columns)


def test_an_accent_apart_from_its_letter_stops_the_query(database, lines):
    result = kmeans_core.cluster(lines, 2, where="Town <> 'süd'", columns=["Amount"])
    apart = lines.assign(Town=[normalize("NFD", town) for town in lines.Town])
    with pytest.raises(database.error, match="accents joined"):
        answer(database, result, apart)


def test_full_width_letters_stop_the_query_unless_they_are_exact_ids(database, lines):
    wide = lines.assign(Town=lines.Town.str.replace("d", "\N{FULLWIDTH LATIN SMALL LETTER D}"))
    result = kmeans_core.cluster(wide, 2, where="Town <> 'süd'", columns=["Amount"])
    with pytest.raises(database.error, match="full-width"):
        answer(database, result, wide)
    result = kmeans_core.cluster(wide, 2, per="Town", summary="n=sum(Amount)", columns=["n"])
    assert len(answer(database, result, wide)) == result.table.n_rows


def bands(count, column="Amount"):
    tests = "".join(f"if({column} < {4 * n}, {n}, " for n in range(1, count + 1))
    return f"{tests}0{')' * count}"


def nested_steps(count):
    summaries = (Aggregate("Band", f"sum({bands(count)})"), Aggregate("Mean", "mean(Amount)"))
    return [
        Filter(f"{bands(count)} <> 2"),
        Summarise("Who", summaries),
        Compute("Top", bands(count, "Mean")),
    ]


@pytest.mark.parametrize("count", [13, 30])
def test_nested_ifs(database, lines, count):
    assert_as_the_app(database, lines, nested_steps(count), ["Band", "Top"])


def sql_server_query(frame, **settings):
    result = kmeans_core.cluster(frame, 2, log=[], **settings)
    return sqlglot.parse_one(kmeans_core.sql(result, "lines", "tsql", private=True), "tsql")


def test_sql_server_gets_no_case_over_ten_deep(lines):
    def depth(node):
        is_case = isinstance(node, exp.Case | exp.Coalesce | exp.Nullif)
        return is_case + max(map(depth, node.iter_expressions()), default=0)

    assert depth(sql_server_query(lines, steps=nested_steps(30), columns=["Band", "Top"])) <= 10


def test_sql_server_writes_a_float_id_with_all_its_digits(lines):
    frame = lines.assign(Who=1_234_500.0 + np.arange(len(lines)) % 40)
    query = sql_server_query(frame, steps=[Summarise("Who", PER_CUSTOMER[-1:])], columns=["Spend"])
    casts = [c for c in query.find_all(exp.Cast) if c.this.name == "Who" and c.is_type("nvarchar")]
    assert casts and all("G16" in cast.find_ancestor(exp.Case).sql("tsql") for cast in casts)


def test_a_unit_is_read_where_length_ignores_trailing_spaces(monkeypatch):
    """DuckDB stands in for SQL Server, with a LENGTH that works like its LEN."""
    trait = DIALECTS["tsql"].length_ignores_trailing_spaces
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DUCKDB, length_ignores_trailing_spaces=trait))
    frame = pd.DataFrame({"Weight": [f"{70.5 + n % 2 * 30 + n / 10:.1f} kg" for n in range(30)]})
    result = kmeans_core.cluster(frame, 2, columns=["Weight"])
    with duckdb.connect() as connection:
        connection.execute("CREATE MACRO length(x) AS len(rtrim(x))")
        assert connection.sql("SELECT length('a ')").fetchall() == [(1,)]
        database = Database("duckdb", connection, duckdb.Error)
        found = answer(database, result, frame, {"Weight": "text"})
    assert found.cluster.tolist() == (result.labels + 1).tolist()


def test_money(database):
    """Only PostgreSQL has the type. The others store a decimal."""
    frame = pd.DataFrame({"Price": [n % 2 * 2_000 - 40.25 + n for n in range(30)]})
    result = kmeans_core.cluster(frame, 2, columns=["Price"], log=[])
    kind = exp.DType.MONEY if database.dialect == "postgres" else "decimal(10, 2)"
    found = answer(database, result, frame.astype(str), {"Price": kind})
    assert found.cluster.tolist() == (result.labels + 1).tolist()
