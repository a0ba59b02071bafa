"""Formulas give what a spreadsheet gives, or are refused where they have two readings."""

import shutil

import numpy as np
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.tables.read import read_text
from tests.spreadsheet_formulas import compare


def cells(text, formula):
    table = run_steps(read_text(text), [Compute("New", formula)]).table
    return table.column("New").texts(range(table.n_rows))


def kept(text, condition):
    table = run_steps(read_text(text), [Filter(condition)]).table
    return table.columns[0].texts(range(table.n_rows))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_random_formulas_agree_with_libreoffice(tmp_path):
    differences, refused = compare(60, 0, tmp_path)
    assert not differences and refused < 12


def test_a_bill_that_is_paid_leaves_nothing_owed():
    bills = [(qty, cents / 100, qty * cents / 100) for qty in (3, 7, 11) for cents in range(1, 400)]
    text = "Qty,Price,Paid\n" + "\n".join(f"{q},{p},{paid}" for q, p, paid in bills)
    for formula in "Qty*Price-Paid", "sum(Qty*Price, -Paid)", "Price + Paid - Price - Paid":
        assert set(cells(text, formula)) == {"0"}
    assert set(cells(text, "round(Qty*Price + 0.01 - Paid, 9)")) == {"0.01"}
    with pytest.raises(UserError, match="No row meets"):
        run_steps(read_text(text), [Compute("Owed", "Qty*Price-Paid"), Filter("Owed > 0")])


@pytest.mark.parametrize(
    ("formula", "cell"),
    [
        ("round(411.5*3, 10)", "1234.5"),
        ("round(4e10*3, 2)", "120000000000"),
        ("round(1.005, 2)", "1.01"),
        ("round(0.5, 15)", "0.5"),
        ("floor(4e13*3) - 12e13", "0"),
        ("ceiling(4e13*3) - 12e13", "0"),
        ("'x' & 6*2.55", "x15.3"),
        ("'x' & if(A > 1, ' ' & A, '')", "x 3"),
        ("(-A)^2", "9"),
        ("-(A^2)", "-9"),
        ("1 - A^2", "-8"),
        ("-A^3", "-27"),
        ("2^A^2", "64"),
    ],
)
def test_a_formula_gives(formula, cell):
    assert cells("A,B\n3,1\n3,2", formula) == [cell] * 2


@pytest.mark.parametrize("formula", ["-A^2", "exp(-A^2)", "B * -A^2"])
def test_a_negated_power_is_refused_with_both_spellings(formula):
    with pytest.raises(UserError, match=r"Write \(-A\)\^2 or -\(A\^2\)"):
        cells("A,B\n3,1\n3,2", formula)


DISCOUNTS = "Discount,u\n10%,1\n60%,2"


@pytest.mark.parametrize(
    "formula",
    [
        "if(Discount > 50, 50, Discount)",
        "min(Discount, 50)",
        "Discount - 50",
        "if(u = 1, Discount, if(u = 2, 50, 0))",
    ],
)
def test_a_bare_number_among_percentages_is_refused(formula):
    with pytest.raises(UserError, match="Write 50% or 5000%"):
        cells(DISCOUNTS, formula)


def test_a_percentage_caps_percentages():
    assert cells(DISCOUNTS, "if(Discount > 50, 50%, Discount)") == ["10", "50"]
    assert cells(DISCOUNTS, "1 - Discount") == ["90", "40"]


def test_yes_and_no_are_1_and_0_beside_a_number():
    text = "Churn,u\nYes,1\nNo,2\nYes,3\n,4"
    assert kept(text, "Churn <> 1") == ["No", ""]
    assert kept(text, "Churn in (0)") == ["No"]
    assert cells(text, "ifblank(Churn, 0)") == ["1", "0", "1", "0"]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("Day between '2024-01' and '2024-03'", "2 3 4"),
        ("Day = 'Mar 2024'", "3 4"),
        ("Day not in ('2024-03', '2024-01-01')", "1 5 6"),
        ("Day > '2024-03'", "5"),
        ("'2024-03' >= Day", "1 2 3 4"),
        ("Day < '2024-03'", "1 2"),
        ("Day <= '1 Mar 2024'", "1 2 3"),
    ],
)
def test_a_month_stands_for_all_its_days(condition, rows):
    days = "2023-12-31", "2024-01-01", "2024-03-01", "2024-03-31 23:59", "2024-04-01", ""
    text = "Row,Day\n" + "\n".join(f"{row},{day}" for row, day in enumerate(days, 1))
    assert kept(text, condition) == rows.split()


@pytest.mark.parametrize(
    "formula",
    ["Firm ends with 'Ltd'", "Firm contains '.'", "right(Firm, 3)", "Firm = 'strasse'", "Firm = B"],
)
def test_text_is_read_as_typed_whatever_the_other_rows_hold(formula):
    rows = ["Acme Ltd,acme ltd", "Acme Ltd.,acme ltd", "Straße,x", "STRASSE,x"]
    alone = [cells(f"Firm,B\n{row}\n{row}", formula)[0] for row in rows]
    assert cells("\n".join(["Firm,B", *rows]), formula) == alone
    assert cells("\n".join(["Firm,B", *rows[::-1]]), formula) == alone[::-1]


def test_an_ending_is_that_of_the_cell_but_spellings_are_one_value():
    text = "Firm,Id\nAcme Ltd,1\nAcme Ltd.,1\nACME LTD,1\nBolt Inc,2"
    assert kept(text, "Firm does not end with 'Ltd'") == ["Acme Ltd.", "Bolt Inc"]
    firms = run_steps(read_text(text), [Summarise("Id", (Aggregate("Firm", "only(Firm)"),))]).table
    assert firms.column("Firm").missing == 0


AGES = (
    "DOB,Visit,ContractEnd\n1955-03-25,2024-06-01,2025-01-01\n"
    "1980-07-14,2024-06-30,2026-01-01\n1999-01-19,2024-06-01,2099-12-31"
)


@pytest.mark.parametrize("last_contract", ["2099-12-31", "2027-01-01"])
def test_an_age_counts_to_the_last_visit_which_is_stated_and_kept(last_contract):
    source = read_text(AGES.replace("2099-12-31", last_contract))
    working = run_steps(source, [Compute("Age", "floor(years_since(DOB))")])
    assert working.table.column("Age").numbers.tolist() == [69, 43, 25]
    assert working.steps == (Compute("Age", "floor(years_since(DOB, latest(Visit)))"),)
    assert [notice.text for notice in working.notices] == [
        "Years are counted to 2024-06-30, the last Visit in the file."
    ]


def test_an_age_goes_up_on_the_birthday():
    births = "DOB,n\n2001-03-01,1\n2001-03-02,1\n1956-03-01,1\n2000-02-29,1"
    assert cells(births, "floor(years_since(DOB, '2002-03-01'))") == ["1", "0", "46", "2"]


def test_no_years_count_to_a_date_that_means_never():
    years = run_steps(read_text(AGES), [Compute("Y", "years_since(Visit)")]).table.column("Y")
    np.testing.assert_allclose(years.numbers, [29 / 365.25, 0, 29 / 365.25])


def test_too_many_steps_are_refused_before_any_runs(people, monkeypatch):
    monkeypatch.setattr(Runner, "add_column", lambda *_: pytest.fail("A step ran"))
    with pytest.raises(UserError, match="500 steps"):
        run_steps(people, [Compute(f"c{n}", "Age + 1") for n in range(501)])
