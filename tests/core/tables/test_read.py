import csv
import gzip
import io
import sys
import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled
from kmeans_core.tables import limits
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import from_dataframe, read_batches, read_preview, read_table
from tests.writers import write_damaged_sav, write_xls


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    group = random.integers(3, size=60)
    return pd.DataFrame(
        {
            "city": np.array(["Köln", "Zürich", "São Paulo"])[group],
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(60) * 5, "D"),
            "spend": (random.normal(size=60) * 300 + 2000 * (group - 1)).round(2),
            "age": random.integers(20, 30, 60) + 15 * group,
        }
    )


def spelled(frame, form):
    return frame.assign(spend=frame.spend.map(form))


def with_title(frame, path):
    path.write_text(
        f"Customers\nRun:,2024-01-01\n\n{frame.to_csv(index=False)}\nSource: CRM\n", "utf-8"
    )


FORMS = {
    "a.csv": lambda f, p: f.to_csv(p, index=False),
    "a.csv.gz": lambda f, p: f.to_csv(p, index=False),
    "german.csv": lambda f, p: f.to_csv(
        p, index=False, sep=";", decimal=",", encoding="cp1252", date_format="%d.%m.%Y"
    ),
    "unicode.txt": lambda f, p: f.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "mac.csv": lambda f, p: f.to_csv(p, index=False, lineterminator="\r", date_format="%m/%d/%y"),
    "quoted.csv": lambda f, p: f.to_csv(
        p, index=False, quoting=csv.QUOTE_ALL, encoding="utf-8-sig"
    ),
    "spaces.dat": lambda f, p: f.to_csv(p, index=False, sep=" "),
    "money.csv": lambda f, p: spelled(
        f, lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})"
    ).to_csv(p, index=False, date_format="%d %b %Y"),
    "title.csv": with_title,
    "a.xlsx": lambda f, p: f.to_excel(p, index=False),
    "offset.xlsx": lambda f, p: f.to_excel(p, index=False, startrow=3, startcol=2),
    "as_text.xlsx": lambda f, p: spelled(f, "{:,.2f}".format).to_excel(p, index=False),
    "a.xls": write_xls,
    "a.parquet": lambda f, p: f.to_parquet(p),
    "a.sav": pyreadstat.write_sav,
    "a.zsav": lambda f, p: pyreadstat.write_sav(f, p, compress=True),
    "a.dta": pyreadstat.write_dta,
    "a.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", FORMS)
