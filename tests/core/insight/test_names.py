"""The automatic names of clusters, and the profiles that they are made from."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core.base.wording import level_label
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.naming import automatic_names
from kmeans_core.insight.profiles.profile import profile
from kmeans_core.insight.profiles.short_labels import short_labels
from kmeans_core.tables.read import read_table

HALVES = np.repeat([0, 1], 100)


@pytest.fixture
def profiles_of(tmp_path):
    def profiles(columns, labels=HALVES):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        groups = Groups(labels, labels.max() + 1)
        return [profile(column, groups) for column in read_table(tmp_path / "table.csv").columns]

    return profiles


def noise(seed, size=200):
    return np.random.default_rng(seed).normal(size=size)


@pytest.mark.parametrize(
    "copy",
    [lambda x: 1.1 * x, lambda x: np.exp(-x), lambda x: pd.qcut(x, 4, labels=[*"abcd"])],
    ids=["other currency", "falling curve", "bands"],
)
def test_a_near_copy_is_not_said_twice(profiles_of, copy):
    spend = 3 * HALVES + noise(0)
    columns = {"spend": spend, "twin": copy(spend), "age": noise(1) - 1.4 * HALVES}
    low, high = automatic_names(profiles_of(columns), 2)
    assert (low.split(", ")[0], high.split(", ")[0]) == ("Older", "Younger")
    assert all(("spend" in name) != ("twin" in name) for name in (low, high))


def test_dates_are_recent_or_older(profiles_of):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200) * 3, "D")
    names = automatic_names(profiles_of({"Last order": days, "x": noise(0)}), 2)
    assert names == ("Older last order", "Recent last order")


@pytest.mark.parametrize(
    ("column", "no", "yes", "names"),
    [
        ("garden", 0, 1, ("No garden", "Garden")),
        ("married", "No", "Yes", ("Not married", "Married")),
        ("YouTube", "", "YouTube", ("No YouTube", "YouTube")),
        ("Do you smoke?", "No", "Yes", ("Do you smoke: no", "Do you smoke: yes")),
        ("sex", 0, 1, ("Sex: 0", "Sex: 1")),
    ],
)
def test_a_flag_or_a_tick_is_a_yes_or_a_no(profiles_of, column, no, yes, names):
    found = profiles_of({column: np.where(HALVES, yes, no), "x": noise(0)})
    assert tuple(name.replace("?", ":") for name in automatic_names(found, 2)) == names


def test_namesakes_are_told_apart_by_the_column_in_which_they_differ(profiles_of):
    labels = np.repeat([0, 1, 2], [200, 50, 50])
    columns = {
        "a": 3.6 * (labels > 0) + noise(0, 300),
        "b": 2.0 * (labels > 0) + noise(1, 300),
        "c": np.array([0, 0.7, -0.7])[labels] + noise(2, 300),
    }
    names = automatic_names(profiles_of(columns, labels), 3)
    assert names[1:] == ("High values throughout", "High a, low c")


@pytest.mark.parametrize("seed", range(5))
def test_no_two_names_hold_the_same_traits(profiles_of, seed):
    points = noise(seed, (300, 3))
    labels = (points @ noise(seed + 10, (3, 12))).argmax(axis=1)
    labels = np.unique(labels, return_inverse=True)[1]
    columns = dict(zip("xyz", points.T, strict=True))
    names = automatic_names(profiles_of(columns, labels), labels.max() + 1)
    assert len({frozenset(name.lower().split(", ")) for name in names}) == len(names)


def test_a_question_comes_before_its_answer(profiles_of):
    columns = {"Q3. I wait for sales and promotions": 3 * HALVES + noise(0), "x": noise(1)}
    assert automatic_names(profiles_of(columns), 2)[1] == "I wait for sales and promotions: high"


@pytest.mark.parametrize(
    "labels",
    [
        {"CASH_ADVANCE": "cash advance", "BMI": "BMI", "NO2_GT": "NO2 GT", "pH": "pH"},
        {"MntWines": "Wines amount", "PURCHASES_TRX": "purchases transactions", "kWh": "kWh"},
        {"NumWebVisits": "Number of web visits", "body_mass_g": "body mass (g)", "Q6_1": "Q6_1"},
        {"Sepal.Length": "Sepal length", "BPSys1": "BP sys 1", "Größe_cm": "Größe (cm)"},
        {
            "Do you consider yourself a fan of the Star Wars films?": "Fan of the Star Wars films",
            "Do you consider yourself a fan of the Star Trek films?": "Fan of the Star Trek films",
            "How important to you is price when choosing a hotel?": "Price",
            "How important to you is free parking when choosing a hotel?": "Free parking",
        },
        {"How likely are you to recommend us? (0-10)": "How likely are you to recommend us"},
        {
            "How satisfied are you with the following? [Price of fuel]": "Price of fuel",
            "How satisfied are you with the following? [Price of food]": "Price of food",
            "Wie zufrieden sind Sie mit dem Service?": "Service",
            "Wie zufrieden sind Sie mit dem Preis?": "Preis",
        },
        {
            f"{question} {item}": f"{item} ({start})"
            for start, question in [
                ("buy", "How often do you buy each of these? -"),
                ("taste", "Please rate the taste of each drink:"),
            ]
            for item in ("Tea", "Coffee")
        },
        {"INCOME": "INCOME", "Income": "Income"},
    ],
)
def test_short_labels(labels):
    assert short_labels([*labels]) == labels


@pytest.mark.parametrize(
    ("before", "label", "after"),
    [
        ("Thinking back over the past year, ", "how often did you travel by train", "?"),
        ("", "I compare the prices of several shops", " before I buy anything expensive"),
        ("", "Which newspaper do you read most", "? Please choose one answer only."),
        ("", "Have you seen any of the 6 films in the Star Wars franchise", "?"),
    ],
)
def test_a_long_question_loses_only_whole_clauses(before, label, after):
    assert [*short_labels([before + label + after]).values()] == [label]


@pytest.mark.parametrize(
    ("no", "yes"), [("FALSCH", "WAHR"), ("FAUX", "VRAI"), ("Nie", "Tak"), ("négatif", "Positif")]
)
def test_yes_and_no_in_any_language_have_a_rate(profiles_of, no, yes):
    answers = np.where(np.arange(200) % 100 < 10 + 20 * HALVES, yes, no)
    found, _ = profiles_of({"renewed": answers, "x": noise(0)})
    assert found.shares[:, found.outcome] == pytest.approx([0.1, 0.3, 0.2])
    assert found.lifts[:2, found.outcome] == pytest.approx([0.5, 1.5])


def test_a_rating_gives_its_usual_answer(profiles_of):
    order = ("Never", "Rarely", "Sometimes", "Often", "Always")
    answers = np.array(order)[np.rint(1 + 2 * HALVES + noise(0) / 2).clip(0, 4).astype(int)]
    found, _ = profiles_of({"Eats out": answers, "x": noise(1)})
    rating = profile(found.column.reread("number", (), order), Groups(HALVES, 2))
    assert automatic_names([rating], 2) == ("Eats out: Rarely", "Eats out: Often")


@pytest.mark.parametrize(
    ("label", "level", "said"),
    [
        ("Smoker", "Non-smoker", "Non-smoker"),
        ("Age", "Teenager", "Age: Teenager"),
        ("Q1", "Q1 2024", "Q1: Q1 2024"),
        ("Green tea (buy)", "Tea:  green tea", "Tea:  green tea (buy)"),
    ],
)
def test_a_level_that_repeats_its_column_stands_alone(label, level, said):
    assert level_label(label, level) == said
