"""The window opens several files or sheets as one table, and appends new ones."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel

import kmeans_core
from kmeans_core.store.project import load_project
from kmeans_gui.dialogs.import_options import ALL_SHEETS, ImportDialog
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.shaping.step_bar import StepBar
from tests.gui.driver import LEFT, wait_until


def lines(month):
    random = np.random.default_rng(month)
    who = random.integers(100, 140, 50)
    days = pd.Timestamp(2024, month, 1) + pd.to_timedelta(np.arange(50) % 28, "D")
    paid = (random.normal(20, 2, 50) + 300 * (who % 2)).round(2)
    return pd.DataFrame({"CustomerID": who, "Day": days, "Paid": paid})


@pytest.fixture
def months(tmp_path):
    (folder := tmp_path / "months").mkdir()
    for month in (9, 10, 11):
        lines(month).to_csv(folder / f"m{month}.csv", index=False)
    return [folder / f"m{month}.csv" for month in (9, 10, 11)]


def drop(studio, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(studio.window, QDragEnterEvent(QPointF(9, 9).toPoint(), *how))
    QApplication.sendEvent(studio.window, QDropEvent(QPointF(9, 9), *how))
    studio.settle()


def sources(table):
    return [*dict.fromkeys(table.column("Source").texts(range(table.n_rows)))]


def test_dropped_files_are_stacked_and_a_bad_one_changes_nothing(studio, months, tmp_path):
    drop(studio, *reversed(months))
    table = studio.document.source_table
    assert sources(table) == ["m9.csv", "m10.csv", "m11.csv"]
    studio.document.show_page("Data")
    studio.settle()
    bar = studio.window.findChild(StepBar)
    assert "3 files" in [label.text() for label in bar.findChildren(QLabel)]
    studio.act("Apply to file", months[1:], tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").Source.value_counts().tolist() == [50, 50]

    months[1].write_text("%PDF")
    drop(studio, months[0].parent)
    assert studio.document.source_table is table
    assert any(notice.text.startswith("m10.csv is a PDF") for notice in studio.notices.values())


def test_all_sheets_are_a_notices_button_and_an_import_option(studio, tmp_path):
    with pd.ExcelWriter(tmp_path / "year.xlsx", engine="openpyxl") as book:
        for month, name in enumerate(("Jan", "Feb"), 1):
            lines(month).to_excel(book, sheet_name=name, index=False)
    studio.open(tmp_path / "year.xlsx")
    studio.press_notice("several-sheets", "Stack all sheets")
    assert sources(studio.document.source_table) == ["Jan", "Feb"]
    studio.act("Import options")
    dialog = studio.window.findChild(ImportDialog)
    assert dialog.choices["sheet"].key is ALL_SHEETS
    studio.pick(dialog.choices["sheet"], "Feb")
    dialog.accept()
    studio.settle()
    assert studio.document.source_table.n_rows == 50


def test_the_next_month_is_appended_once_and_backed_up(studio, months, tmp_path, user_folders):
    result = kmeans_core.cluster(months[:2], 2, per="CustomerID", summary=["Spend=sum(Paid)"])
    kmeans_core.save(result, tmp_path / "work.kmeans")
    months[0].unlink(), months[1].unlink()
    studio.open(tmp_path / "work.kmeans")
    studio.act("New data", months[2])
    dialog = studio.window.findChild(NewDataDialog)
    assert dialog.append.isChecked()
    dialog.accept()
    studio.settle()
    spend = pd.concat(map(lines, (9, 10, 11))).Paid.sum()
    assert studio.result.table.column("Spend").numbers.sum() == pytest.approx(spend)

    studio.document.edited.emit()
    wait_until(lambda: list(user_folders.rglob("unsaved.kmeans")))
    backup = load_project(next(user_folders.rglob("unsaved.kmeans")))
    assert sources(backup.table) == ["m9.csv", "m10.csv", "m11.csv"]

    studio.act("New data", months[2])
    dialog = studio.window.findChildren(NewDataDialog)[-1]
    assert not dialog.append.isChecked()
    studio.click(dialog.append, dialog.append.rect().topLeft() + QPointF(8, 8).toPoint())
    dialog.accept()
    studio.settle()
    assert studio.document.source_table.n_rows == 150
    assert any("there already" in notice.text for notice in studio.notices.values())
