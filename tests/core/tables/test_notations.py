"""Measurements that are not written as plain numbers, and codes that look like them."""

import csv
import io
from datetime import date

import numpy as np
import pytest

from kmeans_core.tables.read import read_table, read_text
from kmeans_core.tables.values.display import ColumnFormat
from kmeans_core.tables.values.parse import Style

nan = np.nan


def column_of(cells, name="x"):
    rows = [("n", name), *((f"r{row}", cell) for row, cell in enumerate(cells))]
    csv.writer(text := io.StringIO()).writerows(rows)
    return read_text(text.getvalue()).column(name)


@pytest.mark.parametrize(
    ("file", "name", "row", "value", "written"),
    [
        ("durations.csv", "moving_time", 0, 1_636, "0:27:16"),
        ("durations.csv", "pace", 0, 306, "5:06"),
        ("short_amounts.csv", "followers", 0, 361_000, "361,000"),
        ("short_amounts.csv", "followers", 1, 3_700_000, "3,700,000"),
        ("short_amounts.csv", "wage", 0, 15_000, "€15,000"),
        ("flagged_numbers.tsv", "2021", 1, 79.9, "79.9"),
        ("flagged_numbers.tsv", "2019", 6, nan, "–"),
        ("bottom_code.csv", "median_income", 0, 2_500, "2,500"),
    ],
)
def test_the_cases(cases, file, name, row, value, written):
    column = read_table(cases / "reading" / file).column(name)
    np.testing.assert_equal(column.numbers[row], value)
    assert (column.format.text(value), len(column.strays())) == (written, 0)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ["59:10", "1:02:23", "26:00:01"], [3_550, 3_743, 93_601]),
        ("Lap", ["1:23.456", "1:31,5", "NA"], [83.456, 91.5, nan]),
        ("Call duration", ["13:05", "12:00"], [785, 720]),
        ("Hours worked", ["7:30", "-0:15"], [27_000, -900]),
        ("pace", ["5:06 /km", "4:59 /km"], [306, 299]),
        ("x", ["0 days 01:00:00", "2 days, 0:00:30"], [3_600, 172_830]),
        ("x", ["950", "1.1k", "12k", "2.3m"], [950, 1_100, 12_000, 2_300_000]),
        ("x", ["$1.2B", "$850M", "-$3.5 bn"], [1.2e9, 8.5e8, -3.5e9]),
        ("x", ["1,5 Mio. €", "320 Tsd. €", "900 €"], [1.5e6, 3.2e5, 900]),
        ("x", ["1,200.00 CR", "45.10 DR", "3.00Dr"], [1_200, -45.1, -3]),
        ("x", ["$20.00", "$5.00 CR", "$7.25 CR"], [20, -5, -7.25]),
        (
            "x",
            ["4.1*", "5.2 (p)", "1,204[3]", "7.5†", "8 bp", ": c"],
            [4.1, 5.2, 1_204, 7.5, 8, nan],
        ),
        ("x", ["100-", "850", "3,500+", "1,200"], [100, 850, 3_500, 1_200]),
        ("x", ["100-", "100-", "100-", "850", "1,200"], [100, 100, 100, 850, 1_200]),
        ("x", ["100-", "850", "45-", "1,200"], [-100, 850, -45, 1_200]),
        ("x", ["5.00-", "5.00-", "5.00-", "8.50"], [-5, -5, -5, 8.5]),
        ("x", ["1.5m", "1.8m", "2m"], [1.5, 1.8, 2]),
        ("x", ["293 K", "301.5 K"], [293, 301.5]),
    ],
)
def test_measurements_are_numbers(name, cells, expected):
    np.testing.assert_equal(column_of(cells, name).numbers, expected)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Time", ["13:08", "10:29", "20:33", "09:15"]),
        ("Start", ["08:00:00", "09:30:00", "07:45:00"]),
        ("titre", ["1:10", "1:20", "1:40", "1:20"]),
        ("seat", ["12A", "12B", "14K", "3C", "7B"]),
        ("tenor", ["3M", "6M", "12M", "3M"]),
        ("race", ["5K", "10K", "5K"]),
        ("leg", ["800m", "5k", "400m", "10k"]),
        ("wait", ["5 d", "2 h", "30 s", "4 h"]),
        ("day", ["Jan-01", "Jan-15", "Jan-31", "Feb-14"]),
    ],
)
def test_what_only_looks_like_a_measurement_is_none(name, cells):
    assert column_of(cells, name).numbers is None


def test_a_time_of_day_can_be_made_a_number():
    column = column_of(["13:08", "09:15"], "Time").reread("number")
    assert (column.numbers[0], column.format.text(33_300)) == (47_280, "9:15")


def test_a_rare_bottom_code_is_not_taken_for_a_debt():
    cells = [str(3_000 + row) for row in range(30_000)]
    cells[::50], cells[12_345], cells[20_001] = ["-"] * 600, "2,500-", "250,000+"
    assert np.nanmin(column_of(cells).numbers) == 2_500


@pytest.mark.parametrize("cell", ["Jan-24", "JAN/24", "janv.-24", "Jan '24"])
def test_a_month_with_a_short_year_is_a_date(cell):
    column = column_of([cell, cell.replace("24", "99")])
    days = [(date(year, 1, 1) - date(1970, 1, 1)).days for year in (2024, 1999)]
    assert (column.kind, column.numbers.tolist()) == ("date", days)


@pytest.mark.parametrize(
    ("style", "value", "written"),
    [
        (Style("number", duration="h:mm:ss"), 3_599.7, "1:00:00"),
        (Style("number", duration="m:ss"), -83.46, "-1:23.5"),
        (Style("number", prefix="$"), -1_200.4, "-$1,200"),
        (Style("number", suffix="%"), 42.81, "42.8%"),
        (Style("date"), 365.9, "1971-01-01"),
    ],
)
def test_a_computed_value_is_written_as_its_column_is(style, value, written):
    assert ColumnFormat.of(style).text(value) == written


def test_spellings_that_fold_alike_are_one_level():
    assert column_of(["Straße", "STRASSE", "Straße", "Weg"]).categories()[1] == ("Straße", "Weg")
