"""A database runs the steps on a table that is too large to fetch, with the result of a CSV."""

import random
from itertools import chain

import numpy as np
import pytest

import kmeans_core
from kmeans_core import database
from kmeans_core.base.notices import UserError
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.pushdown.whole_table import FETCHED_ALL
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.assist.conditions import selected
from kmeans_core.shape.steps import Aggregate, Filter, Summarise
from kmeans_core.tables import limits
from kmeans_core.tables.read import read_table
from tests import shop

pytestmark = pytest.mark.usefixtures("new_run")
LINES = shop.order_lines()
PLAIN = {"scale": "zscore", "distance": "plain"}

BEFORE = [
    ["--where", "quantity > 0"],
    ["--where", "region <> 'East' or price > 20"],
    ["--where", "sold >= date('2024-03-01') and weight is not blank"],
    ["--where", "zscore(price, region) < 2"],
    ["--where", "ntile(weight, 5) > 1"],
]
SUMMARIES = [
    ["--summary", "Orders=distinct(invoice)"],
    ["--summary", "Kinds=distinct(sku)"],
    ["--summary", "Recency=days_since(max(sold))"],
    ["--summary", "Span=max(paid_at) - min(paid_at)"],
    ["--summary", "Typical=median(price)"],
    ["--summary", "Varies=stdev(weight)"],
    ["--summary", "Top=percentile(price, 90%)"],
    ["--summary", "Latest=last(price, paid_at)"],
    ["--summary", "Usual=mode(quantity)"],
    ["--summary", "Home=only(region)"],
    ["--summary", "Relative=mean(zscore(weight, region))"],
    ["--spread", "region=sum(quantity)"],
    ["--spread", "month(sold)=count()"],
]
EXTRAS = [
    (["--join", "products", "--on", "sku"], ["--summary", "Cost=sum(quantity * cost)"]),
    (["--join", "people", "--on", "customer"], ["--summary", "Age=max(age)"]),
    (["--ticks", "tags"], ["--summary", "Gifts=sum([gift (tags)])"]),
    (["--add", "Band=ntile(price, 4)"], ["--summary", "Dear=mean(Band)"]),
    (["--add", "Old=days_since(sold)"], ["--summary", "Oldest=max(Old)"]),
]
AFTER = [[], ["--where", "Spend > 20"], ["--add", "Fifth=ntile(Spend, 5)"]]


@pytest.fixture(scope="module")
def folder(server, tmp_path_factory):
    """Holds the shop as CSV files, and puts the same tables in the database."""
    folder = tmp_path_factory.mktemp("shop")
    people = [(5000 + n, 20 + n % 50) for n in range(140)]
    for name, columns, rows in (
        ("lines", shop.LINES, LINES),
        ("products", shop.PRODUCTS, shop.products()),
        ("people", "customer integer, age integer", people),
    ):
        server.load(name, columns, rows)
        shop.write_csv(folder / f"{name}.csv", columns, rows)
    return folder


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """Makes the shop's lines too many to fetch, but not its customers."""
    monkeypatch.setattr(limits, "DATABASE_ROWS", 400)
    monkeypatch.setattr(limits, "DATABASE_SAMPLE_ROWS", 300)


def by_id(result, name):
    """Return the labels and each column's values, in the order of the ids."""
    ids = [text.lower() for text in result.table.column(name).texts(range(result.table.n_rows))]
    order, values = np.argsort(ids), {}
    for column in result.table.columns:
        if column.numbers is None:
            values[column.name] = [text.strip().lower() for text in column.texts(order)]
        else:
            values[column.name] = pytest.approx(column.numbers[order], rel=1e-11, nan_ok=True)
    return result.labels[order].tolist(), values


def assert_same(result, expected, name):
    (labels, values), (their_labels, theirs) = by_id(result, name), by_id(expected, name)
    assert values.keys() == theirs.keys()
    for column, own in values.items():
        assert getattr(own, "expected", own) == theirs[column], column
    assert labels == their_labels


