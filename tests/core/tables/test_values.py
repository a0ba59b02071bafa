import csv
import io
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmeans_core.base.notices import UserError
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_text
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.dates import read_dates
from kmeans_core.tables.values.numerals import read_numbers
from kmeans_core.tables.values.parse import Style

nan = np.nan


def table_of(cells, separator=",", name="x", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("n", name), *enumerate(cells)])
    return read_text(text.getvalue(), ReadOptions(**options))


def column_of(cells, **more):
    return table_of(cells, **more).columns[1]


def days(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp() / 86_400


@pytest.mark.parametrize(
    ("cells", "expected", "affixes"),
    [
        (["1,234.5", "12", "-1,000,000"], [1234.5, 12, -1e6], ("", "")),
        (["1.234,5", "12", "0,5"], [1234.5, 12, 0.5], ("", "")),
        (["1 234,5", "1\u202f000", "2\u00a0000,25"], [1234.5, 1000, 2000.25], ("", "")),
        (["1'234.50", "12’000"], [1234.5, 12000], ("", "")),
        (["₹12,34,567", "₹1,000.5"], [1234567, 1000.5], ("₹", "")),
        (["-$5", "$-6", "($7.50)", "$(8)", "9"], [-5, -6, -7.5, -8, 9], ("$", "")),
        (["1.200,50 €", "-3,00 €", "4,5-"], [1200.5, -3, -4.5], ("", " €")),
        (["Rs. 100", "Rs. 2.5"], [100, 2.5], ("Rs. ", "")),
        (["−3.5", "+4", " 5 ", ".5", "6."], [-3.5, 4, 5, 0.5, 6], ("", "")),
        (["1,5E+03", "2,5e-1"], [1500, 0.25], ("", "")),
        (["12 %", "(3 %)", "0"], [12, -3, 0], ("", " %")),
        (["70 kg", "82.5 kg", "64kg", "150 lbs"], [70, 82.5, 64, nan], ("", " kg")),
        (["1 day", "3 days", "12 days"], [1, 3, 12], ("", " days")),
        (["50 m2", "75 m2"], [50, 75], ("", " m2")),
        (["１２３", "4", "5"], [123, 4, 5], ("", "")),
        (["1", "NA", "n/a", "#DIV/0!", "-", "", "inf", "2", "3"], [1, *[nan] * 6, 2, 3], ("", "")),
        (["476,-", "12,50", "1.250,–", "3,50-"], [476, 12.5, 1250, -3.5], ("", "")),
        (["CHF 1'250.–", "CHF 3.20"], [1250, 3.2], ("CHF ", "")),
        ([" $-   ", " $584.00 ", "$ -"], [0, 584, 0], ("$", "")),
        (["3,50 €", "4,00 EUR", "1 €"], [3.5, 4, 1], ("", " €")),
        (["R 591.00", "R 1 200.50"], [591, 1200.5], ("R ", "")),
        (["39%", "12%", "0.5%", "0.32", "7"], [39, 12, 0.5, nan, 7], ("", "%")),
        (["<5", "14", "> 90", "<5", "20"], [5, 14, 90, 5, 20], ("", "")),
        (["1 - No", "2", "3", "3+", "3+", "9 - Refused"], [1, 2, 3, 3, 3, nan], ("", "")),
        (["1 - Never", "2", "3", "5 (Always)", "4+"], [1, 2, 3, 5, 4], ("", "")),
        (["6.1", "7,6", "6,7", "1.5", "2,5", "3.5"], [6.1, 7.6, 6.7, 1.5, 2.5, 3.5], ("", "")),
        (["$1", "$2", "$3", "€4"], [1, 2, 3, nan], ("$", "")),
    ],
)
def test_numbers_as_people_write_them(cells, expected, affixes):
    column = column_of(cells)
    np.testing.assert_array_equal(column.numbers, expected)
    assert (column.prefix, column.suffix) == affixes
    assert column.texts(range(len(cells))) == cells


@pytest.mark.parametrize(
    "text", ["0,375", "1,23", "1,2345", "1.2.3", "--5", "(5", "5e", "1,000 000"]
)
def test_what_is_no_number_with_a_decimal_point(text):
    np.testing.assert_array_equal(read_numbers(from_texts(["1,000", text]), "."), [1000, nan])


@given(
    st.lists(st.integers(-(10**13), 10**13), min_size=1, max_size=20),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_any_amount_is_read_back(cents, marks, form):
    local = str.maketrans(",.", marks)
    texts = [form.format(f"{each / 100:,.2f}".translate(local)) for each in cents]
    values = read_numbers(from_texts(texts), marks[1], "$", " €")
    assert values.tolist() == [each / 100 for each in cents]


@pytest.mark.parametrize(("separator", "value", "other"), [(";", 1250, 1.25), (",", 1.25, 1250)])
def test_a_number_that_reads_two_ways_gets_a_notice_and_a_fix(separator, value, other):
    table = table_of(["1.250", "12.400"], separator)
    (notice,) = table.notices
    assert (notice.name, table.columns[1].numbers[0]) == ("decimal-mark", value)
    again = table_of(["1.250", "12.400"], separator, **notice.fixes[0].changes)
    assert (again.columns[1].numbers[0], again.notices) == (other, ())


@pytest.mark.parametrize(("small", "first"), [([809, 350, 112], 2701), ([], 2.701)])
def test_a_column_of_codes_does_not_settle_the_decimal_mark_in_silence(small, first):
    rows = "".join(f"{income},2\n" for income in small)
    table = read_text(f'income,ticked\n"2,701","1,3"\n{rows}"8,617","2,4"\n')
    assert [notice.name for notice in table.notices] == ["decimal-mark"]
    assert table.column("income").numbers[0] == first


def test_one_whole_number_does_not_make_decimals_thousands():
    assert column_of(["97.552", "100", "99.351", "100"]).numbers[0] == 97.552


@pytest.mark.parametrize(
    ("cells", "notice"),
    [
        (["1", "2", "<5", "<5", "<5"], "loose-numbers"),
        ([f"{n}.50 {('net', 'due', 'o.b.')[n % 3]}" for n in range(20)], "not-numbers"),
    ],
)
def test_a_column_of_amounts_that_is_not_plain_gets_a_notice(cells, notice):
    assert [each.name for each in table_of(cells).notices] == [notice]


def test_a_lone_column_is_not_split_at_its_commas():
    assert read_text("x\n1,200\n300\n").column("x").numbers.tolist() == [1200, 300]
    assert read_text("x\n1,25\n300\n").column("x").numbers.tolist() == [1.25, 300]


def test_a_column_that_rules_out_the_files_decimal_mark_keeps_its_own():
    table = read_text("a;b;lat\n1,5;2,25;50.123\n2,5;3,5;6.9512\n")
    assert table.column("lat").numbers.tolist() == [50.123, 6.9512]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, (2021, 4, 3)) for text in ["2021-04-03", "2021/4/3", "03/04/2021", "3.4.2021"]),
        *((text, (2021, 4, 3)) for text in ["03-04-21", "3 Apr 2021", "03-APR-21", "2021年4月3日"]),
        *(
            (text, (2021, 4, 3))
            for text in ["April 3rd, 2021", "Sat, 3 April 2021", "3. April 2021"]
        ),
        *((text, (2021, 4, 1)) for text in ["2021-04", "Apr 2021", "04/2021"]),
        ("03APR2021:14:30:15", (2021, 4, 3, 14, 30, 15)),
        ("3 de abril de 2021", (2021, 4, 3)),
        ("03/04/68", (1968, 4, 3)),
        ("2021-04-03T14:30:15", (2021, 4, 3, 14, 30, 15)),
        ("3/4/2021 2:30 PM", (2021, 4, 3, 14, 30)),
        ("3/4/2021 12:05 am", (2021, 4, 3, 0, 5)),
        ("2021-04-03T14:30:00-03:30", (2021, 4, 3, 14, 30)),
        ("2021-04-03 14:30:00.000Z", (2021, 4, 3, 14, 30)),
    ],
)
def test_dates_in_their_usual_spellings(text, expected):
    assert read_dates(from_texts([text]), True)[0] == pytest.approx(days(*expected), abs=1e-8)


