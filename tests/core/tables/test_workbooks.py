"""A workbook is read, and exported, as its user sees it."""

import re
import zipfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from odf import number, style, table, text
from odf.opendocument import OpenDocumentSpreadsheet

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.formats.catalog import WRITE_SUFFIXES
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table, read_text
from kmeans_core.tables.write import write_sheets, write_table


def sheet(path, rows):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(row, column, value).number_format = code
    book.save(path)
    return path


def cells_of(path):
    return [
        [(c.value, c.number_format) for c in row] for row in openpyxl.load_workbook(path).active
    ]


def notices(table):
    return {notice.name: notice.text for notice in table.notices}


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, change(xml) if "worksheets/" in name else xml)


def test_cells_are_seen_and_exported_as_the_sheet_shows_them(cases, tmp_path, rows_of, csv_rows):
    source = cases / "reading/display_formats.xlsx"
    read = read_table(source)
    seen = ["00731", "15.2%", "$1,213.49", "Apr-21", "30:05", "9:00", "9"]
    assert rows_of(read)[0] == seen
    assert [read.column(name).numbers[0] for name in ("margin", "spend", "duration")] == [
        *(15.2, 1213.49, 108_300)
    ]
    assert read.column("zip").kind != "number"
    write_table(read, {}, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv")[1] == seen
    write_table(read, {}, tmp_path / "out.xlsx")
    assert cells_of(tmp_path / "out.xlsx") == cells_of(source)


@pytest.mark.parametrize(
    ("value", "code", "seen", "in_csv", "amount"),
    [
        (0.12345, "0.0%", "12.3%", "12.345%", 12.345),
        (-0.07, "0%;[Red]-0%", "-7%", "-7%", -7),
        (12, '0"%"', "12%", "12%", 12),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €", "1,234.50 €", 1234.5),
        (-2.5, '_-"£"* #,##0_-;\\-"£"* #,##0_-;_-"£"* "-"_-;_-@_-', "-£3", "-£2.5", -2.5),
        (70.25, '0.0" kg"', "70.3 kg", "70.25 kg", 70.25),
        (1234.567, "#,##0.00", "1,234.57", "1234.567", 1234.567),
        (1234567, '#,##0,"K"', "1234567", "1234567", 1234567),
        (0.00012, "0.00E+00", "0.00012", "0.00012", 0.00012),
        (timedelta(seconds=2_706), "mm:ss", "45:06", "45:06", 2_706),
        (timedelta(hours=50, seconds=1), "[h]:mm:ss", "50:00:01", "50:00:01", 180_001),
        (date(1970, 2, 1), "[$-409]mmmm\\ yyyy;@", "February 1970", "February 1970", 31),
        (date(1970, 1, 3), "dd/mm/yyyy", "1970-01-03", "1970-01-03", 2),
    ],
)
def test_other_number_formats(value, code, seen, in_csv, amount, tmp_path, csv_rows):
    name = "duration" if isinstance(value, timedelta) else "x"
    source = sheet(tmp_path / "a.xlsx", [["n", name], *([n * n, (value, code)] for n in range(5))])
    read = read_table(source)
    assert (read.column(name).texts([0]), read.column(name).numbers[0]) == ([seen], amount)
    write_table(read, {}, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv")[1][1] == in_csv
    assert read_table(tmp_path / "out.csv").column(name).numbers[0] == amount
    write_table(read, {}, tmp_path / "out.xlsx")
    assert cells_of(tmp_path / "out.xlsx") == cells_of(source)


def test_each_cell_keeps_its_own_format_under_a_title_and_in_a_sample(tmp_path):
    codes = ['"$"0.00', '"€"0.00', "General"]
    rows = [[None, n, (n + 0.5, codes[n % 3]), (n, "000-0000")] for n in range(600)]
    read = read_table(
        sheet(tmp_path / "a.xlsx", [[None, "Sales"], [], [None, "n", "price", "phone"], *rows]),
        ReadOptions(sample=100),
    )
    kept = read.column("n").numbers.astype(int)
    assert read.column("phone").texts(range(100)) == [f"000-{n:04}" for n in kept]
    assert "price" in notices(read)["mixed-units"] and not read.column("price").prefix
    write_table(read, {}, tmp_path / "out.xlsx")
    assert [row[1] for row in cells_of(tmp_path / "out.xlsx")[1:]] == [rows[n][2] for n in kept]


def test_percentages_are_the_same_in_a_workbook_and_in_a_csv(cases, tmp_path):
    paths = [cases / "reading/percent.csv", cases / "reading/percent.xlsx"]
    results = [kmeans_core.cluster(path, 2) for path in paths]
    written, stored = (result.table.column("share") for result in results)
    assert written.numbers.tolist() == stored.numbers.tolist()
    assert (round(stored.numbers.mean(), 1), stored.suffix) == (42.8, "%")
    for result, other in zip(results, paths[::-1], strict=True):
        apply_to_file(SavedModel.of(result), other, tmp_path / "out.csv")
        assert pd.read_csv(tmp_path / "out.csv").cluster.tolist() == (result.labels + 1).tolist()


def test_a_csvs_percentages_and_durations_go_to_a_sheet_as_it_stores_them(tmp_path):
    read = read_text("share;time\n39%;0:27:16\n0,7%;26:00:00\n-120%;1:00:00\n")
    write_table(read, {}, tmp_path / "out.xlsx")
    shares, times = zip(*cells_of(tmp_path / "out.xlsx")[1:], strict=True)
    assert shares == ((0.39, "0%"), (0.007, "0.0%"), (-1.2, "0%"))
    assert times[:2] == tuple((timedelta(seconds=s), "[h]:mm:ss") for s in (1_636, 93_600))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".sav"])
