"""The dates, rows and labels of SPSS, Stata and SAS files."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.tables.formats.spss_stata_sas import read_labelled
from kmeans_core.tables.read import read_table, read_text
from kmeans_core.tables.write import write_table

WRITERS = {
    ".sav": pyreadstat.write_sav,
    ".dta": pyreadstat.write_dta,
    ".xpt": pyreadstat.write_xport,
}


def test_the_given_date_formats(cases):
    for name in ("date_format.dta", "date_formats.xpt"):
        dates = [c for c in read_table(cases / "reading" / name).columns if c.name != "x"]
        assert {(c.kind, *c.texts([0])) for c in dates} == {("date", "2020-01-01")}
    spss = read_table(cases / "reading/date_formats.sav").columns
    assert {(c.kind, c.texts([0])[0][:10]) for c in spss[:-3]} == {("date", "2020-02-02")}
    assert [column.numbers[1] for column in spss[-3:]] == [3_600, 18_000, 60]


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (
            ".dta",
            {
                "%tw": (3_121, "2020-01-08"),
                "%tmMon_CCYY": (-1, "1959-12-01"),
                "%tq": (241, "2020-04-01"),
                "%th": (121, "2020-07-01"),
                "%ty": (2_020, "2020-01-01"),
                "%-tdDD.NN.YY": (-1, "1959-12-31"),
                "%dM_d,_CY": (21_915, "2020-01-01"),
                "%tcCCYY-NN-DD_HH:MM": (21_915 * 864e5 + 1_500, "2020-01-01 00:00:01.500000"),
                "%tC": (21_915 * 864e5 + 27_000, "2020-01-01 00:00:00"),
                "%tcHH:MM": (21_915 * 864e5, "2020-01-01 00:00:00"),
                "%tcHH:MM:SS": (90_000_000, "25:00:00"),
                "%tg": (21_915, "21915"),
            },
        ),
        (
            ".xpt",
            {
                "YYQ6.": (21_915, "2020-01-01"),
                "JULIAN7.": (21_915, "2020-01-01"),
                "NLDATE20.": (21_915, "2020-01-01"),
                "EURDFDD10.": (21_915, "2020-01-01"),
                "DTDATE9.": (21_915 * 86_400, "2020-01-01 00:00:00"),
                "E8601DT19.": (-1, "1959-12-31 23:59:59"),
                "TOD8.": (21_915 * 86_400 + 60, "2020-01-01 00:01:00"),
                "HHMM5.": (-90_000, "-25:00:00"),
                "MMSS8.2": (61.5, "00:01:01.5"),
                "COMMA8.": (21_915, "21915"),
            },
        ),
        (".sav", {"DATETIME23.2": (86_400.25, "1582-10-15 00:00:00.250000"), "WKDAY3": (2, "2")}),
    ],
)
def test_other_date_formats(suffix, expected, tmp_path):
    data = pd.DataFrame({f"v{n}": [value, None] for n, (value, _) in enumerate(expected.values())})
    formats = dict(zip(data, expected, strict=True))
    WRITERS[suffix](data, tmp_path / f"a{suffix}", variable_format=formats)
    columns = read_table(tmp_path / f"a{suffix}").columns
    assert [c.texts([0, 1]) for c in columns] == [[text, ""] for _, text in expected.values()]


def test_a_duration_does_not_wrap_at_a_day(cases, tmp_path):
    table = read_table(cases / "reading/long_durations.sav")
    assert table.column("hours").numbers[24] == 24.5 * 3_600
    for name in ("out.csv", "out.xlsx", "out.sav", "out.dta"):
        write_table(table, {}, tmp_path / name)
        assert read_table(tmp_path / name).column("hours").texts([24]) == ["24:30:00"]


def test_missing_codes_on_dates(cases, tmp_path):
    given = read_table(cases / "reading/missing_date.sav").column("d")
    assert (given.kind, given.missing) == ("date", 4)
    day = 141_429 * 86_400
    data = pd.DataFrame({"d": [day, 99, -1], "t": [60, 99, 120]})
    pyreadstat.write_sav(
        data,
        tmp_path / "a.sav",
        variable_format={"d": "EDATE10", "t": "TIME8"},
        missing_ranges={"d": [99, {"lo": -9, "hi": -1}], "t": [99]},
    )
    table = read_table(tmp_path / "a.sav")
    np.testing.assert_array_equal(table.column("d").numbers, [1, np.nan, np.nan])
    np.testing.assert_array_equal(table.column("t").numbers, [60, np.nan, 120])
    assert (table.column("d").texts([0, 1]), table.notices) == (["1970-01-02", "99"], ())
    write_table(table, {}, tmp_path / "out.sav")
    raw = {"user_missing": True, "disable_datetime_conversion": True}
    assert pyreadstat.read_sav(tmp_path / "out.sav", **raw)[0].equals(data.astype(float))

    about = {"variable_format": {"d": "%td"}, "missing_user_values": {"d": ["b"]}}
    pyreadstat.write_dta(pd.DataFrame({"d": [3_654.0, "b"]}), tmp_path / "a.dta", **about)
    table = read_table(tmp_path / "a.dta")
    assert (table.column("d").texts([0, 1]), table.notices) == (["1970-01-02", ".b"], ())


def test_a_missing_code_is_not_taken_for_a_day(tmp_path):
    days = [-3_000, 99, 5_000]
    data = pd.DataFrame({"born": [(141_428.0 + day) * 86_400 for day in days]})
    about = {"missing_ranges": {"born": [99, {"lo": -9_999, "hi": 0}]}}
    pyreadstat.write_sav(data, tmp_path / "a.sav", variable_format={"born": "DATE11"}, **about)
    assert read_table(tmp_path / "a.sav").column("born").numbers.tolist() == days


def test_labels_come_in_the_order_of_their_codes(tmp_path):
    labels = {10: "Always", 2: "Rarely", -1: "Never", 9: "Often"}
    pyreadstat.write_sav(
        pd.DataFrame({"q": labels.keys()}), tmp_path / "a.sav", variable_value_labels={"q": labels}
    )
    assert read_table(tmp_path / "a.sav").column("q").style.labels == (
        *(("-1", "Never"), ("2", "Rarely"), ("9", "Often"), ("10", "Always")),
    )


@pytest.mark.parametrize(
    ("name", "save"),
    [
        *(
            (
                "a.dta",
                lambda f, p, v=v, b=b: f.to_stata(p, write_index=False, version=v, byteorder=b),
            )
            for v, b in [(114, "<"), (114, ">"), (117, ">"), (118, "<"), (119, "<")]
        ),
        ("a.xpt", lambda f, p: pyreadstat.write_xport(f, p, file_format_version=5)),
        ("a.xpt", lambda f, p: pyreadstat.write_xport(f, p, file_format_version=8)),
    ],
)
def test_stata_and_transport_files_give_what_was_saved(name, save, tmp_path, monkeypatch):
    random = np.random.default_rng(1)
    scales = 10.0 ** random.integers(-30, 30, 200)
    frame = pd.DataFrame(
        {
            "f8": np.where(random.random(200) < 0.1, np.nan, random.normal(size=200) * scales),
            "f4": random.choice([5.1, -0.3, 0, np.nan], 200).astype("f4"),
            "text": random.choice(["", "Köln", " a b", "long enough"], 200),
            **{
                f"i{n}": pd.array(random.choice([-100, 0, 99, None], 200), f"Int{n}")
                for n in (8, 16, 32)
            },
        }
    )
    frame = pd.concat([frame] * 6, ignore_index=True)  # more rows than one call reads
    save(frame, tmp_path / name)
    monkeypatch.setattr(read_labelled, "_CELLS_AT_ONCE", (1, 1))
    table = read_table(tmp_path / name)
    assert table.column("text").texts(range(1_200)) == frame.pop("text").tolist()
    for column, values in frame.astype(float).items():
        tolerance = 1e-7 if column == "f4" else 1e-15
        np.testing.assert_allclose(table.column(column).numbers, values, rtol=tolerance)


def test_a_transport_file_gives_its_first_data_set_or_is_called_cut_short(tmp_path, saved):
    frame = pd.DataFrame({"a": np.arange(33) * 1.5, "b": range(33), "c": "x"})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", file_format_version=5)
    whole = (tmp_path / "a.xpt").read_bytes()
    two = read_table(saved(whole + whole[240:], "two.xpt"))  # less the file's own header
    assert two.column("b").numbers.tolist() == list(range(33))
    for lost in (130, 160):
        with pytest.raises(UserError, match="cut short"):
            read_table(saved(whole[:-lost], "cut.xpt"))


def test_short_floats_get_the_digits_that_numpy_prints(tmp_path):
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) * 10.0 ** random.integers(-15, 10, 20_000)
    short = np.concatenate([values, values.round(2), 10.0 ** np.arange(-14, 9)]).astype("f4")
    pd.DataFrame({"x": short}).to_stata(tmp_path / "a.dta")
    found = read_table(tmp_path / "a.dta").column("x").numbers
    assert found.tolist() == [float(str(value)) for value in short]


def test_statas_long_texts_are_whole(tmp_path):
    texts = ["x" * 3_000, "y"]
    pd.DataFrame({"t": texts}).to_stata(tmp_path / "a.dta", version=118)
    assert read_table(tmp_path / "a.dta").column("t").texts([0, 1]) == texts


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_an_export_keeps_labels_and_codes(suffix, tmp_path):
    data = pd.DataFrame(
        {"sex": [1.0, 2, 9], "pay": [10.5, 999, None], "town": ["Köln", "", "Łódź"]}
    )
    labels = {"sex": {1: "Männlich", 2: "Weiblich", 9: "Refused"}}
    questions = ["Your sex?", "Pay last month", None]
    missing = {"sex": [{"lo": 9, "hi": 9}], "pay": [{"lo": 990, "hi": 999}]}
    about = {"variable_value_labels": labels, "column_labels": questions, "missing_ranges": missing}
    pyreadstat.write_sav(data, tmp_path / "a.sav", **about)
    added = {"cluster": pa.array([1, None, 2])}
    said = write_table(read_table(tmp_path / "a.sav"), added, tmp_path / f"out{suffix}")
    read = pyreadstat.read_sav if suffix == ".sav" else pyreadstat.read_dta
    back, meta = read(tmp_path / f"out{suffix}", user_missing=True)
    pd.testing.assert_frame_equal(back, data.assign(cluster=[1, None, 2]))
    assert (meta.variable_value_labels, meta.column_labels[:3]) == (labels, questions)
    if suffix == ".sav":
        assert (meta.missing_ranges, said) == (missing, [])
    else:
        assert [notice.name for notice in said] == ["codes-undeclared"]


def test_statas_lettered_codes_keep_their_labels(tmp_path):
    about = {"missing_user_values": {"x": ["a"]}, "variable_value_labels": {"x": {"a": "Away"}}}
    pyreadstat.write_dta(pd.DataFrame({"x": [1.5, "a", None]}), tmp_path / "a.dta", **about)
    write_table(read_table(tmp_path / "a.dta"), {}, tmp_path / "out.dta")
    column = read_table(tmp_path / "out.dta").column("x")
    assert (column.texts([0, 1, 2]), column.style.labels) == (["1.5", ".a", ""], ((".a", "Away"),))


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_a_csv_gets_types_and_names_that_the_program_allows(suffix, tmp_path):
    names = ["Größe (cm)", "2nd", "with", "zip", "ZIP", "q" * 70, "m² €"]
    rows = "$1.50,2021-04-03,2021-04-03 10:00:01,007,{},1,1\n"
    table = read_text(",".join(names) + "\n" + rows.format(5) * 30 + rows.format("five"))
    (said,) = write_table(table, {}, tmp_path / f"out{suffix}")
    read = pyreadstat.read_sav if suffix == ".sav" else pyreadstat.read_dta
    back, meta = read(tmp_path / f"out{suffix}")
    assert list(back)[:5] == ["Größe_cm", "v_2nd", "v_with", "zip", "ZIP_2"]
    assert list(back)[-1] == "m" and said.name == "names-changed"
    assert meta.column_labels[0] == "Größe (cm)"
    assert back.iloc[-1].tolist()[:5] == [
        *(1.5, date(2021, 4, 3), datetime(2021, 4, 3, 10, 0, 1), "007", "five")
    ]


@pytest.mark.parametrize(("suffix", "display"), [(".sav", "TIME8"), (".xpt", "TIME8.")])
def test_a_time_of_day_is_no_measurement(suffix, display, tmp_path):
    late, short = [83_410.0, 300.0, 45_000.0], [1_636.0, 300.0, 4_000.0]
    data = pd.DataFrame({"seen": late, "run": short, "duration": late})
    WRITERS[suffix](data, tmp_path / f"a{suffix}", variable_format=dict.fromkeys(data, display))
    table = read_table(tmp_path / f"a{suffix}")
    assert [column.kind for column in table.columns] == ["text", "number", "number"]
    for name in ("out.csv", "out.xlsx", "out.sav", "out.dta"):
        write_table(table, {}, tmp_path / name)
        assert read_table(tmp_path / name).column("seen").texts([0]) == ["23:10:10"]
    stored, _ = pyreadstat.read_sav(tmp_path / "out.sav", disable_datetime_conversion=True)
    assert stored["seen"].tolist() == late
