"""Excel has no dates before 1900, so the report's workbook writes them as text."""

import openpyxl
import pandas as pd

from kmeans_core import cluster
from kmeans_gui.report.headless import write_report


def test_a_date_before_1900_is_text_and_a_later_one_a_date(application, tmp_path):
    born = ["1850-06-01"] * 20 + ["1990-06-01"] * 20
    frame = pd.DataFrame({"born": born, "x": [*range(20), *range(100, 120)]})
    frame.to_csv(source := tmp_path / "a.csv", index=False)
    result = cluster(source, 2, columns=["x", "born"], scale="zscore")
    write_report(result, path := tmp_path / "a.xlsx", sections=["table"])
    cells = [cell for row in openpyxl.load_workbook(path).active.values for cell in row]
    assert "1850-06-01" in cells and pd.Timestamp("1990-06-01") in cells
