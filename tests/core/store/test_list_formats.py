"""An Excel list has real dates, sensible decimals and filter arrows, and loses no value."""

from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from kmeans_core.run.clusterer import run
from kmeans_core.run.set_up import recipe_for
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.export.write import export
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.read import read_table
from kmeans_core.tables.write import write_table


@pytest.mark.parametrize(
    ("written", "value", "code"),
    [
        ("2024-03-31", datetime(2024, 3, 31), "yyyy-mm-dd"),
        ("31/03/2024 08:26", datetime(2024, 3, 31, 8, 26), "dd/mm/yyyy hh:mm"),
        ("3/31/24", datetime(2024, 3, 31), "mm/dd/yy"),
        ("31 Mar 2024", datetime(2024, 3, 31), "yyyy-mm-dd"),
        ("2024-03-31T08:26:01.25", datetime(2024, 3, 31, 8, 26, 1, 250_000), None),
        ("2024-03-31T08:26:01.123456", None, None),
        ("2024-03-31 08:26:00 +0200", None, None),
        ("2024-03-31T08:26:00Z", None, None),
        ("1899-12-31", None, None),
        ("2024-03", None, None),
        ("Mar 2024", None, None),
    ],
)
def test_a_written_date_becomes_a_date_only_if_nothing_is_lost(tmp_path, written, value, code):
    (tmp_path / "t.csv").write_text(f"when;n\n{written};1\n{written};2\nNA;3\n")
    table = read_table(tmp_path / "t.csv")
    write_table(table, {}, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert (table.columns[0].kind, sheet["A2"].value) == ("date", value or written)
    assert (sheet["A4"].value, sheet.auto_filter.ref) == ("NA", "A1:B4")
    assert code in (None, sheet["A2"].number_format)
    again = read_table(tmp_path / "t.xlsx").columns[0].numbers
    np.testing.assert_allclose(again, table.columns[0].numbers, rtol=0, atol=1e-8)


def test_formats_show_in_the_lists_and_the_model_reads_those_again(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Web share": rng.random(60).round(3), "Spend": rng.gamma(2, 90, 60)})
    frame = frame.round({"Spend": 2}).assign(Visits=rng.integers(1, 9, 60))
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = read_table(tmp_path / "t.csv")
    given = {"add": "Each=Spend / Visits", "format": {"Spend": "£"}, "rows_are": "shops", "k": 2}
    result = run(table, recipe_for(table, columns=["Web share", "Spend"], log=[], **given))
    export(result, tmp_path / "all.xlsx")
    book = openpyxl.load_workbook(tmp_path / "all.xlsx")
    codes = {top.value: cell.number_format for top, cell in zip(*book["Data"]["1:2"], strict=True)}
    shown = [codes[name] for name in ("Web share", "Spend", "Visits", "Each")]
    assert shown == ["#,##0.0%", '"£"#,##0.00', "General", "#,##0.00"]
    back = pd.read_excel(tmp_path / "all.xlsx", engine="openpyxl")
    pd.testing.assert_frame_equal(back[frame.columns], frame, check_exact=True)
    assert (book["Centres"]["D2"].value, book["Centres"]["D5"].number_format) == (
        "All shops",
        "#,##0.0%",
    )

    apply_to_file(SavedModel.of(result), tmp_path / "all.xlsx", tmp_path / "again.csv")
    assert pd.read_csv(tmp_path / "again.csv").cluster_2.tolist() == back.cluster.tolist()

    export(result, tmp_path / "lists.xlsx", split_by_cluster=True)
    sheets = openpyxl.load_workbook(tmp_path / "lists.xlsx").worksheets[:2]
    assert [s.auto_filter.ref for s in sheets] == [f"A1:H{size + 1}" for size in result.sizes]
