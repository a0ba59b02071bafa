import sqlite3
from contextlib import closing

import pandas as pd
from PySide6.QtWidgets import QApplication

import kmeans_core
from kmeans_gui.dialogs.sql import SqlDialog


def test_copy_keeps_no_break_spaces_and_the_new_columns_name(studio, tmp_path):
    rows = pd.DataFrame(
        {"net\u00a0pay": [1.5, 2.5, 3.5, 50.5, 51.5] * 4, "age": [20, 21, 23, 60, 61] * 4}
    )
    rows.to_csv(tmp_path / "staff.csv", index=False)
    studio.open(tmp_path / "staff.csv")
    studio.act("SQL")
    dialog = QApplication.activeModalWidget()
    dialog.label_column.setText("segment")
    studio.pick(dialog.dialect, "sqlite")
    studio.click(dialog.copy)
    dialog.reject()
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("staff", database, index=False)
        scored = pd.read_sql(QApplication.clipboard().text(), database)
    assert scored.segment.tolist() == (studio.result.labels + 1).tolist()


def test_a_query_that_names_a_rare_value_must_be_made_private(studio):
    towns = ["Vik"] * 2 + ["Oslo", "Bergen"] * 29
    frame = pd.DataFrame({"town": towns, "spend": range(60)})
    result = kmeans_core.cluster(frame, 2, where="town <> 'Vik'", columns=["spend"])
    dialog = SqlDialog(studio.window, studio.document.jobs, result)
    dialog.show()
    studio.settle()
    assert "private query" in dialog.sql.toPlainText() and not dialog.copy.isEnabled()
    dialog.private.click()
    studio.settle()
    assert "'vik'" in dialog.sql.toPlainText() and dialog.copy.isEnabled()
    dialog.close()
