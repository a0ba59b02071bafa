"""From a database's order lines to labelled customers, by mouse."""

import zipfile

import pytest
from PySide6.QtCore import QPoint, QSettings
from PySide6.QtWidgets import QApplication

from kmeans_core.shape.steps import Filter
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases import connection
from kmeans_gui.dialogs.new_data import NewDataDialog
from tests import shop
from tests.gui.driver import spin, wait_until
from tests.gui.shaping_driver import Shaper

PASSWORD = "Xylophone-73"
LINES = shop.order_lines()


@pytest.fixture(scope="module")
def login(server):
    server.run(f"CREATE ROLE analyst LOGIN PASSWORD '{PASSWORD}'")
    return server.url("analyst", PASSWORD)


@pytest.fixture(autouse=True)
def orders(server, login, new_run, monkeypatch):
    server.load("orders", shop.LINES, LINES)
    server.load("goods", shop.PRODUCTS, shop.products())
    server.run("GRANT SELECT ON orders, goods TO analyst")
    monkeypatch.setattr(limits, "DATABASE_ROWS", 400)
    monkeypatch.setattr(limits, "DATABASE_SAMPLE_ROWS", 300)


def dialog_of(studio):
    studio.settle()
    return QApplication.activeModalWidget()


def paste(field, words):
    QApplication.clipboard().setText(words)
    field.selectAll()
    field.paste()


def pick(studio, dialog, name):
    items = map(dialog.tables.item, range(dialog.tables.count()))
    item = next(item for item in items if item.text() == name)
    studio.click(dialog.tables.viewport(), dialog.tables.visualItemRect(item).center())


def connected(studio, url):
    studio.act("Open database")
    dialog = dialog_of(studio)
    paste(dialog.login.server, url)
    studio.click(dialog.login.connect_button)
    return dialog


def customers(studio, url):
    """Open the orders, and make one row for each customer."""
    dialog = connected(studio, url)
    pick(studio, dialog, "orders")
    studio.click(dialog.go)
    shaper = Shaper(studio)
    shaper.show()
    shaper.add("Summarise")
    studio.pick(shaper.dialog.per, "customer")
    assert "preview is of the sample" in shaper.dialog.outcome.text()
    shaper.ok()
    return shaper


def test_the_job_leaves_the_password_in_no_file(
    studio, login, server, user_folders, tmp_path, caplog
):
    shaper = customers(studio, login)
    n_customers = len({row[1] for row in LINES} - {None})
    assert studio.result.table.n_rows == n_customers and not studio.result.table.source_rows

    shaper.add("Table")
    shaper.choose("On the lines before the summary…")
    pick(studio, dialog := dialog_of(studio), "goods")
    studio.click(dialog.go)
    assert [(line.own.key, line.theirs.key) for line in shaper.dialog.key_lines] == [("sku", "sku")]
    shaper.ok()
    assert [bool(step.join) for step in studio.document.recipe.steps] == [True, False]

    studio.act("SQL")
    sql = dialog_of(studio)
    assert (sql.table.text(), sql.dialect.key) == ("orders", "postgres")
    studio.click(sql.as_view, QPoint(6, sql.as_view.height() // 2))
    studio.answers.append(tmp_path / "view.sql")
    studio.click(sql.save)
    sql.reject()
    server.run((tmp_path / "view.sql").read_text())
    sizes = server.rows_of("SELECT COUNT(*) FROM orders_clusters GROUP BY cluster ORDER BY cluster")
    assert [row["count"] for row in sizes] == list(studio.result.sizes)

    studio.controller.recovery._back_up()
    wait_until(lambda: list(user_folders.rglob("unsaved*.kmeans")))
    backup = next(user_folders.rglob("unsaved*.kmeans")).read_bytes()
    (tmp_path / "backup.kmeans").write_bytes(backup)
    studio.act("Export", tmp_path / "customers.xlsx")
    studio.act("Report", tmp_path / "report.html")
    studio.act("Save model", tmp_path / "shop.kmodel")
    studio.act("Save", tmp_path / "shop.kmeans")
    studio.act("Copy as command")
    command = QApplication.clipboard().text()
    assert "--database" in command and PASSWORD not in command + caplog.text

    server.run("DELETE FROM orders WHERE customer = 5001")
    studio.act("New data")
    studio.click(dialog_of(studio).go)
    studio.window.findChild(NewDataDialog).accept()
    studio.settle()
    assert studio.result.table.n_rows == n_customers - 1
    assert studio.result.earlier.id_column == "customer"

    QSettings().sync()
    files = [path for path in (*tmp_path.rglob("*"), *user_folders.rglob("*")) if path.is_file()]
    assert {".kmeans", ".kmodel", ".xlsx", ".html", ".sql", ".ini"} <= {f.suffix for f in files}
    for file in files:
        contents = [file.read_bytes()]
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                contents += map(archive.read, archive.namelist())
        spellings = [PASSWORD.encode(encoding) for encoding in ("utf-8", "utf-16-le")]
        assert not any(word in content for word in spellings for content in contents), file
    assert server.folder not in (tmp_path / "report.html").read_text().replace("%2F", "/")


def test_a_project_asks_before_it_connects(studio, login, new_run, monkeypatch, tmp_path):
    shaper = customers(studio, login)
    studio.act("Save", tmp_path / "shop.kmeans")
    labels, logins, driver = studio.result.labels.tolist(), [], connection.AdbcPostgres
    new_run()
    monkeypatch.setattr(
        connection, "AdbcPostgres", lambda *given: logins.append(1) or driver(*given)
    )
    studio.open(tmp_path / "shop.kmeans")
    studio.settle(scores=True)
    assert studio.result.labels.tolist() == labels
    assert "the table orders at postgresql://analyst@" in studio.notices["not-connected"].text

    shaper.notice("not-connected", "Connect…")
    dialog = dialog_of(studio)
    assert not logins and not dialog.go.isEnabled()
    studio.click(dialog.login.connect_button)
    assert "A password is needed" in dialog.summary.text()
    paste(dialog.login.password, PASSWORD)
    studio.click(dialog.login.connect_button)
    studio.click(dialog.go)
    assert "connected" in studio.notices and studio.result.labels.tolist() == labels


def test_a_pasted_query_has_a_preview_and_a_fault_leaves_the_work(studio, login, server):
    dialog = connected(studio, login)
    assert PASSWORD not in dialog.login.server.text() and dialog.login.user.text() == "analyst"
    pick(studio, dialog, "Write a query…")
    paste(dialog.query, "DROP TABLE orders")
    studio.click(dialog.try_query)
    assert "only reads" in dialog.summary.text()
    paste(dialog.query, "SELECT sku, quantity, price FROM orders WHERE quantity > 0;")
    studio.click(dialog.try_query)
    assert dialog.summary.text() == "The first 100 rows, with 3 columns."
    studio.click(dialog.go)
    before = studio.result
    assert "sample" in studio.notices and before.table.n_rows == 300

    server.run("REVOKE SELECT ON orders FROM analyst")
    studio.document.edit_recipe("Filter", steps=(Filter("price > 5"),))
    studio.settle()
    spin()
    assert "no permission" in studio.notices["error"].text
    assert studio.result is before and not studio.document.recipe.steps
