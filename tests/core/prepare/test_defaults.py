import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.prepare.defaults.advice import advise, check_defaults, default_recipe
from kmeans_core.tables.read import from_dataframe, read_table

ROWS = 600
rng = np.random.default_rng(0)
HEIGHT = rng.normal(170, 9, ROWS)


def advice_for(**columns):
    return advise(from_dataframe(pd.DataFrame({"height": HEIGHT, **columns})))


def with_gaps(values, rows):
    values = values.astype(float)
    values[rows] = np.nan
    return values


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("CustomerID", rng.integers(10_000, 20_000, ROWS)),
        ("n", np.arange(ROWS)),
        ("flat", np.full(ROWS, 7)),
        ("height again", HEIGHT),
        ("joined", pd.date_range("2020-01-01", periods=ROWS)),
        ("cohort", rng.integers(1990, 2020, ROWS)),
        ("smoker", rng.integers(0, 2, ROWS)),
        ("Region", rng.integers(1, 4, ROWS)),
        ("zip_code", rng.integers(10_000, 99_999, ROWS)),
        ("WTINT2YR", rng.lognormal(10, 1, ROWS)),
        ("remark", [f"note {i}" for i in range(ROWS)]),
        ("sparse", with_gaps(rng.normal(size=ROWS), slice(0, 350))),
        ("Kundennummer", rng.integers(10_000, 20_000, ROWS)),
        ("código postal", rng.integers(10_000, 50_000, ROWS)),
        ("NHS number", rng.integers(4e9, 5e9, ROWS)),
        ("Handy", rng.integers(7e9, 8e9, ROWS)),
        ("Period", 202300 + rng.integers(1, 13, ROWS)),
        ("OrderMonth", rng.integers(1, 13, ROWS)),
        ("cluster_distance", rng.random(ROWS)),
    ],
)
def test_what_is_no_measurement_is_not_preselected(name, values):
    advice = advice_for(**{name: values})
    assert advice["height"].use
    assert not advice[name].use


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Children (no.)", rng.poisson(3, ROWS)),
        ("answer", rng.integers(1, 6, ROWS)),
        ("visits per month", rng.integers(1, 13, ROWS)),
        ("Sales target", 5_000 * rng.integers(1, 9, ROWS)),
        ("salary", rng.integers(30_000, 90_000, ROWS)),
    ],
)
def test_counts_ratings_and_amounts_are_preselected(name, values):
    assert advice_for(**{name: values})[name].use


@pytest.mark.parametrize("code", [9, 99, -99])
def test_a_code_among_ratings_is_read_as_missing(code):
    answers = np.where(rng.random(ROWS) < 0.04, code, rng.integers(1, 6, ROWS))
    frame = pd.DataFrame({"height": HEIGHT, "answer": answers})
    result = kmeans_core.cluster(frame, 2, missing="skip")
    assert (result.labels < 0).tolist() == (answers == code).tolist()
    assert result.notices[0].text == f"Read as missing: {code} in answer."
    assert kmeans_core.cluster(frame, 2, missing_values={"answer": []}).rows_used == ROWS


def test_a_lone_value_neither_makes_nor_breaks_a_log():
    amounts, ages = rng.lognormal(4, 1.2, ROWS), rng.normal(50, 10, ROWS)
    amounts[:2], ages[0] = (-50, 0), 4_500
    advice = advice_for(amount=amounts, age=ages)
    assert (advice["amount"].transform, advice["age"].transform) == ("log", "none")
    notices = kmeans_core.cluster(pd.DataFrame({"age": ages}), 1).notices
    assert [(notice.name, notice.rows) for notice in notices] == [("lone-value", [0])]


@pytest.mark.parametrize(
    ("values", "log"),
    [
        (rng.lognormal(3, 1.2, ROWS), True),
        (-rng.lognormal(3, 1.2, ROWS), True),
        (rng.standard_t(1.5, ROWS) * 100, True),
        (rng.lognormal(3, 1.2, ROWS) * (rng.random(ROWS) > 0.1), True),
        (rng.lognormal(3, 1.2, ROWS) * (rng.random(ROWS) > 0.4), False),
        (rng.normal(50, 10, ROWS), False),
    ],
    ids=["right tail", "left tail", "both tails", "few zeros", "many zeros", "normal"],
)
def test_heavy_tails_get_a_log(values, log):
    assert advice_for(amount=values)["amount"].transform == ("log" if log else "none")


