"""Several files or sheets are read as one table."""

import csv

import numpy as np
import pandas as pd
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.tables.append import appended
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_preview, read_table
from kmeans_core.tables.write import write_table


def files(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return [folder / f"{name}.csv" for name in texts]


def said(table):
    return {notice.name: notice for notice in table.notices}


def texts(table, name):
    return table.column(name).texts(range(table.n_rows))


def month(random, number):
    n = int(random.integers(30, 90))
    frame = pd.DataFrame(
        {
            "Day": pd.Timestamp(2024, number, 1) + pd.to_timedelta(np.arange(n) % 28, "D"),
            "Price": np.where(random.random(n) < 0.1, np.nan, random.gamma(2, 900, n).round(2)),
            "Count": random.integers(1, 99, n).astype(float),
            "Town": random.choice(["Köln", "München", "Düsseldorf", "Gießen"], n),
        }
    )
    return frame.drop(columns="Count") if number > 1 and random.random() < 0.3 else frame


def save_somehow(frame, random, stem):
    """Save the frame with its columns shuffled and renamed, in one of five ways."""
    frame = frame[random.permutation(frame.columns)]
    frame = frame.rename(columns=[str, str.upper, str.lower][random.integers(3)])
    way = random.integers(5)
    path = stem.with_suffix([".csv", ".csv", ".tsv", ".parquet", ".xlsx"][way])
    if way == 3:
        frame.to_parquet(path)
    elif way == 4:
        frame.to_excel(path, index=False)
    else:
        options = [
            {"date_format": "%m/%d/%Y"},
            {"date_format": "%d.%m.%Y", "sep": ";", "decimal": ",", "encoding": "cp1252"},
            {"date_format": "%d/%m/%Y", "sep": "\t", "encoding": "utf-16"},
        ]
        frame.to_csv(path, index=False, **options[way])
    return path


def assert_holds(tables, expected):
    for name in expected:
        columns = [next(c for c in t.columns if c.name.lower() == name.lower()) for t in tables]
        wanted = expected[name]
        if name in ("Town", "Source"):
            assert [text for c in columns for text in c.texts(range(len(c.cells)))] == [*wanted]
            continue
        if name == "Day":
            wanted = (wanted - pd.Timestamp(0)) / pd.Timedelta(days=1)
        np.testing.assert_array_equal(np.concatenate([c.numbers for c in columns]), wanted)


@pytest.mark.parametrize("seed", range(5))
def test_files_saved_in_any_way_give_what_pandas_concat_gives(tmp_path, seed):
    random = np.random.default_rng(seed)
    frames = [month(random, number) for number in range(1, 5)]
    paths = [save_somehow(f, random, tmp_path / f"m{9 + i}") for i, f in enumerate(frames)]
    expected = pd.concat(f.assign(Source=p.name) for f, p in zip(frames, paths, strict=True))
    table = read_table(tmp_path)
    assert table.name == "4 files" and len(table.columns) == 5
    assert_holds([table], expected)
    assert_holds(list(read_batches(input_of(paths))), expected)
    grown = read_table(paths[0])
    for path in paths[1:]:
        grown = appended(grown, read_table(path))
    assert_holds([grown], expected)


def test_an_export_gives_each_cell_back_and_a_workbook_its_value(tmp_path):
    paths = files(tmp_path, us='a,b\n1.5,x\n"1,250",y\n', de="A;B\n2,5;x\n1.250;z\n")
    table = read_table(paths)
    assert table.column("a").numbers.tolist() == [1.5, 1250, 2.5, 1250]
    assert table.column("a").reread(missing_values=["2.5"]).missing == 1
    write_table(table, {}, tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["a", "1.5", "1,250", "2,5", "1.250"]
    write_table(table, {}, tmp_path / "out.xlsx")
    assert pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")["a"].tolist() == [
        1.5,
        1250,
        2.5,
        1250,
    ]
    with pytest.raises(UserError, match="came from"):
        write_table(table, {}, paths[1])


def test_a_file_in_doubt_is_read_as_the_others_prove(tmp_path):
    paths = files(tmp_path, a="d,n\n01/03/2024,1\n02/03/2024,2\n", b="d,n\n25/04/2024,3\n")
    table = read_table(paths)
    assert np.diff(table.column("d").numbers).tolist() == [1, 54]
    assert "date-order" not in said(table)
    asked = read_table(paths, ReadOptions(day_first=False))  # which cannot be meant for b
    assert np.diff(asked.column("d").numbers).tolist() == [31, 82]


def test_a_kind_is_that_of_the_files_together(tmp_path):
    numbers = "".join(f"{500 + n},{n}.5\n" for n in range(60))
    codes = "".join(f"C{900 + n},{'pending' if n else ''}\n" for n in range(6))
    table = read_table(files(tmp_path, a="no,sum\n" + numbers, b="no,sum\n" + codes))
    assert [column.kind for column in table.columns] == ["text", "number", "category"]
    assert said(table)["stray-cells"].rows == (61, 62, 63, 64, 65)


def test_notices_name_lacking_columns_shared_rows_and_units(tmp_path):
    paths = files(
        tmp_path,
        a="id,x,Source\n1,$5,web\n2,$6,shop\n2,$6,shop\n",
        b="id,x,Source,note\n2,$6.00,shop,hi\n2,$6,web,ho\n",
        c="id,x,Source\n4,€7,web\n5,€8,web\n",
    )
    table = read_table(paths)
    notices = said(table)
    assert notices["some-columns"].text.startswith("note is only in b.csv.")
    assert notices["shared-rows"].rows == (3,) and "b.csv" in notices["shared-rows"].text
    assert "€ in c.csv" in notices["mixed-units"].text
    assert np.nansum(table.column("x").numbers) == 29  # the euros are not added to the dollars
    assert texts(table, "Source 2")[2:4] == ["a.csv", "b.csv"]


def test_names_that_differ_in_case_within_a_file_stay_apart(tmp_path):
    table = read_table(files(tmp_path, a="x,X,y\n1,2,3\n", b="X,Y\n4,5\n"))
    assert [texts(table, name) for name in "xXy"] == [["1", ""], ["2", "4"], ["3", "5"]]


@pytest.mark.parametrize("text", ["%PDF-1.4", "", "a,b,c\n", "sku,shelf\nA,1\nB,2\n"])
def test_a_file_that_cannot_be_read_or_matched_is_named(tmp_path, text):
    paths = files(tmp_path, a="a,b,c\n1,2,3\n", odd=text, c="a,b,c\n4,5,6\n")
    with pytest.raises(UserError, match=r"^odd\.csv"):
        read_table(paths)


def test_a_folder_gives_its_tables_and_like_names_get_their_folders(tmp_path):
    for name in ("2023", "2024", "none"):
        (tmp_path / name).mkdir()
    files(tmp_path / "2023", **{"m": "a\n1\n", "~$m": "", ".m": ""})
    files(tmp_path / "2024", m="a\n2\n")
    (tmp_path / "2024" / "notes.pdf").write_text("%PDF")
    table = read_table([tmp_path / "2023", tmp_path / "2024"])
    assert texts(table, "Source") == ["2023/m.csv", "2024/m.csv"]
    with pytest.raises(UserError, match="holds no table"):
        read_table(tmp_path / "none")
    with pytest.raises(UserError, match="given twice"):
        read_table([tmp_path / "2024", tmp_path / "2024" / "m.csv"])


def test_all_sheets_leaves_out_the_empty_the_hidden_and_the_unlike(tmp_path):
    path, lines = tmp_path / "year.xlsx", pd.DataFrame({"a": [1, 2], "b": [3.5, 4.5]})
    sheets = {"About": pd.DataFrame({"Note": ["Hi"]}), "Jan": lines, "Feb": lines + 9, "Old": lines}
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        for name, frame in (sheets | {"Mar": pd.DataFrame()}).items():
            frame.to_excel(book, sheet_name=name, index=False)
        book.sheets["Old"].sheet_state = "hidden"
    table = read_table(path, ReadOptions(all_sheets=True))
    assert texts(table, "Source") == ["Jan", "Jan", "Feb", "Feb"]
    assert table.column("b").numbers.tolist() == [3.5, 4.5, 12.5, 13.5]
    assert [notice.text.split(": ")[1] for notice in table.notices] == ["Mar.", "About."]


def test_a_code_with_two_meanings_is_refused(tmp_path):
    import pyreadstat

    frame = pd.DataFrame({"sex": [1.0, 2.0], "age": [30.0, 40.0]})
    for name, labels in {"a": {1: "Male", 2: "Female"}, "b": {1: "Female", 2: "Male"}}.items():
        path = str(tmp_path / f"{name}.sav")
        pyreadstat.write_sav(frame, path, variable_value_labels={"sex": labels})
    with pytest.raises(UserError, match=r'"Male" in a\.sav but "Female" in b\.sav'):
        read_table(tmp_path)


def test_a_sample_and_a_preview_draw_on_every_file(tmp_path):
    rows = [f"{n},{n % 7}\n" for n in range(900)]
    parts = {name: "n,r\n" + "".join(rows[300 * i :][:300]) for i, name in enumerate("abc")}
    paths = files(tmp_path, **parts)
    (whole,) = files(tmp_path, whole="n,r\n" + "".join(rows))
    sample, alone = (read_table(given, ReadOptions(sample=50)) for given in (paths, whole))
    assert texts(sample, "n") == texts(alone, "n") and sample.source_rows == 900
    assert texts(read_preview(input_of(paths), 3), "n") == ["0", "300", "600"]


def test_appending_keeps_like_names_apart_and_refuses_the_same_rows(tmp_path):
    first = read_table(files(tmp_path, export="a,b\n1,2\n3,4\n")[0])
    second = read_table(files(tmp_path, export="a,b\n3,4\n5,6\n7,8\n")[0])
    both = appended(first, second)
    assert texts(both, "Source")[1:3] == ["export.csv", "export.csv 2"]
    assert said(both)["shared-rows"].rows == (2,) and not both.input.can_be_reopened()
    with pytest.raises(UserError, match="there already"):
        appended(both, second)