@pytest.mark.parametrize("seed", range(7))
def test_a_mix_of_steps_gives_the_clusters_of_the_csv(seed, server, folder, cli, tmp_path):
    draw = random.Random(seed)
    per, (extra, its_summary) = ("customer", "email")[seed % 3 == 2], EXTRAS[seed % len(EXTRAS)]
    steps = [*extra, *chain(*draw.sample(BEFORE, seed % 3)), "--per", per]
    steps += ["--summary", "Spend=sum(quantity * price)", *its_summary]
    steps += chain(*sorted({tuple(SUMMARIES[seed]), tuple(SUMMARIES[-1 - seed])}, reverse=True))
    steps += [*draw.choice(AFTER), "-k", "3", "--scale", "zscore", "--distance", "plain"]
    url = "odbc://test@Shop" if seed % 2 else server.url()
    files = [f"{folder}/{w}.csv" if w in ("products", "people") else w for w in steps]
    results = []
    for words in ["--database", url, "--table", "lines", *steps], [folder / "lines.csv", *files]:
        finished = cli(
            "cluster", *words, "-o", tmp_path / "out.csv", "--save", tmp_path / "p.kmeans"
        )
        assert finished.status == 0, finished.err
        assert "all rows were fetched" not in finished.err
        results.append(kmeans_core.load(tmp_path / "p.kmeans"))
    assert results[0].source.n_rows == 300 and results[0].working.is_from_database
    assert_same(*results, per)


def test_the_suggested_summary_counts_all_rows(server, folder):
    result = kmeans_core.cluster(database(server.url(), "lines"), 3, per="customer")
    steps = result.working.steps
    expected = kmeans_core.cluster(folder / "lines.csv", 3, steps=steps)
    assert_same(result, expected, "customer")
    said, theirs = ({n.name: n.text for n in r.working.notices} for r in (result, expected))
    assert said["no-id"] == theirs["no-id"] and FETCHED_ALL not in said


def test_a_filter_finds_rows_that_the_sample_lacks(server, folder):
    input, settings = database(server.url(), "lines"), {"columns": ["price", "quantity"]}
    result = kmeans_core.cluster(input, 2, where="sku = 'P07' and region = 'North'", **settings)
    wanted = [row for row in LINES if row[3] == "P07" and row[9].strip().lower() == "north"]
    assert (result.table.n_rows, result.table.source_rows) == (len(wanted), None)
    assert result.table.column("price").cells.to_pylist() == [row[7] for row in wanted]
    with pytest.raises(UserError, match="No row meets"):
        kmeans_core.cluster(input, 2, where="price < 0", **settings)


def test_a_working_table_that_is_too_large_is_a_sample_and_says_so(server, folder, tmp_path):
    input = database(server.url(), "lines")
    rows = kmeans_core.cluster(input, 2, where="quantity > 0", columns=["price", "quantity"])
    n_rows = sum(row[6] > 0 for row in LINES)
    assert (rows.table.n_rows, rows.table.source_rows) == (300, n_rows)
    assert f"300 of the {n_rows:,} rows" in rows.table.notices[0].text
    kmeans_core.export(rows, tmp_path / "all.csv")
    assert len((tmp_path / "all.csv").read_text().splitlines()) == 1 + n_rows

    steps = {"per": "invoice", "summary": {"Items": "sum(quantity)", "Top": "max(price)"}}
    first, second = (kmeans_core.cluster(input, 2, **steps) for _ in range(2))
    items = {}
    for row in LINES:
        items[row[0]] = items.get(row[0], 0) + row[6]
    invoices = first.table.column("invoice").cells.to_pylist()
    assert (len(invoices), first.table.source_rows) == (400, len(items))
    assert invoices == second.table.column("invoice").cells.to_pylist()
    assert first.table.column("Items").numbers.tolist() == [items[n] for n in invoices]