def test_columns_with_gaps_are_used_and_cost_no_rows():
    holed = {
        f"m{i}": with_gaps(rng.normal(size=ROWS), slice(90 * i, 90 * i + 90)) for i in range(5)
    }
    result = kmeans_core.cluster(pd.DataFrame(holed), k=2)
    assert (len(result.recipe.used), result.rows_used) == (5, ROWS)


def test_a_notice_names_the_columns_that_are_mostly_empty():
    advice = advice_for(rare=with_gaps(rng.normal(size=ROWS), slice(500)))
    (notice,) = check_defaults(advice, default_recipe(advice))
    assert notice.text == "Not used, for being mostly empty: rare."


def test_flags_are_used_where_there_is_nothing_else():
    flags = pd.DataFrame(
        {"a": rng.integers(0, 2, 50), "b": rng.integers(0, 2, 50), "c": 1, "id": range(50)}
    )
    assert [name for name, entry in advise(from_dataframe(flags)).items() if entry.use] == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("pima_diabetes.csv", ["Outcome"]),
        ("wholesale_customers.csv", ["Channel", "Region"]),
        ("mall_customers.csv", ["CustomerID"]),
        ("marketing_campaign.csv", ["ID"]),
        ("flights.csv.gz", ["year", "flight"]),
        ("nhanes_2009_2012.csv", ["ID", "WTINT2YR"]),
    ],
)
def test_real_ids_codes_and_outcomes_are_left_out(shared_data, file, names):
    advice = advise(read_table(shared_data / "real" / file))
    assert not any(advice[name].use for name in names)


def test_real_tables_cluster_sensibly_with_no_settings(shared_data):
    def cluster(name, k=None):
        return kmeans_core.cluster(shared_data / "real" / name, k)

    assert [c.transform for c in cluster("wholesale_customers.csv").recipe.used] == ["log"] * 6
    pima = cluster("pima_diabetes.csv", 2)
    rates = pd.Series(pima.table.column("Outcome").numbers).groupby(pima.labels).mean()
    assert abs(rates[0] - rates[1]) >= 0.2
    assert min(cluster("online_retail.csv.gz").sizes) > 1_000
    nhanes = cluster("nhanes_2009_2012.csv")
    assert nhanes.rows_used >= 2 / 3 * nhanes.table.n_rows


def unique(low, high):
    return rng.choice(np.arange(low, high), ROWS, replace=False)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Years in team", rng.integers(0, 12, ROWS), "amount"),
        ("Hours on site", rng.integers(1, 10, ROWS), "amount"),
        ("Students per class", rng.integers(15, 35, ROWS), "amount"),
        ("Lines of code", rng.integers(1_000, 9_000, ROWS), "amount"),
        ("Zip downloads", rng.poisson(40, ROWS), "amount"),
        ("item_3", rng.integers(1, 6, ROWS), "amount"),
        ("SNR", rng.integers(5, 40, ROWS), "amount"),
        ("wgt", rng.normal(75, 12, ROWS), "amount"),
        ("Long jump", rng.normal(6, 0.5, ROWS).round(2), "amount"),
        ("Position size", rng.lognormal(8, 1, ROWS).round(), "amount"),
        ("wgt", rng.lognormal(-0.05, 0.3, ROWS), "weight"),
        ("pickup_lat", rng.normal(40.7, 0.05, ROWS), "coordinate"),
        ("Platz", unique(1, 900), "rank"),
        ("N° client", unique(10_000, 99_999), "id"),
        ("x", unique(114_000_000, 115_000_000), "id"),
        ("x", np.arange(ROWS) % 7 + 1, "label"),
        ("x", np.arange(ROWS) // 4 + 1, "id"),
        ("Tipo de cliente", rng.integers(1, 6, ROWS), "label"),
        ("TARGET_D", rng.lognormal(2, 1, ROWS), "outcome"),
    ],
)
def test_the_values_must_bear_out_a_name(name, values, role):
    assert advice_for(**{name: values})[name].meaning.role == role


