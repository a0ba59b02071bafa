"""What formulas mean, and what is said of those that are wrong."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.working_table import WorkingTables, run_steps
from kmeans_core.shape.formula.catalog import CATALOG
from kmeans_core.shape.formula.tokens import FormulaError, written_name, written_text
from kmeans_core.shape.running.engine import sealed_database
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.tables.read import from_dataframe, read_text


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("sex = “m”", "Bob Cy"),
        ("Sex <> 'M'", "Ann Di"),
        ("=AND(Age >= 18; NOT(Sex = 'f'))", "Di"),
        ("not Age > 30", "Bob Cy"),
        ("Age <= 30", "Cy"),
        ("Sex = ''", "Di"),
        ("Smoker", "Ann Cy"),
        ("Smoker = false", "Bob"),
        ("Smoker is 'YES'", "Ann Cy"),
        ("Fee * 6 >= 15.3 and Fee * 6 = 15.3", "Bob"),
        ("Rate > 10%", "Bob"),
        ("Rate >= 10", "Ann Bob"),
        ("Seen <= 2024-02-29 and Seen > '1 Dec 2023'", "Ann Bob"),
        ("Seen = '2024-01-31'", "Ann"),
        ("Seen > '2024-01-31 09:00'", "Ann Bob"),
        ("Code = 007", "Ann Cy"),
        ("Age starts with '3' or number(Code) > 50", "Ann Di"),
        ("not rows('1, 3-4')", "Bob"),
    ],
)
def test_a_filter_keeps(people, condition, kept):
    names = run_steps(people, [Filter(condition)]).table.column("Name")
    assert names.cells.to_pylist() == kept.split()


@pytest.mark.parametrize(
    ("formula", "cells", "unit"),
    [
        ("Fee * 6", ["60.6", "15.3", "0", "7200"], "$"),
        ("Age / Fee * 0", ["0", "", "", "0"], ""),
        ("Fee * (1 - Rate)", ["9.09", "1.9125", "0", ""], "$"),
        ("Rate + 1%", ["11", "26", "6", ""], "%"),
        ("Age >= 18", ["1", "", "0", "1"], ""),
        ("Smoker + 1", ["2", "1", "2", ""], ""),
        ("if(Age < 18, 'Child', Sex & '-' & (Age + 1))", ["F-35", "", "Child", "-66"], ""),
        ("days_since(Seen)", ["29", "0", "", "90"], "days"),
        ("floor(years_since(Born))", ["33", "73", "17", ""], "years"),
        ("years_since(year(Born), 2000)", ["10", "50", "-7", ""], "years"),
        ("date(Seen) + 1", ["2024-02-01", "2024-03-01", "", "2023-12-02"], ""),
        ("date(Seen) - '2024-01-01'", ["30", "59", "", "-31"], "days"),
        ("round(Fee / 2, 2) + round(-2.5) + round(Age, -1)", ["32.05", "", "17", "667"], "$"),
        ("ceiling(0.1 * 30) + log10(1000) + exp(1000 * Age) * 0", ["", "", "", ""], ""),
        ("(0 - Age) ^ 0.5", ["", "", "", ""], ""),
        ("1e308 * Age", ["", "", "", ""], ""),
    ],
)
def test_a_computed_column_holds(people, formula, cells, unit):
    column = run_steps(people, [Compute("New", formula)]).table.column("New")
    assert column.texts(range(4)) == cells
    assert (column.prefix + column.suffix).strip() == unit


@pytest.mark.parametrize(
    ("formula", "marked", "said"),
    [
        ("Agee + 1", "Agee", "Did you mean Age?"),
        ("Sex = Female", "Female", "write 'Female'"),
        ("Unit price * 2", "Unit price", "[Unit price]"),
        ('"Age" * 2', '"Age"', "[brackets]"),
        ("Name * 2", "Name", "Name holds text"),
        ("Age > 50,000", ",", "without commas"),
        ("Fee > $5", "$", "without a unit"),
        ("(Age + 1", "(", "never closed"),
        ("Sex = 'F", "'", "never closed"),
        ("Age +", "", "missing"),
        ("18 < Age < 65", "<", "between"),
        ("Sex = 'F' or 'M'", "'M'", "A condition is needed"),
        ("Seen > '03/04/2024'", "'03/04/2024'", "two ways"),
        ("Seen > 1/2/2024", "1/2/2024", "a date is needed"),
        ("Seen + Born", "Seen + Born", "Subtract a date"),
        ("Rate > 0.2", "0.2", "0.2% or 20%"),
        ("1 + today()", "today()", "never reads the clock"),
        ("Age - mean(Age)", "mean(Age)", "only a summary"),
        ("if(Age)", "if(Age)", "if(condition, then, otherwise)"),
        ("read_csv('secret.csv')", "read_csv('secret.csv')", "no function read_csv"),
        ("(select 1)", "select 1", "is a column"),
    ],
)
def test_an_error_marks_its_place(people, formula, marked, said):
    with pytest.raises(FormulaError) as raised:
        run_steps(people, [Compute("New", formula)])
    error = raised.value
    assert formula[error.start : error.end] == marked
    assert said in error.problem and error.problem in str(error)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (Filter("Age > 99 and Sex = 'F'"), "Age runs from 17 to 65"),
        (Filter("Name = 'Anne'"), "Did you mean Ann?"),
        (Filter("Sex = 'F' and Sex = 'M'"), "each part holds for some"),
        (Filter("rows('9')"), "not among the rows 1 to 4"),
        (Filter("rows('packed:AAAA')"), "damaged"),
        (Compute("age", "1"), "There is a column Age already"),
        (Compute(" ", "1"), "a name"),
        (Compute("z", "zscore(Age, Name)"), "fewer levels"),
        (Summarise("Sx"), "Did you mean Sex?"),
        (Summarise("Sex", (Aggregate("a", "Age"),)), r"Write sum\(Age\) or mean\(Age\)"),
        (Summarise("Sex", (Aggregate("a", "sum(sum(Age))"),)), "only a summary"),
    ],
)
def test_a_step_that_cannot_run_names_the_cause(people, step, said):
    with pytest.raises(UserError, match=said):
        run_steps(people, [step])


def test_a_misspelt_value_is_noticed(people):
    (notice,) = run_steps(people, [Filter("Name not in ('Bobb', 'Cy')")]).notices
    assert notice.name == "value-not-found" and "Did you mean Bob?" in notice.text


@pytest.mark.parametrize(
    "formula",
    ["(" * 5_000 + "1", "1" + "*1" * 5_000, "1+" * 30_000, "round(" * 30 + "Age" + ")" * 30],
    ids=["deep", "chain", "long", "doubling"],
)
def test_a_huge_formula_is_refused(people, formula):
    with pytest.raises(FormulaError, match=r"too deeply|50,000 characters"):
        run_steps(people, [Compute("New", formula)])


def test_long_lists_are_taken(people):
    names = ", ".join(f"'n{number}'" for number in range(1_500))
    steps = [Filter(f"Name in ({names}, 'Di')"), Compute("All", "+".join(["Age"] * 400))]
    assert run_steps(people, steps).table.column("All").numbers.tolist() == [26_000]


@pytest.mark.parametrize(
    "odd", ["a]b", 'x"); DROP TABLE source; --', 'it\'s "so"', "\\", "and", "$1?"]
)
def test_odd_names_and_values_stay_text(odd):
    table = from_dataframe(pd.DataFrame({odd: [odd, "other"], "n": [1, 2]}))
    steps = [Filter(f"{written_name(odd)} = {written_text(odd)}"), Compute("c", written_text(odd))]
    assert [c.texts([0]) for c in run_steps(table, steps).table.columns] == [[odd], ["1"], [odd]]


PIECES = [
    *(f"{name}(" for name in CATALOG), *"+-*/^&=<>(),", "and", "or", "not", "in (", "between",
    "is blank", "contains", "Age", "Sex", "Seen", "Smoker", "Rate", "1", "0", "'F'", "''", "true",
    "2024-01-01", ")", ")", ")",
]  # fmt: skip


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(" ".join))
def test_any_formula_runs_or_is_refused_in_words(people, formula):
    try:
        table = run_steps(people, [Compute("New", formula)]).table
    except UserError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert len(table.column("New").cells) == 4


def test_the_database_can_read_no_file(tmp_path):
    (tmp_path / "own.csv").write_text("a\n1\n")
    with sealed_database() as database:
        for query in (f"FROM '{tmp_path}/own.csv'", "SET enable_external_access = true"):
            with pytest.raises(duckdb.Error, match=r"disabled|locked"):
                database.execute(query)


def test_ids_are_told_apart_by_their_cells():
    lines = [f"{9_007_199_254_740_992 + n % 2},{500 + n},0.1" for n in range(200)]
    lines += ["9007199254740992,C500,-10", "NULL,7,1", ",8,1"]
    source = read_text("\n".join(["Id,Invoice,x", *lines]))
    summaries = Aggregate("n", "distinct(Invoice)"), Aggregate("s", "sum(x)")
    working = run_steps(source, [Summarise("Id", summaries)])
    assert [column.texts([0, 1]) for column in working.table.columns] == [
        ["9007199254740992", "9007199254740993"],
        ["101", "100"],
        ["0", "10"],
    ]
    codes, reasons = working.reasons()
    assert [reasons[code] for code in codes[codes >= 0]] == ["Left out: no Id"] * 2


def test_cancelling_at_any_point_leaves_the_table_usable(cancel_after):
    frame = pd.DataFrame({"Id": np.arange(3_000) % 7, "x": 1.0})
    steps = [Filter("x > 0"), Summarise("Id", (Aggregate("s", "sum(x)"),))]
    for checks in range(4):
        tables, recipe = WorkingTables(from_dataframe(frame)), Recipe((), steps=tuple(steps))
        with pytest.raises(Cancelled):
            tables.get(recipe, cancel_after(checks))
        assert tables.get(recipe).table.column("s").numbers.sum() == 3_000


def test_a_table_without_steps_loads_no_library_for_them(cases):
    program = (
        f"import sys, kmeans_core; kmeans_core.cluster({str(cases / 'rectangle.csv')!r}, 2);"
        "sys.exit('duckdb' in sys.modules or 'sqlglot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
