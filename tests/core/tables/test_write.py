import csv
import errno
import os
import sys
from datetime import date, datetime, time, timedelta
from pathlib import Path

import msgspec
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import load_workbook

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled
from kmeans_core.store.records.table import table_from_parts, table_to_parts
from kmeans_core.tables.formats.catalog import WRITE_SUFFIXES, format_to_write
from kmeans_core.tables.formats.text.formula_guard import guard_text
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_table, read_text
from kmeans_core.tables.write import WouldOverwriteSource, write_batches, write_table

TRICKY = ["", "NA", "007", "1.50", "-5", "1,5", "=1+1", "-a", '"', "a\r\nb", " x ", "$1,200", "1e3"]
CELLS = st.sampled_from(TRICKY) | st.text(st.characters(codec="utf-8"), max_size=6)
GRIDS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=6)
)


@settings(max_examples=60)
@given(GRIDS, st.sampled_from(",;|"))
def test_any_export_has_the_sources_cells(tmp_path_factory, csv_rows, grid, separator):
    folder = tmp_path_factory.mktemp("export")
    names = [f"c{place}" for place in range(len(grid[0]) + 1)]
    rows = [names, *([str(n), *row] for n, row in enumerate(grid))]
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    options = ReadOptions(header_row=1, separator=separator, encoding="utf-8", keep_all=True)
    table = read_table(folder / "in.csv", options)

    write_table(table, {"new": pa.array(range(len(grid)))}, folder / "out.csv")
    written = [row[:-1] for row in csv_rows(folder / "out.csv", separator)]
    assert written == [list(map(guard_text, row)) for row in rows]

    write_table(table, {}, folder / "out.xlsx")
    write_table(table, {}, folder / "out.parquet")
    sheet = load_workbook(folder / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    stored = [list(row.values()) for row in pq.read_table(folder / "out.parquet").to_pylist()]
    for typed in (sheet.to_python()[1:], stored):
        for n, (row, source) in enumerate(zip(typed, rows[1:], strict=True)):
            for column, cell, text in zip(table.columns, row, source, strict=True):
                if isinstance(cell, int | float):
                    assert cell == column.numbers[n]
                else:
                    assert cell == text or (cell is None and not text.strip())


@pytest.mark.parametrize(
    "text", ["=2+3", "+A1", "-2+3", "-2-3", "@SUM(A1)", " =1", "\t=1", "-cmd|x", "+1+1", "-1/2"]
)
def test_what_a_spreadsheet_would_run_is_guarded(text):
    assert guard_text(text) == "'" + text


@pytest.mark.parametrize(
    "text",
    ["-5", "+4.5", "-1.234,5", "-$5", "-3 %", "-1e-5", "-", "--", "+1 (555) 010-4477", "a=b", ""],
)
def test_numbers_phones_and_dashes_are_not(text):
    assert guard_text(text) == text


def test_names_and_added_text_are_guarded_too(tmp_path, csv_rows):
    added = {"name": pa.array(["=a", None]).dictionary_encode()}
    (notice,) = write_table(read_text("@x\n1\n2\n"), added, tmp_path / "out.csv")
    assert csv_rows(tmp_path / "out.csv") == [["'@x", "name"], ["1", "'=a"], ["2", ""]]
    assert "2 cells" in notice.text


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("é;x\na;1,50\n", "out.csv", "é;x;n;d\r\na;1,50;;0,25\r\n"),
        ("é\tx\na,b\t1.5\n", "out.csv", 'é,x,n,d\r\n"a,b",1.5,,0.25\r\n'),
        ("é,x\na,1.5\n", "out.TSV", "é\tx\tn\td\r\na\t1.5\t\t0.25\r\n"),
    ],
)
def test_csv_is_in_the_sources_conventions_and_marked_for_excel(source, name, expected, tmp_path):
    added = {"n": pa.array([None], pa.int32()), "d": pa.array([0.25])}
    write_table(read_text(source), added, tmp_path / name)
    assert (tmp_path / name).read_bytes() == expected.encode("utf-8-sig")


@pytest.fixture
def typed_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["n", "day", "moment", "flag", "clock", "zip", "mixed"],
        [0.25, date(2024, 2, 29), datetime(2024, 1, 1, 9, 30), True, time(9, 30), "00731", 1],
        [3, date(1999, 1, 1), datetime(2024, 1, 2), False, timedelta(hours=30), "90210", "2"],
        [-1e-9, None, None, None, None, None, date(2020, 1, 1)],
    ]:
        book.active.append(row)
    book.save(tmp_path / "typed.xlsx")
    return tmp_path / "typed.xlsx"


def sheet_values(path, name=None):
    book = openpyxl.load_workbook(path)
    return list((book[name] if name else book.active).values)


def test_a_workbooks_cells_keep_their_types(typed_workbook, tmp_path):
    sheets = {"Centres": [["=x", np.int64(2)], [np.nan, 1.5]]}
    write_table(read_table(typed_workbook), {}, tmp_path / "out.xlsx", sheets=sheets)
    assert sheet_values(tmp_path / "out.xlsx") == sheet_values(typed_workbook)
    assert sheet_values(tmp_path / "out.xlsx", "Centres") == [("=x", 2), (None, 1.5)]


