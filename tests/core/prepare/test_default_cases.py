"""The tables of tests/cases/defaults, and real ones, get the right answer with no settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.prepare.defaults.advice import advise
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.tables.read import from_dataframe, read_table

QUESTIONS = [f"Q{i}" for i in range(1, 7)]
AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")


def used(result):
    return [choice.name for choice in result.recipe.used]


def notice(result, name):
    (found,) = (each for each in result.notices if each.name == name)
    return found


def pressed(source, result, name):
    """The result after the first button of a notice."""
    return run(source, replace(result.recipe, **notice(result, name).fixes[0].changes))


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("words_with_id", QUESTIONS),
        ("words_with_age", QUESTIONS),
        ("words_only", QUESTIONS),
        ("flags_with_age", [f"buys_{letter}" for letter in "abcdefghij"]),
        ("survey_bookkeeping", ["Q1 Price matters", "Q2 Taste matters", "Q3 Look matters"]),
        ("categories_only", ["colour", "size", "shop"]),
        ("coordinates", ["price", "sqft"]),
        ("ranks", ["income", "school"]),
        ("merchant_codes", ["amount", "items"]),
        ("happy_and_unhappy", [f"Q{i}" for i in range(8)]),
        ("repeated_rows", ["a", "b"]),
    ],
)
def test_the_two_groups_are_found_on_the_right_columns(cases, file, columns):
    result = cluster(cases / "defaults" / f"{file}.csv")
    assert used(result) == columns
    assert result.sizes == (20, 20)
    if columns == QUESTIONS:
        assert {choice.order for choice in result.recipe.used} == {AGREEMENT}


@pytest.mark.parametrize("file", ["happy_and_unhappy", "repeated_rows"])
def test_two_plain_camps_are_clear_groups(cases, file):
    verdict = Findings(cluster(cases / "defaults" / f"{file}.csv")).verdict()
    assert verdict.level == "clear"


def test_a_level_that_is_the_signal_stays_in(cases):
    result = cluster(cases / "defaults" / "happy_and_unhappy.csv", 2)
    assert (result.recipe.rating_level, result.rows_used) == ("keep", 40)
    assert notice(result, "level-kept").fixes[0].changes == {"rating_level": "remove"}


@pytest.mark.parametrize("file", ["shopper_survey", "shopper_survey_words"])
def test_the_four_types_of_shopper_are_found(cases, file):
    frame = pd.read_csv(cases / "defaults" / f"{file}.csv")
    truth = frame.pop("group")
    real = (truth != "all fives").to_numpy()
    result = cluster(frame)
    assert adjusted_rand_score(truth[real], result.labels[real]) >= 0.9
    assert notice(result, "one-answer").rows == np.flatnonzero(~real).tolist()
    assert (result.labels < 0).tolist() == (~real).tolist()

    source, result = from_dataframe(frame), cluster(frame, 4)
    assert pressed(source, result, "one-answer").rows_used == 800
    with_level = pressed(source, result, "level-out")
    assert adjusted_rand_score(truth[real], with_level.labels[real]) < 0.8


@pytest.mark.parametrize(
    ("file", "means"),
    [
        ("code_minus_200", {"temp": 15.32}),
        ("code_census", {"median_income": 67_210}),
        ("code_minus_99", {"rate": 14.72, "age": 41.47}),
    ],
)
def test_plain_codes_are_missing_from_the_start_and_can_be_undone(cases, file, means):
    path = cases / "defaults" / f"{file}.csv"
    result = cluster(path, 2)
    found = {name: np.nanmean(result.table.column(name).numbers) for name in means}
    assert found == pytest.approx(means, rel=5e-4)
    undone = pressed(read_table(path), result, "marked-missing")
    assert not any(column.missing for column in undone.table.columns)


def test_counts_named_type_are_counts(cases):
    assert len(used(cluster(cases / "defaults" / "counts_named_type.csv", 2))) == 3


def test_two_slips_in_wine_are_pointed_out_and_leave_the_clusters_standing(shared_data):
    wine = pd.read_csv(shared_data / "real" / "wine.csv")
    clean = cluster(wine)
    wine.loc[[5, 100], "alcohol"] *= 100
    result = cluster(wine)
    assert notice(result, "lone-value").rows == [5, 100]
    others = ~wine.index.isin([5, 100])
    assert adjusted_rand_score(clean.labels[others], result.labels[others]) >= 0.95
    assert result.k == clean.k


@pytest.mark.parametrize("name", ["Gebiet", "Territory", "Wilaya"])
def test_codes_for_regions_are_left_out_under_any_name(shared_data, name):
    frame = pd.read_csv(shared_data / "real" / "wholesale_customers.csv")
    assert not advise(from_dataframe(frame.rename(columns={"Region": name})))[name].use


def test_real_tables_get_the_right_columns_and_marks(shared_data):
    def advice_for(file):
        return advise(read_table(shared_data / file))

    pima = advice_for("real/pima_diabetes.csv")
    marked = [name for name, entry in pima.items() if entry.meaning.gap_codes == ("0",)]
    assert marked == ["Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI"]
    assert not advice_for("real/kdd98_donors.csv")["TARGET_D"].use
    cards = advice_for("real/cc_general.csv")
    parts = ("INSTALLMENTS_PURCHASES", "ONEOFF_PURCHASES")
    assert (cards["PURCHASES"].use, cards["PURCHASES"].meaning.sources) == (False, parts)
    assert {cards[name].transform for name in ("PURCHASES", *parts)} == {"sqrt"}

    tea = advice_for("field/tea_survey.csv")
    assert [name for name, entry in tea.items() if not entry.use] == ["sexe", "CSP", "âge", "âge_Q"]
    film = list(advice_for("field/film_survey.csv.gz").values())
    assert sum(entry.use and len(entry.meaning.order) == 5 for entry in film) == 14
    assert not any(entry.use for entry in [film[0], *film[-5:]])

    air = cluster(shared_data / "field" / "air_quality.csv.gz", 2)
    assert np.nanmean(air.table.column("CO_GT").numbers) == pytest.approx(2.15, abs=0.005)
