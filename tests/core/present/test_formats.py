"""Figures carry their column's format, and sentences use the word for a row."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.prepare.defaults.formats import guess_formats
from kmeans_core.prepare.row_word import default_row_word
from kmeans_core.prepare.step_formats import formats_after
from kmeans_core.present.summary.content import summarise
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.run.reshaping import change_steps
from kmeans_core.run.set_up import recipe_for
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Aggregate, Compute, Summarise
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.read import read_table
from kmeans_core.tables.values.display import ColumnFormat
from kmeans_core.tables.values.parse import Style
from kmeans_core.vocabulary.names import key_noun, singular

RNG = np.random.default_rng(0)
N = 200
FRACTIONS, AMOUNTS = RNG.random(N).round(3), RNG.exponential(40, N).round(2)


def table_of(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "t.csv", index=False)
    return read_table(folder / "t.csv")


@pytest.fixture
def orders(tmp_path):
    people = np.arange(N) % 40
    return table_of(
        tmp_path,
        CustomerID=[f"c{person}" for person in people],
        Quantity=1 + np.arange(N) % 3,
        Price=(AMOUNTS + 300 * (people < 10)).round(2),
        Channel=np.where(RNG.random(N) < np.where(people < 10, 0.9, 0.2), "web", "shop"),
    )


@pytest.mark.parametrize(
    ("chosen", "value", "decimals", "text", "cell"),
    [
        ("share", 0.7213, 2, "72%", (0.7213, "#,##0%")),
        ("share", 0.0314, 3, "3.1%", (0.0314, "#,##0.0%")),
        ("%", 72.0, 0, "72%", (0.72, "#,##0%")),
        ("£", -1234.5, 1, "-£1,234.50", (-1234.5, '"£"#,##0.00')),
        ("CHF", 1234.6, 0, "CHF 1,235", (1234.6, '"CHF "#,##0')),
        ("zł", 12.0, 0, "12 zł", (12.0, '#,##0" zł"')),
        ("currency", 12.5, 1, "12.50", (12.5, "#,##0.00")),
        ("number", 12.5, 1, "12.5", (12.5, "#,##0.0")),
    ],
)
def test_a_format_gives_the_same_figure_as_text_and_in_a_sheet(chosen, value, decimals, text, cell):
    written = ColumnFormat.of(Style("number", prefix="$"), chosen)
    assert written.text(value, decimals) == text
    assert written.spreadsheet_cell(value, decimals) == cell


@pytest.mark.parametrize(
    ("name", "values", "guess"),
    [
        ("Online share", FRACTIONS, "share"),
        ("x7", (FRACTIONS * 1.4 - 0.2).clip(0, 1), "share"),
        ("Phenols", FRACTIONS, None),
        ("Exchange rate", FRACTIONS, None),
        ("Heart rate", 60 + AMOUNTS, None),
        ("Rescaled rating", (FRACTIONS * 4).round() / 4, None),
        ("Pct urban", FRACTIONS * 100, "%"),
        ("Pct urban", FRACTIONS, "share"),
        ("Alcohol (%)", FRACTIONS, None),
        ("Sales at 20% VAT", AMOUNTS.clip(0, 99), None),
        ("Price ($)", AMOUNTS, "$"),
        ("amount_eur", AMOUNTS, "€"),
        ("Revenue CHF", AMOUNTS, "CHF"),
        ("Annual Income (k$)", AMOUNTS, None),
        ("GDP in millions of USD", AMOUNTS, None),
        ("Height (ft)", AMOUNTS, None),
        ("Years with CAD", AMOUNTS, None),
    ],
)
def test_a_format_is_guessed_only_where_values_and_file_agree(tmp_path, name, values, guess):
    assert guess_formats(table_of(tmp_path, **{name: values, "n": AMOUNTS})).get(name) == guess


@pytest.mark.parametrize(("codes", "guesses"), [("gbp", {"Amount": "£"}), ("GBP USD", {})])
def test_a_column_of_one_currency_gives_money_its_sign(tmp_path, codes, guesses):
    currency = np.resize(codes.split(), N)
    table = table_of(tmp_path, Amount=AMOUNTS, Weight=AMOUNTS + 1, Waehrung=currency)
    assert guess_formats(table) == guesses


@pytest.mark.parametrize(
    ("formula", "chosen"),
    [
        ("sum(Quantity * price)", "£"),
        ("sum(if(Quantity > 0, Price * (1 - Off)))", "£"),
        ("sum(Price) / distinct(Invoice)", "£"),
        ("median(Price)", "£"),
        ("sum(Price) / sum(Income)", None),
        ("sum(Price) / 1000", None),
        ("ln(sum(Price))", None),
        ("sum(Price + Euros)", None),
        ("count(Price)", None),
        ("mean(Off)", "share"),
        ("sum(Off)", None),
        ("100 * mean(Off)", "%"),
        ("mean(Channel = 'web')", "share"),
        ("count(Channel = 'web') / count()", "share"),
        ("sum(if(Channel = 'web', Price)) / sum(Price)", "share"),
        ("sum(if(Channel = 'web', Quantity)) / sum(Weight)", None),
        ("ifblank(among(sum(Price), Channel = 'web'), 0)", "£"),
        ("ifblank(among(sum(Price) / overall(sum(Price)), Channel = 'web'), 0)", "share"),
        ("among(mean(Weight) / overall(mean(Weight)), Channel = 'web')", None),
    ],
)
def test_a_format_follows_a_formula_where_that_is_sound(formula, chosen):
    steps = (Summarise("Id", (Aggregate("New", formula),)),)
    stated = (("Euros", "€"), ("Off", "share"), ("Price", "£"))
    assert formats_after(steps, stated).get("New") == chosen


def test_cards_and_rules_carry_the_formats_and_the_word_for_a_row(orders):
    summary = ["Spend=sum(Quantity * Price)", "Web=mean(Channel = 'web')"]
    given = {"per": "CustomerID", "summary": summary, "columns": ["Spend", "Web"], "k": 2}
    plain = run(orders, recipe_for(orders, log=[], **given))
    recipe = recipe_for(orders, log=[], format={"price": "£"}, rows_are="households", **given)
    result = run(orders, recipe)
    assert (plain.rows_are, result.labels.tolist()) == ("customers", plain.labels.tolist())
    card = summarise(result, Findings(result), ViewState()).cards[1]
    spend, web = (
        result.table.column(name).numbers[result.labels == 1].mean() for name in ("Spend", "Web")
    )
    texts = {fact.column: fact.value.text for fact in card.facts}
    assert texts == {"Spend": f"£{spend:,.0f}", "Web": f"{web:.0%}"}
    assert card.count.endswith(" households") and card.sentence.startswith("These households")


def test_a_spreads_shares_are_percentages_and_named_in_plain_words(orders):
    given = {"per": "CustomerID", "spread": "Channel=sum(Price) / overall(sum(Price))", "k": 2}
    result = run(orders, recipe_for(orders, columns=["Share web"], log=[], **given))
    assert result.table.column("Share web").format.text(0.25) == "25%"
    assert all(name.endswith(" web share") for name in result.names)


def test_one_day_is_singular():
    days = ColumnFormat(suffix=" days")
    assert [days.text(1, 0), days.text(1, 1), days.text(21, 0)] == ["1 day", "1.0 days", "21 days"]


def test_percent_is_settled_by_the_values_and_currency_by_the_table(tmp_path):
    table = table_of(
        tmp_path, a=FRACTIONS, b=FRACTIONS * 100, c=AMOUNTS, d=[f"€{x}" for x in AMOUNTS]
    )
    recipe = recipe_for(
        table, columns=["a"], log=[], format=["a=Percent", "b=percent", "c=currency"]
    )
    assert recipe.formats == (("a", "share"), ("b", "%"), ("c", "€"))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"format": "Price=pounds"}, "is no format for Price"),
        ({"format": "Prise=£"}, "Prise"),
        ({"format": "Channel=percent"}, "does not hold numbers"),
        ({"format": "Price"}, "is not NAME=FORMAT"),
        ({"rows_are": "x" * 31}, "up to 30 characters"),
    ],
)
def test_a_bad_format_or_word_is_refused_with_its_cause(orders, given, words):
    with pytest.raises(UserError, match=words):
        recipe_for(orders, columns=["Price"], log=[], **given)


def test_a_new_step_keeps_the_formats_and_a_changed_formula_is_guessed_again(orders):
    tables = WorkingTables(orders)
    recipe = recipe_for(tables, columns=["Price"], log=[], format={"Price": "£"})
    working = tables.get(recipe)
    baseline, found = Baseline.of(working), []
    for formula in ("Quantity / 4", "Quantity * 400"):
        wanted = type(recipe)(
            recipe.columns, (Compute("Fill rate", formula),), formats=recipe.formats
        )
        change = change_steps(tables, working, wanted, baseline)
        recipe, working, baseline = change.recipe, change.working, change.baseline
        found.append(dict(recipe.formats))
    assert found == [{"Fill rate": "share", "Price": "£"}, {"Price": "£"}]


@pytest.mark.parametrize(
    ("key", "plural", "one"),
    [
        ("Customer ID", "customers", "customer"),
        ("Kundennummer", "customers", "customer"),
        ("Email", "people", "person"),
        ("Country", "countries", "country"),
        ("StockCode", "stock codes", "stock code"),
        ("InvoiceNo", "invoices", "invoice"),
        ("Branch", "branches", "branch"),
    ],
)
def test_a_summary_s_key_gives_the_word_for_a_row(key, plural, one):
    assert (key_noun(key), singular(plural)) == (plural, one)


@pytest.mark.parametrize("key", ["ID", "V7", "顧客"])
def test_a_key_that_names_nothing_gives_no_word(key):
    assert not key_noun(key)


@pytest.mark.parametrize(
    ("columns", "word"),
    [
        (["ID", "Gender", "Education"], "people"),
        (["Gender", "Education"], "people"),
        (["ID", "Gender", "Region"], "rows"),
        (["User_ID", "Gender", "Education"], "rows"),  # each user has two rows
    ],
)
def test_rows_with_two_personal_traits_are_people(tmp_path, columns, word):
    ids = {"ID": range(40), "User_ID": np.arange(40) // 2}
    frame = pd.DataFrame({name: ids.get(name, ["a", "b"] * 20) for name in columns})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert default_row_word(read_table(tmp_path / "t.csv"), ()) == word