def test_a_sheet_loses_no_digit(tmp_path):
    columns = {"x": [0.1 + 0.2], "id": [2**53 + 1], "old": [date(1850, 1, 1)]}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    write_table(read_table(tmp_path / "in.parquet"), {}, tmp_path / "out.xlsx")
    assert sheet_values(tmp_path / "out.xlsx")[1] == (0.1 + 0.2, str(2**53 + 1), "1850-01-01")


def test_parquet_gets_numbers_where_nothing_is_lost_by_it(tmp_path):
    table = read_text("n,x,zip,odd,n\n1,1.50,007,5,1\n,2,008,<5,2\n3,3,009,6,3\n")
    write_table(table, {}, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "n": [1, None, 3],
        "x": [1.5, 2, 3],
        "zip": ["007", "008", "009"],
        "odd": ["5", "<5", "6"],
        "n (2)": [1, 2, 3],
    }


@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_a_stream_writes_every_row(suffix, saved, tmp_path, small_blocks, rows_of):
    gap = "" if format_to_write(Path(f"a{suffix}")).has_labels else "NA"
    path = saved("n,x\n" + "".join(f"{n},{n % 7 or gap}\n" for n in range(2_000)))
    batches = (
        (table, {"m": pa.array(table.column("n").numbers)})
        for table in read_batches(FileInput(path))
    )
    write_batches(batches, tmp_path / f"out{suffix}")
    expected = [[*row, row[0]] for row in rows_of(read_table(path))]
    assert rows_of(read_table(tmp_path / f"out{suffix}")) == expected


@pytest.mark.parametrize("text", ["x\n1\n2\n3\n", f"x,y\n1,{'a' * 40_000}\n"], ids=["rows", "cell"])
def test_what_a_sheet_cannot_hold_is_refused_with_csv_offered(text, tmp_path, monkeypatch):
    monkeypatch.setattr("kmeans_core.tables.formats.workbooks.write_xlsx.SHEET_ROWS", 3)
    with pytest.raises(UserError, match="as CSV") as refusal:
        write_table(read_text(text), {}, tmp_path / "out.xlsx")
    assert refusal.value.fixes[0].changes == {"name": "export-csv"}
    assert not list(tmp_path.iterdir())


def test_the_source_is_known_by_any_path(saved, tmp_path):
    table = read_table(path := saved("x\n1\n"))
    with pytest.raises(WouldOverwriteSource):
        write_table(table, {}, tmp_path / "absent" / ".." / path.name)


def test_the_source_is_replaced_only_on_request(saved, tmp_path, csv_rows):
    path = saved("x\n1\n")
    os.link(path, tmp_path / "same.csv")
    table, added = read_table(path), {"y": pa.array([2])}
    for target in (path, tmp_path / "same.csv"):
        with pytest.raises(WouldOverwriteSource):
            write_table(table, added, target)
    write_table(table, added, path, overwrite_source=True)
    assert csv_rows(path) == [["x", "y"], ["1", "2"]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", WRITE_SUFFIXES)
def test_cancelling_at_any_point_leaves_the_old_file(suffix, saved, tmp_path, cancel_after):
    table, path = read_text("x\n1\n2\n"), saved("old", f"out{suffix}")
    for checks in (*range(8), 10**6):
        try:
            write_table(table, {}, path, progress=cancel_after(checks))
            break
        except Cancelled:
            assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    assert checks > 0 and read_table(path).n_rows == 2


def test_targets_that_cannot_be_written(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, cause in [("a.pdf", "ends in"), ("no/a.csv", "not exist"), ("folder.csv", "folder")]:
        with pytest.raises(UserError, match=cause):
            write_table(read_text("x\n1\n"), {}, tmp_path / name)


def test_a_full_disk_leaves_the_old_file(saved, tmp_path):
    path = saved("old")
    with pytest.raises(UserError, match="disk is full"), atomic_write(path) as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_what_a_killed_write_left_goes_with_the_next(tmp_path):
    path = tmp_path / "[a].csv"
    with atomic_write(path) as killed, atomic_write(path) as under_way:
        pass
    killed.touch(), under_way.touch()
    os.utime(killed, (0, 0))
    with atomic_write(path):
        pass
    assert set(tmp_path.iterdir()) == {path, under_way}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and links")
def test_replacing_keeps_permissions_and_links(saved, tmp_path):
    path, link = saved("old"), tmp_path / "link.csv"
    path.chmod(0o640)
    link.symlink_to(path)
    with atomic_write(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def test_a_table_comes_back_whole_from_its_parts(cases, typed_workbook, tmp_path, monkeypatch):
    names = ["money", "decimal_comma", "title_and_total", "same_names", "day_first"]
    tables = [read_table(path) for path in [typed_workbook, *(cases / f"{n}.csv" for n in names)]]
    monkeypatch.delattr("kmeans_core.tables.table.read_values")
    for table in tables:
        meta, arrow = table_to_parts(table)
        pq.write_table(pa.table(arrow), tmp_path / "a.parquet")
        stored = msgspec.json.decode(msgspec.json.encode(meta), type=type(meta))
        back = table_from_parts(stored, pq.read_table(tmp_path / "a.parquet"))
        assert (back.reading, back.input) == (table.reading, table.input)
        assert msgspec.json.encode(back.notices) == msgspec.json.encode(table.notices)
        for old, new in zip(table.columns, back.columns, strict=True):
            assert (new.name, new.header, new.style) == (old.name, old.header, old.style)
            assert new.cells.equals(old.cells)
            np.testing.assert_array_equal(new.numbers, old.numbers)