def used_of(**columns):
    advice = advise(from_dataframe(pd.DataFrame(columns)))
    return [name for name, entry in advice.items() if entry.use]


def test_an_id_is_not_even_a_last_resort():
    assert used_of(id=unique(1, 9_000), remark=[f"note {i}" for i in range(ROWS)]) == []


def test_coordinates_are_used_where_there_are_no_amounts():
    places = {"lat": rng.normal(50, 1, ROWS), "lon": rng.normal(8, 1, ROWS)}
    assert used_of(**places, open=rng.integers(0, 2, ROWS)) == ["lat", "lon"]


def test_flags_join_the_numbers_only_where_they_hang_together():
    camp, plan = rng.random(ROWS) < 0.4, rng.integers(0, 4, ROWS)
    agreeing = {f"f{i}": camp ^ (rng.random(ROWS) < 0.15) for i in range(4)}
    independent = {f"f{i}": rng.random(ROWS) < 0.4 for i in range(4)}
    one_category = {f"f{i}": plan == i for i in range(4)}
    town = rng.integers(0, 12, ROWS)
    hierarchy = {f"area{n}": np.char.add("in ", (town // n).astype(str)) for n in (1, 3, 6)}
    assert used_of(height=HEIGHT, **agreeing) == ["height", *agreeing]
    for others in (independent, one_category, hierarchy):
        assert used_of(height=HEIGHT, **others) == ["height"]


def test_a_near_copy_counts_once_but_far_groups_make_no_copies():
    apart = 100 * rng.integers(0, 2, ROWS)
    a, b = apart + rng.normal(size=(2, ROWS))
    inches = with_gaps((HEIGHT / 2.54).round(), slice(100))
    assert used_of(inches=inches, a=a, b=b, height=HEIGHT) == ["a", "b", "height"]


def test_a_slow_drift_keeps_a_column_near_each_one_left_out():
    steps = rng.normal(size=(ROWS, 1)) + 0.1 * rng.normal(size=(ROWS, 40)).cumsum(axis=1)
    names = [a + b for a in "vwxyz" for b in "abcdefgh"]  # numbered columns would be a series
    frame = pd.DataFrame(steps, columns=names).mask(rng.random(steps.shape) < 0.02)
    frame["height"] = HEIGHT
    kept = used_of(**frame)
    assert len(kept) < 30
    assert frame.corr("spearman")[kept].max(axis=1).min() > 0.975


@pytest.mark.parametrize(
    ("values", "extra", "marks"),
    [
        (rng.normal(10, 6, ROWS).round(1), [-9999] * 3, ("-9999",)),
        (rng.normal(10, 6, ROWS).round(1), [999.9] * 3, ("999.9",)),
        (rng.integers(18, 90, ROWS), [-9, -9, -8, -8, 999], ("-9", "-8", "999")),
        (rng.integers(1, 6, ROWS), [-1] * 5, ("-1",)),
        (rng.normal(0, 1, 100_000), [-99999], ("-99999",)),
        (rng.integers(18, 90, ROWS), [99] * 3, ()),
        (rng.integers(0, 30, ROWS), [-1] * 9, ()),
        (rng.lognormal(4, 1, ROWS).round(2), [-100], ()),
        (rng.choice([9, 19, 29, 49, 99, 199], ROWS), [999] * 9, ()),
    ],
)
def test_only_plain_codes_are_marked_from_the_start(values, extra, marks):
    table = from_dataframe(pd.DataFrame({"x": np.insert(values.astype(float), 7, extra)}))
    assert advise(table)["x"].meaning.gap_codes == marks


def test_zeros_that_fill_a_row_are_values():
    running = np.arange(ROWS) >= 30
    advice = advice_for(volts=rng.normal(230, 5, ROWS) * running, rpm=HEIGHT[::-1] * running)
    assert not any(entry.meaning.gap_codes for entry in advice.values())


def test_a_missing_mark_leaves_its_column_ticked():
    frame = pd.DataFrame({"height": HEIGHT, "dose": rng.lognormal(size=ROWS)})
    frame.loc[:400, "dose"] = 7
    assert kmeans_core.cluster(frame, 2, missing_values={"dose": [7]}).recipe.choice("dose").used