def test_an_export_keeps_the_meaning_of_a_percentage(suffix, tmp_path):
    rows = [["n", "share"], *([n % 3, (n / 100, "0%" if n % 4 else "0.0%")] for n in range(20))]
    write_table(read_table(sheet(tmp_path / "a.xlsx", rows)), {}, tmp_path / f"out{suffix}")
    column = read_table(tmp_path / f"out{suffix}").column("share")
    assert (column.numbers.tolist(), column.suffix) == (list(range(20)), "%")


def test_a_bound_does_not_go_to_a_sheet_as_a_negative_number(cases, tmp_path):
    write_table(read_table(cases / "reading/bottom_code.csv"), {}, tmp_path / "out.xlsx")
    values = {value for row in cells_of(tmp_path / "out.xlsx") for value, _ in row}
    assert "2,500-" in values and -2_500 not in values


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_a_model_of_a_formatted_sheet_applies_to_its_own_export(suffix, cases, tmp_path):
    columns = ["margin", "spend", "duration"]
    result = kmeans_core.cluster(cases / "reading/display_formats.xlsx", 5, columns=columns)
    write_table(result.table, {}, tmp_path / f"out{suffix}")
    apply_to_file(SavedModel.of(result), tmp_path / f"out{suffix}", tmp_path / "again.csv")
    assert pd.read_csv(tmp_path / "again.csv").cluster.tolist() == (result.labels + 1).tolist()


def test_durations_are_numbers(cases):
    column = read_table(cases / "reading/durations.xlsx").column("talk_time")
    assert (column.numbers[0], column.texts([0])) == (1_636, ["0:27:16"])


def test_merged_cells_and_hidden_rows(cases):
    read = read_table(cases / "reading/merged_cells.xlsx")
    assert np.bincount(read.columns[0].categories()[0]).tolist() == [10, 10, 10]
    assert "3 rows" in notices(read)["hidden-rows"]


def test_merges_that_only_make_a_title_or_a_header_taller_add_no_rows(tmp_path, rows_of):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.merge_range("B1:C2", "Report")
        page.merge_range("B4:B5", "team"), page.merge_range("C4:C5", "score")
        page.merge_range("B6:B305", "North"), page.merge_range("B306:B405", "South")
        page.write_column("C6", np.arange(400) % 7)
    read = read_table(tmp_path / "a.xlsx")
    assert [column.name for column in read.columns] == ["team", "score"]
    assert [row[0] for row in rows_of(read)] == ["North"] * 300 + ["South"] * 100


