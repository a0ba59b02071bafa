"""Quotation marks, code pages, second rows of names and ARFF."""

import csv
import io

import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.tables.read import read_table, read_text
from kmeans_core.tables.write import write_table

ROWS = [[f"part {n}", f"{n}.5", str(n % 7)] for n in range(300)]


def names(table):
    return [column.name for column in table.columns]


@pytest.mark.parametrize(("file", "n_rows"), [("ditto_marks.csv", 1_000), ("inch_marks.csv", 100)])
def test_the_cases_with_stray_quotes_keep_their_rows(cases, file, n_rows):
    table = read_table(cases / "reading" / file)
    assert (table.n_rows, table.column("item").texts([10])[0][0]) == (n_rows, '"')


@pytest.mark.parametrize(("separator", "line_end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
@pytest.mark.parametrize(
    "cells",
    [
        {3: '"', 4: '"'},
        {0: '"', 299: '"'},
        dict.fromkeys(range(1, 300, 3), '"'),
        {20: '"Wide', 250: 'pipe 5"'},
    ],
)
@pytest.mark.parametrize("turn", [0, 1, 2])
def test_rows_between_stray_quotes_are_recovered(
    separator, line_end, cells, turn, rows_of, small_blocks
):
    rows = [["item", "price", "n"], *([cells.get(n, a), b, c] for n, (a, b, c) in enumerate(ROWS))]
    rows = [row[turn:] + row[:turn] for row in rows]
    assert rows_of(read_text("".join(separator.join(row) + line_end for row in rows))) == rows[1:]


@pytest.mark.parametrize(
    "cell",
    [
        "Main St, Apt 2\nSpringfield, IL",
        "eggs, milk, tea\nham, jam, oil\nrice",
        "1,2,3\n4,5,6\n7,8,9",
        'She said "no",\n\ntwice, at 5',
    ],
)
@pytest.mark.parametrize("turn", [0, 1, 2])
def test_a_real_cell_of_several_lines_stays_one_cell(cell, turn, rows_of):
    rows = [["note", "price", "n"], *([cell, b, c] for _, b, c in ROWS[:9]), *ROWS[:3]]
    rows = [row[turn:] + row[:turn] for row in rows]
    csv.writer(text := io.StringIO()).writerows(rows)
    assert rows_of(read_text(text.getvalue())) == rows[1:]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("german", ["Stadt", "Größe", "Umsatz €"]),
        ("polish", ["Płeć", "Wiek", "Dochód"]),
        ("japanese", ["都市", "年齢", "収入"]),
        ("french", ["Févr", "Août", "Déce", "Région"]),
    ],
)
def test_the_cases_with_accents_only_in_the_header(cases, language, expected):
    assert names(read_table(cases / "reading" / f"accents_{language}.csv")) == expected


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Ålder", "Län", "Försäljning"]),
        ("cp1252", ["Città", "Quantità", "Prezzo"]),
        ("cp1250", ["Věk", "Příjem", "Počet dětí"]),
        ("cp1251", ["Возраст", "Доход", "Город"]),
        ("cp1254", ["Yaş", "Şehir", "Satış miktarı"]),
        ("cp949", ["지역", "매출", "고객수"]),
    ],
)
def test_a_code_page_is_found_among_many_digits(saved, encoding, words):
    digits = "".join(f"{n};{n * 7};{n % 13}\r\n" for n in range(3_000))
    assert names(read_table(saved(";".join(words) + "\r\n" + digits, encoding=encoding))) == words
    last = "".join(f"{word};1;2\r\n" for word in words)
    far_down = read_table(saved("a;b;c\r\n" + digits + last, encoding=encoding))
    assert far_down.column("a").texts(range(3_000, 3_003)) == words


@pytest.mark.parametrize(
    ("file", "n_rows", "expected"),
    [
        (
            "two_name_rows.csv",
            12,
            ["Respondent ID", "Email Address", "First Name", "Price", "Taste", "Age Response"],
        ),
        (
            "numbered_label_row.csv",
            20,
            ["code area", "LB01 01 Cereals", "LB02 02 Fish", "LB03 Rice"],
        ),
        ("type_rows.tab", 40, ["len", "wid", "kind"]),
        ("weka.arff", 40, ["len", "wid", "kind"]),
    ],
)
def test_the_cases_with_more_than_one_row_of_names(cases, file, n_rows, expected):
    table = read_table(cases / "reading" / file)
    assert (table.n_rows, names(table)) == (n_rows, expected)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("varchar(20),decimal,int", ["id", "V1", "V2"]),
        ("s,c,d\nmeta,,class", ["id", "V1", "V2"]),
        ("Which part?,What did it cost?,How many?", ["id", "V1", "V2"]),
        (",Price,Stock", ["id", "V1 Price", "V2 Stock"]),
        ("id,2019 price,2020 stock", ["id", "V1 2019 price", "V2 2020 stock"]),
    ],
)
def test_a_second_row_of_types_or_labels_is_no_data(second, expected, rows_of):
    table = read_text(f"id,V1,V2\n{second}\n" + "".join(",".join(row) + "\n" for row in ROWS))
    assert (names(table), rows_of(table)) == (expected, ROWS)


@pytest.mark.parametrize("first", ["Ann,absent,ill", "Ann,<5,>100", "Ann,1.2K,3.4M"])
def test_a_first_row_of_odd_values_is_no_row_of_labels(first):
    table = read_text(f"name,age,score\n{first}\n" + "".join(",".join(r) + "\n" for r in ROWS))
    assert (names(table), table.n_rows) == (["name", "age", "score"], 301)


def test_a_cell_that_looks_like_rows_stays_among_other_cells_of_several_lines():
    text = 'note,a,b\n"two\nlines",1,2\n"sizes, 12, 14\nin stock",3,4\nplain,5,6\nmore,7,8\n'
    assert read_text(text).n_rows == 4


def test_data_that_is_spelled_like_types_stays():
    assert read_text("cap,gill,stem\n" + "c,d,s\nt,c,d\nx,d,s\n" * 4).n_rows == 12


def test_arff_has_its_own_quotes_gaps_and_comments(saved, rows_of):
    text = (
        "@RELATION r\r\n@ATTRIBUTE 'body mass' REAL\r\n@attribute note string\r\n"
        "@attribute class{0,1}\r\n@DATA\r\n% first\r\n1.5, 'big, isn\\'t it? 5%',0\r\n\r\n"
        "?,plain,1 % last\r\n"
    )
    table = read_table(saved(text, "a.arff"))
    assert names(table) == ["body mass", "note", "class"]
    assert rows_of(table) == [["1.5", "big, isn't it? 5%", "0"], ["", "plain", "1"]]
    assert [column.kind for column in table.columns[::2]] == ["number", "category"]
    with pytest.raises(UserError, match="sparse ARFF"):
        read_table(saved(text + "{0 1, 2 1}\n", "a.arff"))


def test_a_lone_column_of_quoted_amounts_has_thousands():
    assert read_text('x\n$900\n"$1,700"\n').column("x").numbers.tolist() == [900, 1700]


def test_a_named_column_is_exported_even_if_it_is_empty(cases, tmp_path, csv_rows):
    write_table(read_table(cases / "reading" / "two_name_rows.csv"), {}, tmp_path / "out.csv")
    header, first, *_ = csv_rows(tmp_path / "out.csv")
    assert (header[1], first) == ("Email Address", ["1000", "", "", "5", "2", "23"])
