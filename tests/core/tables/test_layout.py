import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_batches, read_table, read_text

NAMES = ["store", "units", "price"]
DATA = [["North", "10", "1.5"], ["South", "12", "2.25"], ["East", "50", "3"], ["West", "52", "4.5"]]
HEADER = ",".join(NAMES) + "\n"
BODY = "".join(",".join(row) + "\n" for row in DATA)


def names(table):
    return [column.name for column in table.columns]


def said(table):
    return [notice.name for notice in table.notices]


@pytest.mark.parametrize(
    "text",
    [
        "Sales\n" + HEADER + BODY,
        "Sales, by store, 2024\n" + HEADER + BODY,
        "\n\n,Sales,\n\n" + HEADER + BODY,
        "# made by a tool, version 2, on Monday, at noon\n# units: metric\n" + HEADER + BODY,
        "Report,Sales\nYear,2024\nRows,4\n" + HEADER + BODY,
        "Region:,North\nPrinted:,2024-01-05\n\n" + HEADER + BODY,
        ",Sales,Sales\n" + HEADER + BODY,
        HEADER + ",(pcs),(EUR)\n" + BODY,
        HEADER + ",kg,$\n" + BODY,
        HEADER + "-----,-----,-----\n" + BODY,
        HEADER + BODY.replace("East", "\n,,\n  \nEast"),
        HEADER + BODY + "Total,124,11.25\n",
        HEADER + BODY + "\nTotal sales,124,\nAverage,31,2.8\n",
        HEADER + BODY + ",124,11.25\n",
        HEADER + BODY + "Source: head office\n",
        HEADER + BODY + "\nConfidential\n",
        HEADER + BODY + "(4 rows)\n",
        HEADER + BODY + "Total,124,11.25\n\n* Prices are net, in euros\nPrinted:,2024\n",
        "```csv\n" + HEADER + BODY + "```\n",
    ],
)
def test_what_surrounds_the_table_is_left_out_with_a_notice(text, rows_of):
    table = read_text(text)
    assert (names(table), rows_of(table), said(table)) == (NAMES, DATA, ["lines-left-out"])


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + (HEADER + BODY).replace(",", ";"),
        "\ufeff" + HEADER + BODY.rstrip(),
        (HEADER + BODY).replace("\n", "\r"),
        (HEADER + BODY).replace("\n", ",\r\n") + ",,,\n\n\n",
        "".join(f",{line}\n" for line in (HEADER + BODY).split()),
        (HEADER + BODY).replace(",", "|"),
        (HEADER + BODY).replace(",", "\t"),
        "".join(f"  {line.replace(',', '    ')} \n" for line in (HEADER + BODY).split()),
        "".join('"' + line.replace(",", '", "') + '"\n' for line in (HEADER + BODY).split()),
    ],
)
def test_plain_forms_need_no_notice(text, rows_of):
    table = read_text(text)
    assert (names(table), rows_of(table), said(table)) == (NAMES, DATA, [])


