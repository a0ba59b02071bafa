"""Work that came from a database: its scoring query, its project, new data and its password."""

import duckdb
import pytest

import kmeans_core
from kmeans_core import database
from kmeans_core.base.notices import UserError
from kmeans_core.present.command_line import command_for
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases import connection
from tests import shop
from tests.shells import words_of

LINES = shop.order_lines()
PLAIN = {"scale": "zscore", "distance": "plain"}
CUSTOMERS = {
    "join": "stock.items",
    "where": "quantity > 0",
    "per": "customer",
    "summary": {
        "Recency": "days_since(max(sold))",
        "Orders": "distinct(invoice)",
        "Margin": "sum(quantity * (price - cost))",
    },
    **PLAIN,
}


@pytest.fixture(autouse=True)
def sales(server, new_run, monkeypatch):
    server.run("CREATE SCHEMA IF NOT EXISTS stock")
    server.load("sales", shop.LINES, LINES)
    server.load("stock.items", shop.PRODUCTS, shop.products())
    monkeypatch.setattr(limits, "DATABASE_ROWS", 400)
    monkeypatch.setattr(limits, "DATABASE_SAMPLE_ROWS", 300)
    return database(server.url(), "sales")


def labels_by(result, name):
    ids = result.table.column(name).cells.to_pylist()
    return dict(zip(ids, (result.labels + 1).tolist(), strict=True))


def test_plain_columns_make_a_short_query(server):
    rows = [(n, n % 2 * 40 + n % 9, None if n == 7 else n % 2 * 90 + n % 13) for n in range(60)]
    server.load("members", "id integer, age integer, spend money", rows)
    server.run("ALTER TABLE members ALTER spend TYPE numeric")
    input = database(server.url(), "members")
    result = kmeans_core.cluster(input, 2, columns=["age", "spend"], log=[], **PLAIN)
    query = kmeans_core.sql(result)
    assert len(query.splitlines()) < 40 and "LIKE" not in query and "TEXT" not in query
    assert {r["id"]: r["cluster"] for r in server.rows_of(query)} == labels_by(result, "id")


def test_a_duckdb_file_s_types_are_used_too(tmp_path):
    with duckdb.connect(tmp_path / "club.duckdb") as club:
        club.execute("CREATE TABLE m AS SELECT n, n % 2 * 40 + n % 9 AS a FROM range(60) t(n)")
    result = kmeans_core.cluster(tmp_path / "club.duckdb", 2, columns=["a"], **PLAIN)
    query = kmeans_core.sql(result)
    with duckdb.connect(tmp_path / "club.duckdb") as club:
        found = club.execute(f"SELECT n, cluster FROM ({query})").fetchall()
    assert "TYPEOF" not in query and dict(found) == labels_by(result, "n")


def test_a_view_labels_the_customers_in_the_database(sales, server, tmp_path, cli):
    result = kmeans_core.cluster(sales, 3, **CUSTOMERS)
    kmeans_core.save(result, tmp_path / "p.kmeans")
    server.run(view := cli("sql", tmp_path / "p.kmeans", "--view", "stock.segments").out)
    assert "'na', 'n/a'" in view  # a list of values is not spread over a line for each
    found = server.rows_of("SELECT customer, cluster FROM stock.segments")
    assert {r["customer"]: r["cluster"] for r in found} == labels_by(result, "customer")


def test_only_a_private_query_repeats_the_user_s_own(server):
    query = "SELECT * FROM sales WHERE email <> 'ann@example.com'"
    result = kmeans_core.cluster(database(server.url(), query=query), 3, **CUSTOMERS)
    with pytest.raises(UserError, match="only a private query"):
        kmeans_core.sql(result)
    found = server.rows_of(kmeans_core.sql(result, private=True))
    assert {r["customer"]: r["cluster"] for r in found} == labels_by(result, "customer")
    assert "ann@" not in command_for(result, with_folder=False)


def test_a_project_opens_without_connecting_and_asks_first(
    sales, tmp_path, new_run, monkeypatch, cli
):
    steps = CUSTOMERS | {"where": "zscore(price, region) < 2"}
    result = kmeans_core.cluster(sales, 3, **steps)
    kmeans_core.save(result, project := tmp_path / "p.kmeans")
    new_run()
    monkeypatch.setattr(connection, "AdbcPostgres", lambda *_: pytest.fail("it connected"))
    loaded = kmeans_core.load(project)
    assert labels_by(loaded, "customer") == labels_by(result, "customer")
    kmeans_core.export(loaded, tmp_path / "customers.csv")
    with pytest.raises(UserError, match="the table sales at postgresql://test@"):
        kmeans_core.export(loaded, tmp_path / "lines.csv", label_source=True)
    assert "the table sales at postgresql://test@" in cli("refresh", project).err


def test_new_data_reruns_the_query_and_shows_who_moved(sales, server, tmp_path, cli):
    result = kmeans_core.cluster(sales, 3, **CUSTOMERS)
    kmeans_core.save(result, project := tmp_path / "p.kmeans")
    server.run("""
        DELETE FROM sales WHERE customer = 5001;
        INSERT INTO sales (invoice, customer, sku, sold, quantity, price)
            SELECT n, 5003 + n % 2 * 996, 'P01', '2024-12-30', 9, 30 FROM generate_series(1, 18) n;
        UPDATE stock.items SET cost = cost * 1.01""")
    later = tmp_path / "later.kmeans"
    said = cli("refresh", project, "--database", server.url(), "--json", "--save", later).json
    assert (said["id"], said["new"], said["gone"]) == ("customer", 1, 1)
    now, before = labels_by(kmeans_core.load(later), "customer"), labels_by(result, "customer")
    assert now[5003] != before[5003] and now[5003] == now[5999]
    assert now == {r["customer"]: r["cluster"] for r in server.rows_of(kmeans_core.sql(result))}

    kmeans_core.save_model(result, model := tmp_path / "m.kmodel")
    assert server.folder not in model.read_text()
    applied = kmeans_core.apply(model, sales, tmp_path / "out.csv")
    assert list(applied.sizes) == [[*now.values()].count(n) for n in (1, 2, 3)]


def test_appending_never_drops_the_rows_behind_a_sample(sales, tmp_path):
    result = kmeans_core.cluster(sales, 3, per="customer")
    for new in sales, shop.write_csv(tmp_path / "more.csv", shop.LINES, LINES[:200]):
        with pytest.raises(UserError, match="Put all rows in the database"):
            kmeans_core.refresh(result, new, append=True)


def test_the_copied_command_repeats_the_run(sales, cli):
    result = kmeans_core.cluster(sales, 3, **CUSTOMERS)
    said = cli(*words_of(command_for(result))[1:], "--json").json
    assert [each["size"] for each in said["clusters"]] == list(result.sizes)