def test_the_same_table_saved_in_many_ways_gives_the_same_clusters(name, frame, tmp_path):
    FORMS[name](frame, tmp_path / name)
    table = read_table(tmp_path / name)
    assert [column.kind for column in table.columns] == ["category", "date", "number", "number"]
    assert table.column("city").texts(range(60)) == frame.city.tolist()
    assert table.column("joined").numbers.tolist() == list(range(18_628, 18_928, 5))
    assert table.column("spend").numbers.tolist() == frame.spend.tolist()
    labels = kmeans_core.cluster(tmp_path / name, 3).labels
    assert pd.crosstab(labels, frame.city).gt(0).sum().tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "name", ["a.csv.gz", "a.xlsx", "a.xls", "a.parquet", "a.sav", "a.dta", "a.xpt"]
)
def test_a_truncated_file_is_called_so(name, frame, tmp_path, saved):
    FORMS[name](frame, tmp_path / name)
    data = (tmp_path / name).read_bytes()
    with pytest.raises(UserError, match="damaged or cut short"):
        read_table(saved(data[: len(data) * 4 // 5 | 1], name))


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.sav"])
def test_reading_can_be_cancelled_at_any_point(name, frame, tmp_path, cancel_after):
    FORMS[name](frame, tmp_path / name)
    for checks in range(12):
        with pytest.raises(Cancelled):
            read_table(tmp_path / name, progress=cancel_after(checks))


@pytest.mark.parametrize(("form", "name"), [("a.xlsx", "b.csv"), ("a.csv", "b.xls")])
def test_a_mislabelled_file_is_read_by_its_content(form, name, frame, tmp_path):
    FORMS[form](frame, tmp_path / form)
    table = read_table((tmp_path / form).rename(tmp_path / name))
    assert (table.n_rows, [notice.name for notice in table.notices]) == (60, ["mislabelled"])


def zipped(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (b"", "a.xlsx", "is empty"),
        (b"\n \n,,\n", "a.csv", "is empty"),
        (b"a,b\n", "a.csv", "no rows of data"),
        (b"%PDF-1.7\n", "a.csv", "a PDF document"),
        (b"<!DOCTYPE html><html>", "a.xls", "a web page"),
        (np.random.default_rng(0).bytes(3_000), "a.csv", "not a table"),
        (zipped("a.csv", "a,b"), "a.xlsx", "a zip archive"),
        (b"a,b\n1,2\n", "a.dta", "Stata"),
        (b"x," * 30_000 + b"\n", "a.csv", "over 20,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_opened_says_why(content, name, message, saved):
    with pytest.raises(UserError, match=message):
        read_table(saved(content, name))


def test_a_workbook_with_a_password():
    with pytest.raises(UserError, match="protected by a password"):
        read_table(Path(__file__).with_name("password.xlsx"))


def test_a_missing_file_or_a_folder(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(UserError, match="folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"separator": ";;"}, {"decimal": "x"}, {"encoding": "no"}, {"encoding": "hex"}, {"sample": 0}],
)
def test_impossible_options_are_refused(options, saved):
    with pytest.raises(UserError):
        read_table(saved("a,b\n1,2\n"), ReadOptions(**options))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_far_down(encoding, saved, small_blocks):
    path = saved("city,x\n" + "Oslo,1\n" * 2_000 + "Köln,2\n", encoding=encoding)
    assert read_table(path).column("city").texts([2_000]) == ["Köln"]


def test_a_chosen_encoding_is_used_and_a_wrong_one_is_noticed(saved):
    path = saved("city,x\nŁódź,1\nBrno,2\n", encoding="cp1250")
    assert read_table(path, ReadOptions(encoding="cp1250")).column("city").texts([0]) == ["Łódź"]
    (notice,) = read_table(path, ReadOptions(encoding="utf-8")).notices
    assert notice.name == "bad-characters"


def test_line_breaks_in_cells_survive_any_cut_into_blocks(saved, small_blocks, rows_of):
    rows = [[str(n), f'a "{n}",\r\n' * (n % 40) + "end"] for n in range(300)]
    text = io.StringIO()
    csv.writer(text).writerows([["n", "note"], *rows])
    assert rows_of(read_table(saved(text.getvalue()))) == rows


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_first_sheet_with_a_table_is_read_and_others_can_be_chosen(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx",
        Cover=[["Annual report"], ["Year", 2024]],
        Data=[["x"], [1], [2], [3]],
        More=[["y"], [7]],
        Empty=[],
    )
    table = read_table(path)
    assert (table.reading.sheet, table.sheets) == ("Data", ("Cover", "Data", "More", "Empty"))
    assert read_table(path, ReadOptions(sheet="more")).column("y").numbers.tolist() == [7]
    with pytest.raises(UserError, match='no sheet "Sales"'):
        read_table(path, ReadOptions(sheet="Sales"))
    with pytest.raises(UserError, match=r'"Empty".* has no rows'):
        read_table(path, ReadOptions(sheet="Empty"))


def test_a_workbooks_numbers_are_not_read_by_the_marks_of_its_text(tmp_path):
    rows = [["x"], [1.125], ["2,5"], ["1.250,5"], ["#DIV/0!"], [12345678901]]
    column = read_table(workbook(tmp_path / "a.xlsx", Data=rows)).column("x")
    np.testing.assert_array_equal(column.numbers, [1.125, 2.5, 1250.5, np.nan, 12345678901])
    assert column.texts([3, 4]) == ["#DIV/0!", "12345678901"]


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "y"], [1, 2], [3, 4]]:
        book.active.append(row)
    book.active["XFD1000000"].number_format = "0.00"
    book.save(tmp_path / "formatted.xlsx")
    assert read_table(tmp_path / "formatted.xlsx").n_rows == 2
    book.active["XFD1000000"] = "x"
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(UserError, match="XFD1000000"):
        read_table(tmp_path / "stray.xlsx")


def test_spss_labels_and_missing_codes(tmp_path):
    data = pd.DataFrame({"sex": [1, 2, 9, 1], "pay": [10, 999, 30, -2], "q": [1, 2, 3, 4]})
    agreement = dict(enumerate(["Strongly disagree", "Disagree", "Agree", "Strongly agree"], 1))
    labels = {"sex": {1: "Male", 2: "Female", 9: "Refused"}, "pay": {999: "n/a"}, "q": agreement}
    missing = {"sex": [9], "pay": [999, {"lo": -9, "hi": -1}]}
    pyreadstat.write_sav(
        data, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges=missing
    )
    table = read_table(tmp_path / "a.sav")
    sex, pay, rating = table.columns
    assert (sex.categories()[0].tolist(), sex.categories()[1]) == (
        [1, 0, -1, 1],
        ("Female", "Male"),
    )
    np.testing.assert_array_equal(sex.reread("number").numbers, [1, 2, np.nan, 1])
    np.testing.assert_array_equal(pay.numbers, [10, np.nan, 30, np.nan])
    assert (pay.texts([1]), table.notices) == (["999"], ())
    assert (rating.kind, rating.categories()[1]) == ("number", tuple(agreement.values()))


def test_a_code_labelled_dont_know_is_no_amount_but_may_be_a_category(tmp_path):
    data = pd.DataFrame({"hours": [40, 98, 35], "vote": [1, 8, 2]})
    labels = {"hours": {98: "Don't know"}, "vote": {1: "Left", 2: "Right", 8: "Don't know"}}
    pyreadstat.write_dta(data, tmp_path / "a.dta", variable_value_labels=labels)
    hours, vote = read_table(tmp_path / "a.dta").columns
    np.testing.assert_array_equal(hours.numbers, [40, np.nan, 35])
    assert vote.categories()[1] == ("Don't know", "Left", "Right")


def test_pandas_own_types_are_read_as_they_show(tmp_path):
    data = pd.DataFrame({"month": pd.period_range("2021-09", periods=2, freq="M")})
    data.to_parquet(tmp_path / "a.parquet")
    binned = from_dataframe(data.assign(band=pd.cut([1, 9], [0, 5, 10])))
    for table in (read_table(tmp_path / "a.parquet"), binned):
        assert table.column("month").texts([0, 1]) == ["2021-09", "2021-10"]
    assert binned.column("band").categories()[1] == ("(0, 5]", "(5, 10]")


@pytest.mark.skipif(sys.platform == "win32", reason="there the library survives this file")
def test_a_damaged_spss_dictionary_does_not_end_the_process(tmp_path):
    write_damaged_sav(tmp_path / "a.sav")
    with pytest.raises(UserError, match="damaged"):
        read_table(tmp_path / "a.sav")


def test_statas_lettered_missing_codes_and_reading_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "kmeans_core.tables.formats.spss_stata_sas.read_labelled._CELLS_AT_ONCE", (1, 1)
    )
    data = pd.DataFrame({"x": [*map(float, range(2_500)), "a"]})
    pyreadstat.write_dta(data, tmp_path / "a.dta", missing_user_values={"x": ["a"]})
    table = read_table(tmp_path / "a.dta")
    np.testing.assert_array_equal(table.column("x").numbers, [*range(2_500), np.nan])
    assert (table.column("x").texts([2_500]), table.notices) == ([".a"], ())


def test_parquets_types(tmp_path):
    columns = {
        "big": pa.array([2**62 + 1, None]),
        "short": pa.array([5.1, float("inf")], pa.float32()),
        "exact": pa.array([Decimal("1.10"), None]),
        "flag": pa.array([True, None]),
        "level": pa.array(["a", None]).dictionary_encode(),
        "day": pa.array([date(1970, 1, 3), None]),
        "zoned": pa.array([datetime(1970, 1, 2, 12), None], pa.timestamp("ms", "UTC")),
        "clock": pa.array([time(9, 30), None]),
        "list": pa.array([[1, 2], None]),
        "bytes": pa.array([b"\xff\x00", None]),
        "nothing": pa.nulls(2),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert [column.missing for column in table.columns] == [1] * 10 + [2]
    # On Windows Arrow has no time zones, so Python spells the moment, with +00:00 for Z.
    assert [column.texts([0])[0].replace("+00:00", "Z") for column in table.columns] == [
        *(str(2**62 + 1), "5.1", "1.10", "TRUE", "a", "1970-01-03", "1970-01-02 12:00:00Z"),
        *("09:30:00", "[1, 2]", "ff00", ""),
    ]
    assert [table.column(name).numbers[0] for name in ("short", "day", "zoned")] == [5.1, 2, 1.5]


def test_a_data_frame():
    data = pd.DataFrame({0: [1.5, None], "mixed": [1, "2"], "level": pd.Categorical([3, 4])})
    table = from_dataframe(data.rename_axis("id"))
    data.iloc[0, 0] = 9
    assert [(column.name, column.kind) for column in table.columns] == [
        *(("id", "number"), ("0", "number"), ("mixed", "number"), ("level", "category"))
    ]
    assert table.column("0").texts([0, 1]) == ["1.5", ""]
    with pytest.raises(UserError):
        from_dataframe(pd.DataFrame())


@pytest.fixture
def long_file(saved, small_blocks):
    # Only the first rows show that the comma is the decimal mark.
    lines = "".join(f"{n};{'0,5' if n < 50 else '1.250'}\n" for n in range(5_000))
    return saved(f"Title\nn;x\n{lines}Total;9999999\n")


def test_batches_hold_all_rows_in_the_conventions_of_the_first(long_file):
    batches, whole = list(read_batches(FileInput(long_file))), read_table(long_file)
    assert len(batches) > 5
    for column in whole.columns:
        parts = [batch.column(column.name).numbers for batch in batches]
        assert np.concatenate(parts).tolist() == column.numbers.tolist()
    assert batches[-1].notices == whole.notices


def test_a_sample_is_seeded_spread_and_in_the_files_order(long_file):
    table = read_table(long_file, ReadOptions(sample=400))
    rows = table.column("n").numbers
    assert (table.n_rows, table.source_rows, table.notices[0].name) == (400, 5_000, "sample")
    assert (np.diff(rows) > 0).all() and abs(rows.mean() - 2_500) < 250
    assert read_table(long_file, ReadOptions(sample=400)).column("n").texts(range(400)) == (
        table.column("n").texts(range(400))
    )
    assert read_table(long_file, ReadOptions(sample=9_000)).source_rows is None


def test_a_preview_reads_only_the_start(long_file, saved):
    broken = saved(gzip.compress(long_file.read_bytes() * 20)[:-50], "cut.csv.gz")
    assert read_preview(FileInput(broken), rows=30).column("n").numbers.tolist() == list(range(30))


def test_a_table_past_the_memory_is_refused_with_a_sample_that_opens(long_file, monkeypatch):
    monkeypatch.setattr("kmeans_core.tables.reader._SMALL", 0)
    monkeypatch.setattr(limits, "free_memory", lambda: 100_000)
    with pytest.raises(UserError, match="too large") as refusal:
        read_table(long_file)
    changes = refusal.value.fixes[0].changes
    assert read_table(long_file, ReadOptions(**changes)).n_rows == changes["sample"]