@pytest.mark.parametrize("text", ["31/02/2021", "1.2.10", "2021.5", "10-15", "4711-01", "May", ""])
def test_what_is_no_date(text):
    assert np.isnan(read_dates(from_texts([text]), True)[0])


def test_dates_that_read_two_ways_get_a_notice_and_a_fix():
    cells = ["03/04/2021", "05/06/2021"]
    table = table_of(cells)
    (notice,) = table.notices
    assert (notice.name, table.columns[1].numbers[0]) == ("date-order", days(2021, 3, 4))
    assert column_of(cells, **notice.fixes[0].changes).numbers[0] == days(2021, 4, 3)


def test_numbers_that_stand_for_dates():
    assert column_of(["44289", "44290"], name="order_date").numbers[0] == days(2021, 4, 3)
    assert column_of(["44289", "44290"], name="candidates").kind == "number"
    assert column_of(["44289", "44290"], name="created_at").kind == "date"
    assert column_of(["44289", "44290"], name="Salary when joined").kind == "number"
    column = column_of(["44289", "20210403", "1617408000"]).reread("date")
    assert column.numbers.tolist() == [days(2021, 4, 3)] * 3


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["00731", "90210", "10001", "04410"], "text"),
        (["'00731", "'90210", "'10001", "'04410"], "text"),
        (["4111111111111111", "5500000000000004", "4012888888881881"], "text"),
        (["+4915112345678", "+4917098765432", "+4916011122233"], "text"),
        (["0", "0.5", "05", *map(str, range(10, 40))], "number"),
        (["red", "blue", "Red ", "blue"], "category"),
        (["1 - Male", "2 - Female", "1 - Male", "2 - Female"], "category"),
        (["<18", "18-25", "65+", "65+", "<18"], "category"),
        (["RM1366", "RM1479", "RM 128"], "text"),
        (["12", "14", "12-A", "12-B", "14-A", "14-B", "15-A", "15-B"], "text"),
        (["yes", "no", "yes"], "category"),
        (["1", "2", "a", "b", "c"], "text"),
        (["0", "1", "2", "3", "3+", "3+", "1", "0"], "number"),
        (["12 Main", "14 High", "9 Park", "1 Mill"], "text"),
        (["", "", ""], "number"),
        ([*map(str, range(536365, 536465)), *(f"C5363{n}" for n in range(10, 16))], "text"),
    ],
)
def test_kinds(cells, kind):
    assert column_of(cells).kind == kind