@pytest.mark.parametrize(
    "row",
    [
        ["Outlet", "", ""],
        ["Outlet", "NA", "NA"],
        ["Outlet", "pending", "pending"],
        ["Outlet", "closed", ""],
        ["Total", "3", "1"],
        ["Total Wine", "60", "2"],
        ["#1 store", "7", "2"],
        ["*Outlet", "7", ""],
        ["Summer", "124", "11.25"],
        ["", "7", "2"],
        ["The shop at the end of the road", "7", ""],
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_an_odd_row_of_data_stays(row, first, rows_of):
    line = ",".join(row) + "\n"
    table = read_text(HEADER + (line + BODY if first else BODY + line))
    assert (names(table), rows_of(table)) == (NAMES, [row, *DATA] if first else [*DATA, row])


@pytest.mark.parametrize(
    ("text", "expected", "n_rows"),
    [
        ("country,2019,2020\nPeru,1.5,2\nChad,3,4\n", ["country", "2019", "2020"], 2),
        ("0,1,2\n5.1,3.5,1.4\n4.9,3.0,1.4\n", ["0", "1", "2"], 2),
        ("s,2024-01-01,2024-02-01\na,1,2\nb,3,4\n", ["s", "2024-01-01", "2024-02-01"], 2),
        (",a,b\n0,1.5,2\n1,3,4\n", ["Column 1", "a", "b"], 2),
        (",x\n0,1.5\n1,3\n", ["Column 1", "x"], 2),
        ("#,name,score\n1,a,5\n2,b,6\n", ["#", "name", "score"], 2),
        ("# x,y\n1,2\n3,4\n", ["# x", "y"], 2),
        ("id,x\n#1001,2\n#1002,4\n#1003,5\n", ["id", "x"], 3),
        ("name,city\nAnn,Oslo\nBob,Rome\n", ["name", "city"], 2),
        ("x\n1,5\n2,25\n3\n", ["x"], 3),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"], 2),
        ("Title\n\nx\n1\n2\n3\n", ["x"], 3),
        ("m,g,h\n1,2,3\n4,5,6\n", ["m", "g", "h"], 2),
        ("My,own,title\n\nm,g,h\n1,2,3\n4,5,6\n", ["m", "g", "h"], 2),
        ("Year,2024\nBy,Ann\n\nname,x\na,1\nb,2\nc,3\n", ["name", "x"], 3),
        ("a,b\nr1,1,2\nr2,3,4\n", ["Column 1", "a", "b"], 2),
        ("id,Sales,,Cost,\n,Q1,Q2,Q1,Q2\n1,2,3,4,5\n2,3,4,5,6\n", None, 2),
        ("Q1,Q2,Q3\nHow old?,How tall?,How many?\n1,2,3\n4,5,6\n", ["Q1", "Q2", "Q3"], 2),
    ],
)
def test_headers(text, expected, n_rows):
    table = read_text(text)
    assert names(table) == (expected or ["id", "Sales Q1", "Sales Q2", "Cost Q1", "Cost Q2"])
    assert table.n_rows == n_rows


@pytest.mark.parametrize(
    "text",
    [BODY, "1,2,3\n4,5,6\n7,8,9\n10,11,12\n", "1;2,5\n2;3,5\n3;4,5\n4;5,5\n", "1\n2\n3\n4\n"],
)
def test_a_table_with_no_header_keeps_its_first_row(text):
    table = read_text(text)
    assert (table.n_rows, names(table)[0], said(table)) == (4, "Column 1", ["no-header"])
    assert read_text(text, ReadOptions(**table.notices[0].fixes[0].changes)).n_rows == 3


def test_the_header_row_can_be_given_as_the_user_counts():
    text = "sep=,\nTitle\n\n" + HEADER + BODY
    assert read_text(text).reading.header_row == 4
    assert names(read_text(text, ReadOptions(header_row=5))) == DATA[0]
    assert read_text(HEADER + BODY, ReadOptions(header_row=0)).n_rows == 5
    with pytest.raises(UserError, match="only 8 rows"):
        read_text(text, ReadOptions(header_row=30))


def test_what_was_left_out_can_be_brought_back(cases, rows_of):
    (notice,) = read_table(cases / "title_and_total.csv").notices
    table = read_table(cases / "title_and_total.csv", ReadOptions(**notice.fixes[0].changes))
    labels = ["Quarterly sales", "Exported 2026-03-31", "North", "South", "", "East", "West"]
    assert [row[0] for row in rows_of(table)] == [*labels, "Total"]
    assert table.column("units").kind == "number"


def test_notes_beside_the_table():
    text = HEADER + BODY.replace("2.25", "2.25,,ask Ann")
    table = read_text(text)
    assert (names(table), said(table), table.notices[0].rows) == (NAMES, ["side-notes"], (1,))
    assert len(read_text(text, ReadOptions(keep_all=True)).columns) == 4


def test_uneven_rows_keep_all_their_cells_and_are_pointed_at(rows_of):
    table = read_text(HEADER + "Mall,5\n" + BODY + "Lee, Ann,7,8\nPort,1,2\n")
    assert rows_of(table)[0] == ["Mall", "5", "", ""]
    assert rows_of(table)[5] == ["Lee", " Ann", "7", "8"]
    rows = {notice.name: notice.rows for notice in table.notices}
    assert (rows["short-rows"], rows["long-rows"]) == ((0,), (5,))


def test_a_file_that_ends_in_mid_row_is_called_cut_short():
    (notice,) = read_text(HEADER + BODY + "Port,1").notices
    assert "cut short" in notice.text


@pytest.mark.parametrize(
    "body",
    [
        BODY.replace("East", "Subtotal,99,9\nEast"),
        BODY.replace("East", "Cold Total,22,3.75\nEast") + "Hot Total,102,7.5\nTotal,124,11.25\n",
        BODY + "Total général,124,11\n",
        BODY + "Total,124,11.25\nAverage,31,2.8\nMin,10,1.5\nMax,52,4.5\n",
    ],
)
def test_totals_are_left_out_and_can_be_brought_back(body, rows_of, saved):
    table = read_table(path := saved(HEADER + body))
    assert rows_of(table) == rows_of(next(read_batches(FileInput(path)))) == DATA
    again = read_table(path, ReadOptions(**table.notices[-1].fixes[0].changes))
    assert again.n_rows == body.count("\n")


@pytest.mark.parametrize(("last", "n_rows"), [("Celkom,248,22.5", 8), ("Mall,240,22.5", 9)])
def test_a_last_row_of_any_name_is_a_total_only_if_it_adds_up(last, n_rows):
    assert read_text(HEADER + 2 * BODY + last).n_rows == n_rows


@pytest.mark.parametrize(("name", "notices"), [("Total", ["inner-totals"]), ("Total Care", [])])
def test_a_row_that_is_only_called_total_stays(name, notices):
    table = read_text(HEADER + BODY.replace("South", name) + "Ann,1,1\n")
    assert (table.n_rows, said(table)) == (5, notices)


def test_a_measure_called_total_stays_where_the_id_repeats():
    rows = "".join(f"{n},HDL,{40 + n}\n{n},Total cholesterol,{190 + n}\n" for n in range(1, 9))
    assert read_text("patient,test,value\n" + rows).n_rows == 16


@pytest.mark.parametrize("labels", [("Spread", "Total"), ("Subtotal", "Subtotal")])
def test_a_category_called_total_stays_to_the_last_row(labels):
    rows = "".join(f"{labels[0]},{n},1.5\n{labels[1]},{40 + n},1.9\n" for n in range(1, 9))
    assert read_text(HEADER + rows).n_rows == 16


def test_subtotals_are_left_out_of_every_batch(saved, small_blocks):
    groups = "".join(BODY + f"Area {n} Total,124,11.25\n" for n in range(300))
    batches = list(read_batches(FileInput(saved(HEADER + groups))))
    assert len(batches) > 1 and sum(batch.n_rows for batch in batches) == 1_200


def test_max_is_a_person_unless_he_stands_under_a_total():
    assert read_text(HEADER + BODY + "Max,52,4.5\n").n_rows == 5


@pytest.mark.parametrize("cell", ['"North', '"Big" North', '5" pipe', '"'])
def test_a_stray_quote_swallows_no_row(cell, rows_of):
    table = read_text(HEADER + BODY.replace("North", cell).replace("West", '"West"'))
    assert rows_of(table) == [[cell, *DATA[0][1:]], *DATA[1:]]


@pytest.mark.parametrize("n_rows", [150, 333, 1_000])
def test_the_end_of_a_long_table_is_found_wherever_the_blocks_fall(n_rows, small_blocks):
    body = "".join(f"s{row},2,1.5\n" for row in range(n_rows))
    tail = f"Total,{2 * n_rows},\n\nSource: us\n" + ",,\n" * 2_000
    table = read_text(HEADER + body + tail)
    assert table.n_rows == n_rows
    assert (
        f'row {n_rows + 4:,} below the table ("Source: us") and 1 row of' in table.notices[0].text
    )


def test_a_surveys_questions_are_left_out_though_some_columns_have_none():
    head = "Q1,Q2,Q3,Q4,serial\nDo you cook?,Do you bake?,Do you fry?,Do you grill?,NA\n"
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + ",\n"
    table = read_text(head + ids + "".join(f"{n % 5},2,{n % 3},1,{n}\n" for n in range(30)))
    assert (table.n_rows, names(table)) == (30, ["Q1", "Q2", "Q3", "Q4", "serial"])


@pytest.mark.parametrize(
    "labels",
    [
        ["01 宿泊", "和室", "洋室", "02 食事"],
        ["11 宿泊", "12 和室", "13 洋室", "14 食事"],
        ["1 Öl", "Reis", "2 Ei", "NA"],
    ],
)
def test_labels_that_start_with_a_code_are_joined_to_the_names(labels):
    codes = ["A1", "A2", "A3", "A4"]
    body = "".join(f"{n * 37 % 11},{n + 50},{n % 3},7\n" for n in range(20))
    table = read_text(",".join(codes) + "\n" + ",".join(labels) + "\n" + body)
    joined = [f"{c} {label}".removesuffix(" NA") for c, label in zip(codes, labels, strict=True)]
    assert (table.n_rows, names(table)) == (20, joined)


@pytest.mark.parametrize(
    "first",
    ["ill,ill,ill,NA", "ill,away,late,4", "1 p,2 e,3 b,NA", "1 ep,2 ep,3 ep,", "ill,away,,"],
)
def test_a_first_row_with_words_or_flags_is_still_data(first):
    body = "".join(f"{n * 37 % 11},{n + 50},{n % 3},7\n" for n in range(20))
    assert read_text(f"A1,A2,A3,A4\n{first}\n{body}").n_rows == 21