def test_formulas_with_no_saved_result_are_named_and_kept(cases, tmp_path, csv_rows):
    result = kmeans_core.cluster(cases / "reading/unsaved_formulas.xlsx", 2)
    assert re.search("revenue have no saved.*save it", notices(result.table)["unsaved-formulas"])
    assert [choice.name for choice in result.recipe.used] == ["qty", "price"]
    (
        kmeans_core.export(result, tmp_path / "out.xlsx"),
        kmeans_core.export(result, tmp_path / "o.csv"),
    )
    assert cells_of(tmp_path / "out.xlsx")[1][2][0] == "=A2*B2"
    assert csv_rows(tmp_path / "o.csv")[1][2] == "'=A2*B2"


@pytest.mark.parametrize("saved", [False, True])
def test_zeros_that_stand_in_for_results_are_not_taken_for_them(saved, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["name", "x", "large"])
        for n in range(1, 9):
            page.write_row(n, 0, [f"p{n}", n])
            page.write_formula(n, 2, f"=1*(4<B{n + 1})", None, int(saved and n > 4))
        page.write_row(9, 0, ["Total", "=SUM(B2:B9)"] if not saved else [])
    read = read_table(tmp_path / "a.xlsx")
    assert (read.n_rows, "unsaved-formulas" in notices(read)) == (8, not saved)
    assert read.column("large").texts([0]) == ["0" if saved else "=1*(4<B2)"]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<c (r="\w+") (s="\d+")', r"\n <c\n\2 \1", xml).replace('"', "'"),
    ],
    ids=["no references", "a prefix", "other order and quotes"],
)
def test_other_programs_ways_to_write_a_sheet(change, tmp_path):
    rows = [["x", "share"], *([n % 5, (n / 100, "0%" if n % 4 else "0.0%")] for n in range(40))]
    rewritten(sheet(tmp_path / "a.xlsx", rows), change)
    shares = read_table(tmp_path / "a.xlsx").column("share")
    assert shares.texts(range(40)) == [f"{n}%" if n % 4 else f"{n}.0%" for n in range(40)]


def test_a_sheets_entities_are_not_expanded(tmp_path):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(3))
    doctype = f'<!DOCTYPE worksheet [<!ENTITY e0 "ha">{nested}]><worksheet'
    path = sheet(tmp_path / "a.xlsx", [["x", "y"], *([n, n % 3] for n in range(9))])
    rewritten(path, lambda xml: xml.replace("<worksheet", doctype))
    read = read_table(path)
    assert (read.n_rows, list(notices(read))) == (9, ["formats-unread"])


def test_an_xlsb_file_gives_its_stored_values_and_says_so():
    read = read_table(Path(__file__).parent / "percent.xlsb")  # Rate shows 12%, 24% and so on
    assert read.column("Rate").numbers[0] == 0.12 and list(notices(read)) == ["formats-unread"]


def test_an_xls_file(tmp_path, rows_of):
    book = xlwt.Workbook()
    book.add_sheet("Cover").write(0, 0, "Report")
    page = book.add_sheet("Größen")
    looks = [xlwt.easyxf(num_format_str=code) for code in ("00000", "0.00%", '"€"#,##0.0')]
    for column, name in enumerate(["region", "zip", "share", "price"]):
        page.write(0, column, name)
    page.write_merge(1, 4, 0, 0, "North")
    for row in range(1, 5):
        for column, value in enumerate([730 + row, row / 4, 1_000.1 * row], 1):
            page.write(row, column, value, looks[column - 1])
    page.row(2).hidden = True
    book.save(tmp_path / "a.xls")
    read = read_table(tmp_path / "a.xls")
    assert rows_of(read)[2] == ["North", "00733", "75.00%", "€3,000.3"]
    assert "row 3" in notices(read)["hidden-rows"]