def test_a_stray_far_down_leaves_a_number_column_and_is_pointed_at():
    cells = [str(row % 97) for row in range(70_000)]
    cells[69_000] = "see note"
    table = table_of(cells)
    (notice,) = table.notices
    assert (table.columns[1].missing, notice.rows) == (1, (69_000,))


def test_a_sparse_column_is_judged_by_its_few_cells():
    cells = [""] * 20_000
    cells[12_345] = cells[17_001] = "gold"
    assert column_of(cells).categories()[1] == ("gold",)


def test_levels_ignore_case_and_spaces_and_take_the_commonest_spelling():
    codes, levels = column_of(
        ["b", " Köln", "köln", "Ko\u0308ln", "", "NA", "B", "b", "b."]
    ).categories()
    assert levels == ("b", "Köln", "NA")
    assert codes.tolist() == [0, 1, 1, 1, -1, 2, 0, 0, 0]


def test_numbers_as_categories_are_in_number_order_and_keep_their_gaps():
    column = column_of(["10", "2", "NA", "2.0", "1"])
    for read in (column, column.reread("category")):
        assert read.categories()[0].tolist() == [2, 1, -1, 1, 0]
        assert read.categories()[1] == ("1", "2", "10")


def test_sorting_is_stable_with_gaps_last():
    numbers, words = column_of(["10", "", "9", "10"]), column_of(["b", "", "A", "B"])
    for column in (numbers, words):
        assert column.sort_order().tolist() == [2, 0, 3, 1]
        assert column.sort_order(descending=True).tolist() == [0, 3, 2, 1]


def test_marking_values_as_missing():
    column = column_of(["0", "0.0", "999", "5"])
    marked = column.reread(None, ("0", "999"))
    np.testing.assert_array_equal(marked.numbers, [nan, nan, nan, 5])
    assert column.reread(None, ("0", "999")) is marked
    assert (column.missing, len(marked.strays())) == (0, 0)
    assert column_of(["a", "Unknown", "a"]).reread(None, ("unknown",)).missing == 1


def test_changing_a_columns_kind():
    assert column_of(["00731", "04410"]).reread("number").numbers.tolist() == [731, 4410]
    assert column_of(["Yes", "no", "yes"]).reread("number").numbers.tolist() == [1, 0, 1]
    with pytest.raises(UserError, match=r'x cannot be read as numbers.*"red"'):
        column_of(["red", "blue"]).reread("number")


def test_ordered_ratings_are_their_places():
    column = column_of(["Often", " never.", "often", "Don't know", "", "Always", "what?"])
    rated = column.reread(None, ("don't know",), ("Never", "Often", "Always"))
    np.testing.assert_array_equal(rated.numbers, [2, 1, 2, nan, nan, 3, nan])
    assert (rated.strays().tolist(), rated.texts([0])) == ([6], ["Often"])
    assert rated.reread("category").numbers is None


def test_a_long_text_column_is_counted_as_its_levels_would_count_it():
    texts = [f"C{row}" if row % 50 else (" ", "", "unknown")[row % 3] for row in range(70_000)]
    column = Column(
        "id", "id", pa.chunked_array([texts]), Style("text", missing_values=("Unknown",))
    )
    assert column.missing == (column.levels()[0] < 0).sum() == 1_400
    assert column.has_more_levels_than(200) and column.has_more_levels_than(68_599)
    assert not column.has_more_levels_than(68_600)
