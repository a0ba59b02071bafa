import sqlite3
from contextlib import closing

import pandas as pd
from PySide6.QtWidgets import QApplication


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
