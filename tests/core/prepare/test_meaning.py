"""Ids, codes, stamps, places, totals and a survey's background are told by their values."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core.prepare.defaults.advice import advise
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.tables.read import from_dataframe
from kmeans_core.vocabulary.names import names_a_demographic

ROWS = 400
rng = np.random.default_rng(0)


def used(frame):
    return {name for name, entry in advise(from_dataframe(frame)).items() if entry.use}


def role(values):
    return meaning_of(from_dataframe(pd.DataFrame({"x": rng.permutation(values)})).column("x")).role


def lines(sizes):
    return np.concatenate([np.arange(size) + 1 for size in sizes])


def ratings(count):
    opinions = rng.normal(size=(ROWS, 3))[:, np.arange(count) % 3] + rng.normal(size=(ROWS, count))
    return pd.DataFrame((opinions + 3).round().clip(1, 5)).add_prefix("q")


@pytest.mark.parametrize(
    ("file", "unused"),
    [
        ("download_stamp", {"Last downloaded"}),
        ("survey_timers", {"Q3_Click.Count", "Q9_Click.Count"}),
        ("coded_label_among_ratings", {"puolue"}),
        ("demographics_in_other_languages", {"Jenis Kelamin", "Usia"}),
        ("line_number_in_one_word", {"ORDERNUMBER", "ORDERLINENUMBER"}),
        ("places_within_groups", {"sex", "division"}),
        ("derived_summary_columns", {"Points"}),
    ],
)
def test_exports_get_the_right_columns_under_any_names_and_in_any_order(cases, file, unused):
    frame = pd.read_csv(cases / "columns" / f"{file}.csv")
    wanted = set(frame) - unused
    assert used(frame) == wanted
    assert used(frame.sample(frac=1, random_state=0).iloc[:, ::-1]) == wanted
    plain = {name: f"x{place}" for place, name in enumerate(frame)}
    found = used(frame.rename(columns=plain)) - {plain.get("ORDERNUMBER")}
    assert found == {plain[name] for name in wanted}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (rng.integers(1_600_000_000_000, 1_700_000_000_000, ROWS), "time"),
        (100 * rng.integers(5, 23, ROWS) + rng.integers(0, 60, ROWS), "time"),
        (rng.integers(1, 32, ROWS), "time"),
        (rng.choice(3_000, ROWS, replace=False), "id"),
        (lines(rng.integers(1, 25, 60)), "id"),
        (np.repeat(np.arange(100) + 1, 4), "id"),
        (pd.Series(rng.normal(size=ROWS).round(2)).rank(method="min").to_numpy(), "rank"),
        (pd.Series(rng.normal(size=ROWS).round(2)).rank().to_numpy(), "rank"),
        (np.repeat(np.arange(8) + 1, [90, 9, 70, 5, 12, 130, 20, 64]), "label"),
        (1_000_000 * rng.integers(1_000, 2_000, ROWS), "amount"),
    ],
)
def test_a_role_needs_no_name(values, expected):
    assert role(values) == expected


def test_random_counts_and_amounts_are_not_mistaken_for_assigned_numbers():
    draws = (
        lambda n: rng.poisson(rng.uniform(2, 30), n),
        lambda n: rng.geometric(rng.uniform(0.05, 0.4), n),
        lambda n: rng.negative_binomial(2, rng.uniform(0.1, 0.5), n),
        lambda n: rng.lognormal(rng.uniform(2, 9), 1, n).round(),
        lambda n: rng.integers(1, 11, n),
    )
    roles = [role(draw(n)) for draw in draws for n in (50, 200, 1_000, 5_000) for _ in range(10)]
    assert roles.count("amount") >= 0.99 * len(roles)


def test_a_short_line_number_and_a_code_are_shown_by_another_column():
    sizes = rng.integers(1, 6, 150)
    shop = rng.integers(1, 8, sizes.sum())
    frame = pd.DataFrame(
        {
            "a": np.repeat([f"R-{n}" for n in range(len(sizes))], sizes),
            "b": lines(sizes),
            "c": shop,
            "d": np.array(list("-TQBXMAK"))[shop],
            "e": rng.geometric(0.4, len(shop)),
            "f": rng.normal(size=len(shop)),
        }
    )
    assert used(frame) == {"e", "f"}


def test_the_id_of_repeated_rows_is_shown_by_what_is_constant_within_it():
    person = rng.integers(1, 81, ROWS)
    visits = rng.poisson(5, ROWS)
    frame = pd.DataFrame({"a": person, "b": rng.normal(50, 9, 81)[person], "c": visits})
    assert used(frame.assign(d=(visits - 5) ** 2)) == {"b", "c", "d"}


@pytest.mark.parametrize("unit", [1, 100, 0.001])
def test_a_total_and_a_mean_are_left_out_in_any_unit(unit):
    frame = pd.DataFrame(rng.normal(50, 10, (ROWS, 6)).round(2), columns=list("uvwxyz"))
    frame = frame.assign(
        a=unit * (frame.u + frame.z), b=frame[["v", "w", "x"]].mean(axis=1).round(1)
    )
    advice = advise(from_dataframe(frame))
    left_out = {name: entry.meaning.sources for name, entry in advice.items() if not entry.use}
    assert left_out == {"a": ("u", "z"), "b": ("v", "w", "x")}


def test_shares_and_far_groups_hold_no_total():
    shares = pd.DataFrame(rng.dirichlet([2, 3, 4, 5], ROWS)).add_prefix("x")
    centres = np.array([[0, 0, 0], [200, 0, 100], [0, 200, 150]])
    far = pd.DataFrame(centres[rng.integers(0, 3, ROWS)] + rng.normal(size=(ROWS, 3)))
    for frame in shares, far.add_prefix("x"):
        assert used(frame) == set(frame)


def test_amounts_stay_beside_a_few_ratings_and_give_way_to_many():
    amounts = {f"m{i}": rng.normal(50, 10, ROWS) for i in range(3)}
    assert used(ratings(4).assign(**amounts)) >= set(amounts)
    assert used(ratings(12).assign(**amounts)) == set(ratings(12))


def test_only_a_persons_age_is_a_demographic():
    flags = (ratings(9) > 3).astype(int)
    ages = rng.integers(18, 80, ROWS)
    assert "age_of_domain" in used(flags.assign(age_of_domain=ages))
    assert "Age of respondent" not in used(flags.assign(**{"Age of respondent": ages}))
    assert names_a_demographic("Country of birth")