def test_an_ods_file(tmp_path, rows_of):
    book, page = OpenDocumentSpreadsheet(), table.Table(name="R&D")
    percent, money = number.PercentageStyle(name="N1"), number.CurrencyStyle(name="N2")
    percent.addElement(number.Number(decimalplaces=1)), percent.addElement(number.Text(text="%"))
    money.addElement(number.CurrencySymbol(text="£"))
    money.addElement(number.Number(decimalplaces=2, grouping=True))
    elapsed = number.TimeStyle(name="N3", truncateonoverflow="false")
    for part in (number.Hours(), number.Text(text=":"), number.Minutes(style="long")):
        elapsed.addElement(part)
    for name, data in [("share", percent), ("time", elapsed), ("price", money)]:
        book.styles.addElement(data)
        look = style.Style(name=name, family="table-cell", datastylename=data)
        book.automaticstyles.addElement(look)
    page.addElement(table.TableColumn(numbercolumnsrepeated=3))
    page.addElement(table.TableColumn(defaultcellstylename=look))

    def add(cells, **about):
        page.addElement(row := table.TableRow(**about))
        for cell in cells:
            row.addElement(cell)

    def words(content, **about):
        cell = table.TableCell(valuetype="string", **about)
        cell.addElement(text.P(text=content))
        return cell

    def amounts(n):
        shares = {"valuetype": "percentage", "value": n / 8, "numbercolumnsrepeated": 2}
        price = table.TableCell(valuetype="currency", value=n * 999)
        time = table.TableCell(valuetype="time", timevalue=f"PT{n}0H05M00S", stylename="time")
        return table.TableCell(stylename="share", **shares), price, time

    add(map(words, ["region", "a", "b", "price", "time"]))
    add([words("North", numberrowsspanned=4), *amounts(1)])
    add([table.CoveredTableCell(), *amounts(2)], numberrowsrepeated=2, visibility="filter")
    add([table.CoveredTableCell(), *amounts(3)])
    book.spreadsheet.addElement(page)
    book.save(tmp_path / "a.ods")
    read = read_table(tmp_path / "a.ods")
    assert rows_of(read)[3] == ["North", "37.5%", "37.5%", "£2,997.00", "30:05"]
    assert "2 rows" in notices(read)["hidden-rows"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("far_cell.xlsx", "CU999001"),
        ("far_cell_no_dimension.xlsx", "XFD1048576"),
        ("far_cell.ods", "XFD1048576"),
    ],
)
def test_a_far_cell_is_named(name, cell, cases):
    with pytest.raises(UserError, match=cell):
        read_table(cases / "reading" / name)


def test_a_far_cell_on_another_sheet_is_no_obstacle(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for name in ("Data", "Wide"):
            (page := book.add_worksheet(name)).write_column(0, 0, ["x", *range(900)])
        page.write("XAA3", "note")
    assert read_table(tmp_path / "a.xlsx").n_rows == 900
    with pytest.raises(UserError, match='XAA3 of "Wide"'):
        read_table(tmp_path / "a.xlsx", ReadOptions(sheet="Wide"))


def test_several_tables_go_to_sheets_whose_names_are_made_fit(tmp_path):
    names = ["a/b: [c]?", "A B C", "'" + "😀" * 40, "", "History", "<R&D>", "<R&D>"]
    tables = [
        (name, read_text(f"x\n{n}\n9\n"), {"y": pa.array([1, 2])}) for n, name in enumerate(names)
    ]
    write_sheets(tables, tmp_path / "out.xlsx", sheets={"Centres": [["k"], [2]]})
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == [
        *("a b c", "A B C (2)", "😀" * 15, "Sheet", "History (2)", "<R&D>", "<R&D> (2)", "Centres")
    ]
    assert [page["A2"].value for page in book] == [*range(7), 2]
    with pytest.raises(UserError, match="cannot hold sheets"):
        write_sheets(tables, tmp_path / "out.csv")


def test_text_that_xml_cannot_hold_comes_back(tmp_path):
    texts = ["a\x01b", "_x0041_", "_x0041_x0042_", "<b>&amp;", " x\r\ny ", "]]>"]
    rows = read_text("n\n" + "1\n2\n" * 3)
    write_table(rows, {"t": pa.array(texts)}, tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").column("t").texts(range(6)) == texts
