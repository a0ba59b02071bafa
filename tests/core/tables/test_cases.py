"""The small tricky inputs and the public files, each with its known right reading."""

import csv
import subprocess
import sys
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from kmeans_core.tables.read import read_table
from kmeans_core.tables.write import write_table


def mean(table, name):
    return np.nanmean(table.column(name).numbers)


def notice(table, name):
    (found,) = (each for each in table.notices if each.name == name)
    return found


def test_cells_come_back_as_typed(cases, tmp_path, csv_rows):
    table = read_table(cases / "keep_cells.csv")
    assert table.column("account").numbers is None
    assert table.column("zip").numbers is None
    assert table.column("region").categories()[1] == ("EU", "NA")
    assert table.column("plan").missing == 0

    write_table(table, {}, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv") == csv_rows(cases / "keep_cells.csv")

    write_table(table, {}, tmp_path / "out.xlsx")
    first = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    expected = ["9007199254740993", "00731", "NA", "None", 3, "left, then came back", 10.5]
    assert [cell.value for cell in first] == expected
    assert first[-1].number_format == "0.00"


def test_one_number_convention_holds_for_the_file(cases):
    table = read_table(cases / "decimal_comma.csv")
    assert (mean(table, "Größe"), mean(table, "Umsatz")) == (1.75, 3907.5)
    assert (table.reading.encoding, table.reading.decimal) == ("cp1252", ",")


def test_money_and_percent(cases):
    table = read_table(cases / "money.csv")
    assert mean(table, "amount") == pytest.approx(334.44, abs=0.005)
    assert table.column("amount").numbers[1] == -45
    assert (table.column("amount").prefix, table.column("rate").suffix) == ("$", "%")
    assert mean(table, "rate") == 13
    assert notice(table, "stray-cells").rows == (4,)
    assert '"<5" in row 5' in notice(table, "stray-cells").text


def test_trailing_separators_shift_nothing(cases):
    table = read_table(cases / "trailing_comma.csv")
    assert (len(table.columns), mean(table, "age"), table.notices) == (3, 44, ())


def test_unicode_text_from_excel(cases):
    table = read_table(cases / "excel_unicode.txt")
    assert table.column("name").texts(range(3)) == ["Zoé", "Noël", "Inès"]


def test_title_and_total_are_left_out_and_named(cases):
    table = read_table(cases / "title_and_total.csv")
    assert (table.n_rows, mean(table, "units"), table.reading.header_row) == (4, 31, 4)
    text = notice(table, "lines-left-out").text
    assert "rows 1 to 2" in text and "Total 124" in text and "1 blank row" in text


def test_repeated_and_blank_names_survive(cases, tmp_path, csv_rows):
    table = read_table(cases / "same_names.csv")
    names = ["score", "score (2)", "score.1", "cluster", "Column 5"]
    assert [column.name for column in table.columns] == names
    write_table(table, {}, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv") == csv_rows(cases / "same_names.csv")


def test_text_never_becomes_a_formula(cases, tmp_path, csv_rows):
    table = read_table(cases / "formula_text.csv")
    (said,) = write_table(table, {}, tmp_path / "out.csv")
    assert "2 cells" in said.text
    rows = csv_rows(tmp_path / "out.csv")
    assert rows[1:3] == [["'=2+3", "1", "-5"], ["'@SUM(A1)", "2", "-4.5"]]

    assert write_table(table, {}, tmp_path / "out.csv", guard_formulas=False) == []
    assert csv_rows(tmp_path / "out.csv") == csv_rows(cases / "formula_text.csv")

    write_table(table, {}, tmp_path / "out.xlsx")
    first = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in first] == [("=2+3", "s"), (1, "n"), (-5, "n")]


def test_one_telling_date_settles_the_order(cases):
    table = read_table(cases / "day_first.csv")
    first = (date(2021, 4, 3) - date(1970, 1, 1)).days
    assert table.column("joined").numbers[:2].tolist() == [first, first + 22]
    assert table.notices == ()


def test_a_row_with_a_gap_keeps_its_place(cases):
    column = read_table(cases / "gap_in_rows.csv").column("x")
    np.testing.assert_array_equal(column.numbers, [1, np.nan, 2, 50, 51, 52])


def test_public_files_are_read_as_expected(shared_data):
    folder = shared_data / "formats"
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        expectations = list(csv.DictReader(file))
    for expected in expectations:
        table = read_table(folder / expected["file"])
        totals = "total (counted)" in expected["note"]
        shape = int(expected["rows"]) - totals, int(expected["columns"])
        assert (table.n_rows, len(table.columns)) == shape, expected["file"]
        headers = expected["note"].split("Header: ")[1].split(" | ")
        if "More than one reading" in expected["note"]:
            assert table.notices, expected["file"]
        elif "(none)" not in headers:
            found = [column.header.strip() for column in table.columns]
            assert found == [header.strip() for header in headers], expected["file"]


@pytest.mark.parametrize(
    ("file", "name", "first", "missing"),
    [
        ("semicolon_decimalcomma_cp1252.csv", "RevPAR", 49.66065393, 0),
        ("semicolon_decimalpoint.csv", "Cp", 0.428425, 0),
        ("thousands_trailing_empty.csv", "TOTAL", 12426, 0),
        ("title_currency_blank_tail.csv", "FIN.Transaction Amount", 512.2, 0),
        ("preamble_instrument.csv", "tan d(1.000 Hz)", 0.056564, 0),
        ("user_missing.sav", "mynum", 1.1, 2),
        ("iris.dta", "sepallength", 5.1, 0),
        ("notes_above_below.xlsx", "Age", 69, 0),
        ("alltypes.parquet", "timestamp_col", 14304, 0),
    ],
)
def test_values_of_public_files(shared_data, file, name, first, missing):
    column = read_table(shared_data / "formats" / file).column(name)
    assert (column.numbers[0], column.missing) == (first, missing)


def test_real_tables_have_the_numbers_that_pandas_finds(shared_data):
    for path in sorted((shared_data / "real").glob("*.csv")):
        table = read_table(path)
        frame = pd.read_csv(path, sep=table.reading.separator, low_memory=False)
        assert table.n_rows == len(frame), path.name
        for column in table.columns:
            if column.kind == "number" and frame[column.header].dtype.kind in "if":
                np.testing.assert_allclose(column.numbers, frame[column.header], 1e-12)


def test_csv_in_and_out_loads_no_heavy_library(cases, tmp_path):
    script = """
import sys
from kmeans_core.tables.read import read_table
from kmeans_core.tables.write import write_table
for name in ("money", "day_first", "title_and_total", "formula_text", "decimal_comma"):
    table = read_table(f"{sys.argv[1]}/{name}.csv")
    for column in table.columns:
        column.categories(), column.sort_order(), column.texts([0]), column.reread(None, ("0",))
    write_table(table, {}, sys.argv[2])
print(*{"pandas", "xlsxwriter", "python_calamine", "pyreadstat"}.intersection(sys.modules))
"""
    command = [sys.executable, "-c", script, cases, tmp_path / "out.csv"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""