def test_the_app_runs_what_the_database_cannot(server, folder):
    steps = {"join": folder / "products.csv", "where": "cost > 0.6", "per": "customer"}
    steps["summary"] = {"Cost": "sum(quantity * cost)", "Lines": "count()"}
    result = kmeans_core.cluster(database(server.url(), "lines"), 3, **steps)
    assert_same(result, kmeans_core.cluster(folder / "lines.csv", 3, **steps), "customer")
    (notice,) = (n for n in result.notices if n.name == FETCHED_ALL)
    assert "products.csv is not in the database" in notice.text


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("uuid", lambda n, line: f"{n:08x}-0000-4000-8000-00000000000a"),
        ("text", lambda n, line: str(n)),
        ("text", lambda n, line: ("N/A", f" {n}", f"{n}.0", str(n))[min(line % 9, 3)]),
    ],
    ids=["uuid", "tidy", "untidy"],
)
def test_ids_of_other_types_make_the_same_groups(kind, written, server, tmp_path):
    rows = [(written(r[1], at), r[6], r[7]) for at, r in enumerate(LINES) if r[1]]
    server.load("ids", columns := f"who {kind}, quantity integer, price numeric", rows)
    steps = {"per": "who", "summary": {"Items": "sum(quantity)", "Top": "max(price)"}} | PLAIN
    result = kmeans_core.cluster(database(server.url(), "ids"), 3, **steps)
    expected = kmeans_core.cluster(shop.write_csv(tmp_path / "ids.csv", columns, rows), 3, **steps)

    def groups(each):
        columns = (each.table.column(name).numbers for name in ("Items", "Top"))
        return sorted(zip(*columns, each.labels, strict=True))

    assert groups(result) == groups(expected)
    assert FETCHED_ALL not in [notice.name for notice in result.notices]


def test_a_joined_table_is_summarised_in_the_database(server, folder):
    calls = [(5000 + n % 90, n % 7 + 0.5) for n in range(200)]
    server.load("calls", columns := "customer integer, minutes real", calls)
    results = []
    for lines, other in (
        (database(server.url(), "lines"), "calls"),
        (folder / "lines.csv", shop.write_csv(folder / "calls.csv", columns, calls)),
    ):
        steps = {"join": other, "on": "customer", "join_summary": {"Talk": "sum(minutes)"}}
        steps |= {"where": "Talk < 9", "per": "customer", "summary": {"Items": "sum(quantity)"}}
        results.append(kmeans_core.cluster(lines, 2, **steps, **PLAIN))
    assert_same(*results, "customer")
    assert FETCHED_ALL not in [notice.name for notice in results[0].notices]


def test_customers_are_followed_from_one_answer_to_the_next(server, folder):
    tables = WorkingTables(read_table(database(server.url(), "lines")))
    summary = Summarise("customer", (Aggregate("Items", "sum(quantity)"),))
    before, after = (
        tables.get(Recipe((), steps=steps))
        for steps in [(summary,), (Filter("price > 20"), summary)]
    )
    places = RowMap.between(before, after).places
    earlier, later = (each.table.column("customer").numbers for each in (before, after))
    assert earlier[places >= 0].tolist() == later[places[places >= 0]].tolist() == later.tolist()
    assert len(later) < len(earlier)
    with pytest.raises(UserError, match="no lasting numbers"):
        selected(after, [0], keep=False)


def test_every_line_can_be_labelled(server, folder, tmp_path):
    steps = {"per": "customer", "summary": {"Items": "sum(quantity)", "Top": "max(price)"}}
    result = kmeans_core.cluster(database(server.url(), "lines"), 3, **steps)
    kmeans_core.export(result, tmp_path / "lines.csv", label_source=True)
    lines = [line.split(",") for line in (tmp_path / "lines.csv").read_text().splitlines()]
    place = lines[0].index("cluster")
    ids = map(str, result.table.column("customer").cells.to_pylist())
    expected = dict(zip(ids, map(str, result.labels + 1), strict=True)) | {"": ""}
    assert len(lines) == 1 + len(LINES)
    assert all(line[place] == expected[line[1]] for line in lines[1:])
