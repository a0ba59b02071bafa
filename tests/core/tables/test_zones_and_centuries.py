"""A time keeps the day that was written, and a two-digit year gets its century from the column."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.steps import Compute
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.tables.read import from_dataframe, read_text


def values(table, formula):
    return run_steps(table, [Compute("New", formula)]).table.column("New").numbers.tolist()


def test_a_time_with_a_zone_keeps_its_day():
    cells = "2024-06-25 20:01:00 -0700", "2024-06-01T00:30:00+05:30", "2024-06-09T23:00:00Z"
    table = read_text("Placed,n\n" + "\n".join(f"{cell},1" for cell in cells))
    assert values(table, "day(Placed)") == [25, 1, 9]


def test_a_stored_time_keeps_the_day_of_its_zone():
    moments = pd.Series([datetime(2024, 6, 26, 3, tzinfo=UTC)] * 2).dt.tz_convert("-07:00")
    assert values(from_dataframe(pd.DataFrame({"Placed": moments})), "day(Placed)") == [25, 25]


def with_years(name, years):
    rows = (f"25/03/{year % 100:02},2024-06-30,{year}" for year in years)
    return "\n".join([f"{name},Visit,Year", *rows])


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("DOB", [1945, 1980, 1999, 1962]),
        ("Column", [1945, 1980, 1999, 1962]),
        ("Column", range(1938, 2007)),
        ("Date of birth", range(1925, 2025)),
        ("Geburtsdatum", range(1930, 1946)),
        ("Column", range(2030, 2046)),
        ("Column", range(2024, 2055)),
        ("Column", range(1995, 2031)),
        ("Column", [1970, 2021, 2022, 2023, 2024]),
    ],
)
def test_two_digit_years_get_their_century(name, years):
    assert values(read_text(with_years(name, years)), f"year([{name}])") == list(years)


def test_nobody_is_born_after_their_visit():
    births = "25/03/45", "14/07/80", "19/01/99", "30/11/62"
    table = read_text("DOB,Visit\n" + "\n".join(f"{birth},2024-06-30" for birth in births))
    assert values(table, "floor(years_since(DOB))") == [79, 43, 25, 61]
    assert "two-digit-years" in [notice.name for notice in table.notices]


def test_a_model_keeps_the_century_for_a_file_that_cannot_show_it(tmp_path):
    (tmp_path / "all.csv").write_text(with_years("Start", range(1938, 2007)))
    (tmp_path / "few.csv").write_text(with_years("Start", [1940, 1941]))
    result = cluster(tmp_path / "all.csv", 2, add="Y=year(Start)", columns="Y")
    save_model(result, tmp_path / "m.kmodel")
    apply_to_file(load_model(tmp_path / "m.kmodel"), tmp_path / "few.csv", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").Y.tolist() == [1940, 1941]
