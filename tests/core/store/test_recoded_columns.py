"""Quantile scores, bands, combined values, flags and scale scores, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.present.command_line import command_for
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.assist.recoding import (
    bands_formula,
    combined_formula,
    parse_limits,
    suggested_limits,
)
from kmeans_core.shape.steps import Aggregate, Compute, ScaleScore, Summarise, Ticks
from kmeans_core.shape.ticks import find_options
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import from_dataframe
from tests.shells import words_of
from tests.surveys import BOOKS, WORDS, scale_items, ticked_answers

QUICK = {"log": [], "scale": "zscore", "distance": "plain"}


def column_of(values):
    return from_dataframe(pd.DataFrame({"x": values})).column("x")


def computed(values, formula):
    source = from_dataframe(pd.DataFrame({"x": values}))
    return run_steps(source, [Compute("y", formula)]).table.column("y")


@pytest.mark.parametrize("seed", range(6))
def test_ntile_goes_by_mean_rank_in_any_order(seed):
    random = np.random.default_rng(seed)
    values = random.lognormal(1, 1, 150).round(seed % 3 * 2) * 10.0 ** (seed - 3)
    n = int(random.integers(2, 11))
    expected = np.append(n * (2 * rankdata(values) - 1) // 300 + 1, np.nan)
    values, order = np.append(values, np.nan), random.permutation(151)
    found = computed(values[order], f"ntile(x, {n})").numbers
    assert np.array_equal(found, expected[order], equal_nan=True)


def test_quintiles_have_equally_many_rows(cases):
    result = kmeans_core.cluster(cases / "quantile_scores.csv", 2, add="Score=ntile(Spend, 5)")
    assert np.bincount(result.table.column("Score").numbers.astype(int)).tolist() == [0, *[30] * 5]
    assert [choice.name for choice in result.recipe.used] == ["Spend", "Visits"]


@pytest.fixture(scope="module")
def survey():
    frame = ticked_answers().join(scale_items(300))
    frame["Spend"] = np.random.default_rng(0).lognormal(3, 1, 300).round(2)
    frame["Town"] = ["Ash", "Elm", "Oak", "Yew"] * 75
    table = from_dataframe(frame)
    add = {
        "Fifth": "ntile(Spend / 3, 5)",
        "Band": bands_formula(table.column("Spend"), [10, 30]),
        "Area": combined_formula(table.column("Town"), {"West": ["Ash", "Elm"]}),
    }
    columns = ["Fifth", "Band", "Area", "Calm", "Plays (Reads)"]
    steps = {"add": add, "ticks": "Reads", "scale_score": "Calm=q1, q2, q3, q4"}
    return frame, kmeans_core.cluster(frame, 2, columns=columns, **steps, **QUICK)


def test_a_shared_model_and_a_project_keep_the_fits_cut_points(survey, tmp_path):
    frame, result = survey
    rich = (frame.Spend > 25).to_numpy()
    frame[rich].to_csv(tmp_path / "rich.csv", index=False)
    kmeans_core.save_model(result, tmp_path / "m.kmodel")
    kmeans_core.apply(tmp_path / "m.kmodel", tmp_path / "rich.csv", tmp_path / "out.csv")
    out, fifths = pd.read_csv(tmp_path / "out.csv"), pd.qcut(frame.Spend, 5, labels=False) + 1
    assert out.Fifth.tolist() == fifths[rich].tolist()
    assert out.cluster.tolist() == (result.labels[rich] + 1).tolist()

    kmeans_core.save(result, tmp_path / "p.kmeans")
    for later in (
        kmeans_core.refresh(tmp_path / "p.kmeans", tmp_path / "rich.csv", id=""),
        kmeans_core.lock(result, steps=result.recipe.steps, where="Spend > 25"),
    ):
        assert later.working.table.column("Fifth").numbers.tolist() == fifths[rich].tolist()


def test_the_query_agrees(survey, database):
    frame, result = survey
    types = {name: "double" if frame[name].dtype.kind in "fi" else "text" for name in frame}
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    sql = kmeans_core.sql(result, "people", database.dialect)
    found = pd.DataFrame(database.answer("people", types, rows, sql))
    for name in ("Fifth", "Calm", "Plays (Reads)", "Radio plays (Reads)"):
        assert np.allclose(found[name].astype(float), result.table.column(name).numbers)
    assert found.cluster.tolist() == (result.labels + 1).tolist()


@pytest.mark.parametrize("separator", [" ", "\r\n"])
def test_the_query_agrees_around_a_summary(database, separator):
    frame = scale_items(240).map(lambda answer: WORDS[answer - 1])
    one_word = {"Radio plays": "Éditions", "Maps, charts": "Maps", ";": separator}
    frame["Reads"] = ticked_answers(";", 240).Reads.replace(one_word, regex=True)
    frame["Day"] = (np.datetime64("2024-01-01") + np.arange(240) * 7 % 101).astype(str)
    frame["Shop"] = [f"s{n % 30:02}" for n in range(240)]
    summary = {"Late": "sum(Third)", "Mood": "mean(Calm)", "Share": "mean([Éditions (Reads)])"}
    steps = [
        Ticks("Reads", separator[-1]),
        ScaleScore("Calm", ("q1", "q2", "q3", "q4")),
        Compute("Third", "ntile(Day, 3)"),
        Summarise("Shop", tuple(Aggregate(*pair) for pair in summary.items())),
        Compute("Half", "ntile(Mood, 2)"),
    ]
    result = kmeans_core.cluster(
        frame, 2, steps=steps, columns=[*summary, "Half"], distance="plain"
    )
    sql = kmeans_core.sql(result, "people", database.dialect)
    types = dict.fromkeys(frame, "text")
    found = pd.DataFrame(database.answer("people", types, frame.to_numpy().tolist(), sql))
    found = found.sort_values("Shop")
    for name in (*summary, "Half"):
        assert np.allclose(found[name].astype(float), result.table.column(name).numbers)
    assert np.allclose(
        found.Share.astype(float), frame.Reads.str.contains("Édit").groupby(frame.Shop).mean()
    )


def test_a_band_of_few_people_is_not_shared(survey, tmp_path):
    result = kmeans_core.cluster(survey[0], 2, add="n=ntile(Spend, 100)", columns=["n"], **QUICK)
    with pytest.raises(UserError, match="has a band of fewer than 5 people"):
        kmeans_core.save_model(result, tmp_path / "m.kmodel")


def test_an_option_of_few_people_is_not_shared(survey, tmp_path):
    frame = survey[0].copy()
    frame.loc[0, "Reads"] = "Novels, Play"
    steps = [Ticks("Reads", ",", ("Novels", "Play"))]
    result = kmeans_core.cluster(frame, 2, steps=steps, columns=["Spend"], **QUICK)
    kmeans_core.save_model(result, path := tmp_path / "m.kmodel")
    assert "Play" not in path.read_text("utf-8")
    flag = next(name for name in steps[0].new_columns() if "Play" in name)
    result = kmeans_core.cluster(frame, 2, steps=steps, columns=["Spend", flag], **QUICK)
    with pytest.raises(UserError, match="fewer than 5"):
        kmeans_core.save_model(result, path)


@pytest.mark.parametrize("limits", [[5, 10, 100], [-2.5, -0.125, 0.5], [*range(19)]])
def test_bands_agree_with_pandas_and_keep_their_order(limits):
    values = np.append(np.arange(-40, 900) / 8, np.nan)
    bands = computed(values, bands_formula(column_of(values), limits))
    codes, levels = bands.categories()
    assert codes.tolist() == pd.cut(values, [-np.inf, *limits, np.inf], right=False).codes.tolist()
    assert list(levels) == sorted(levels)


def test_limits_are_suggested_and_read():
    assert suggested_limits(column_of(np.arange(1, 81))) == [20, 40, 60]
    assert suggested_limits(column_of([0] * 80 + [3, 9] * 10)) == [3]
    assert suggested_limits(column_of([7] * 9)) == []
    assert parse_limits("65; 18, 2.5 -1") == [-1, 2.5, 18, 65]
    with pytest.raises(UserError, match="1,500 could be one number or several"):
        parse_limits("100, 1,500")


def test_rare_values_are_combined_without_being_named():
    towns = ["Ash", "Elm", "Oak"] * 9 + ["Vik", "Ure", None]
    formula = combined_formula(column_of(towns), {"Other": ["Vik", "Ure"], "W": ["Ash", "Elm"]})
    assert "Vik" not in formula
    found = computed([*towns, "New"], formula).texts(range(31))
    assert found == ["W", "W", "Oak"] * 9 + ["Other", "Other", "", "Other"]


@pytest.mark.parametrize("separator", [", ", ",", ";", " | ", "\n", "\r\n"])
def test_flags_are_whole_options(separator):
    frame = ticked_answers(separator)
    table = run_steps(from_dataframe(frame), [Ticks("reads")]).table
    assert {c.name for c in table.columns} - {*frame} == {f"{book} (Reads)" for book in BOOKS}
    for book in BOOKS:
        listed = frame.Reads.str.replace("Maps, charts", "M").str.split(separator, regex=False)
        expected = [book.replace("Maps, charts", "M") in each for each in listed]
        assert table.column(f"{book} (Reads)").numbers.tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes, often", "Yes, sometimes", "No, never", "No, not yet", "Yes"],
        [f"{a}, {b}" for a in ("Lee", "Ito", "Roy") for b in ("Ann", "Bo", "Cy")],
        ["Home", "Home|Garden", "Home|Garden|Tools", "Home|Bath", "Garden|Seeds", "Tools"],
        ["a;b;a", "b;c", "c;a;c;b", "a", "b", "c", "a;c"],
        ["Under 1,000", "1,000-1,999", "2,000-4,999", "5,000+"],
    ],
)
def test_other_cells_with_separators_are_left_alone(cells):
    assert find_options(column_of(cells * 20), only_certain=True) is None


def test_ticked_answers_are_split_unasked_and_the_command_repeats_it(cli, tmp_path):
    ticked_answers().to_csv(path := tmp_path / "survey.csv", index=False)
    result = kmeans_core.cluster(path)
    assert {choice.name for choice in result.recipe.used} == {f"{book} (Reads)" for book in BOOKS}
    assert result.k == 2 and np.mean(result.labels[::2] != result.labels[1::2]) > 0.9
    assert any("so it became 6 flags" in notice.text for notice in result.notices)
    words = words_of(command_for(result))[1:]
    cli(*words, "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").cluster.tolist() == (result.labels + 1).tolist()
    old = (ticked_answers().Age > 50).to_numpy()
    assert kmeans_core.lock(result, where="Age > 50").labels.tolist() == result.labels[old].tolist()
    assert kmeans_core.cluster(path, 2, columns=["Age"]).recipe.steps == ()


def test_the_tags_of_order_lines_are_not_split_unasked():
    frame = ticked_answers().assign(CustomerID=np.arange(300) // 6 + 1_000)
    assert kmeans_core.cluster(frame, 2).recipe.steps == ()


def alpha_by_covariances(items):
    covariances, n = items.dropna().cov().to_numpy(), items.shape[1]
    between = covariances[~np.eye(n, dtype=bool)].mean()
    return n * between / (np.diag(covariances).mean() + (n - 1) * between)


def test_the_big_five_have_their_published_keys(shared_data):
    frame = pd.read_csv(shared_data / "published/bfi.csv")
    keys = {"A": ("A1",), "C": ("C4", "C5"), "E": ("E1", "E2"), "N": (), "O": ("O2", "O5")}
    scales = {trait: [f"{trait}{n}" for n in range(1, 6)] for trait in keys}
    result = kmeans_core.cluster(frame, 3, scale_score=scales)
    assert [choice.name for choice in result.recipe.used] == [*keys]
    said = " ".join(notice.text for notice in result.notices)
    for step, (trait, turned) in zip(result.recipe.steps, keys.items(), strict=True):
        items = frame[scales[trait]].copy()
        items[list(turned)] = 7 - items[list(turned)]
        assert step.reverse == turned
        assert f"{trait}: Cronbach's alpha is {alpha_by_covariances(items):.2f}," in said
        expected = items.mean(axis=1).where(items.count(axis=1) >= 3)
        assert np.allclose(result.table.column(trait).numbers, expected, equal_nan=True)


def test_a_score_needs_half_of_its_items_and_one_scale():
    frame = scale_items(60).astype(float).assign(Age=range(20, 80))
    frame.loc[0, ["q1", "q2", "q3"]] = frame.loc[1, ["q1", "q2"]] = np.nan
    source, items = from_dataframe(frame), ("q1", "q2", "q3", "q4")
    working = run_steps(source, [ScaleScore("s", items)])
    assert working.steps == (ScaleScore("s", items, ("q2",), (1, 5)),)
    assert np.isnan(working.table.column("s").numbers).nonzero()[0].tolist() == [0]
    (unreversed,) = run_steps(source, [ScaleScore("s", items, ())]).notices
    assert "may not measure one thing" in unreversed.text
    with pytest.raises(UserError, match="Age runs from 20 to 79, unlike the other items"):
        run_steps(source, [ScaleScore("s", ("q1", "q3", "Age"))])


def test_the_command_repeats_a_score_and_a_later_file_keeps_its_key(cli, tmp_path):
    frame = scale_items(100).rename(columns={"q2": "I worry, a lot"})
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    result = kmeans_core.cluster(path, 2, scale_score={"Calm": list(frame)})
    words = words_of(command_for(result))
    assert "Calm=+q1, -[I worry, a lot], +q3, +q4" in words
    cli(*words[1:], "-o", tmp_path / "out.csv")
    assert np.allclose(pd.read_csv(tmp_path / "out.csv").Calm, result.table.column("Calm").numbers)

    kmeans_core.save(result, tmp_path / "p.kmeans")
    frame.assign(**{"I worry, a lot": frame.q1 + 1}).to_csv(tmp_path / "later.csv", index=False)
    later = kmeans_core.refresh(tmp_path / "p.kmeans", tmp_path / "later.csv", id="")
    assert np.allclose(later.table.column("Calm").numbers, (5 + frame.q3 + frame.q4) / 4)
    assert any("has answers beyond the scale" in notice.text for notice in later.notices)


def test_the_command_repeats_a_score_of_worded_ratings(cli, tmp_path):
    numbers = scale_items(60)
    numbers.map(lambda answer: WORDS[answer - 1]).to_csv(path := tmp_path / "s.csv", index=False)
    result = kmeans_core.cluster(path, 2, scale_score={"Calm": list(numbers)})
    cli(*words_of(command_for(result))[1:], "-o", tmp_path / "out.csv")
    expected = numbers.assign(q2=6 - numbers.q2).mean(axis=1)
    assert np.allclose(pd.read_csv(tmp_path / "out.csv").Calm, expected)


def test_a_sample_gives_the_cut_points_for_its_whole_file(tmp_path):
    frame = ticked_answers(n_rows=2_000).join(scale_items(2_000))
    frame["Shop"] = np.arange(2_000) % 40
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    steps = {"ticks": "Reads", "scale_score": "Calm=q1, q2, q3, q4", "add": "Half=ntile(Age, 2)"}
    given = {"reading": ReadOptions(sample=500), **steps, **QUICK}
    result = kmeans_core.cluster(path, 2, columns=["Half", "Calm", "Plays (Reads)"], **given)
    (((cut,), _),) = result.working.shaping.scales
    frame["Half"] = 1 + (frame.Age > cut)
    frame["Calm"] = (frame.q1 + 6 - frame.q2 + frame.q3 + frame.q4) / 4
    frame["Plays (Reads)"] = frame.Reads.str.contains("Plays")
    made = ["Half", "Calm", "Plays (Reads)"]
    kmeans_core.apply(result, path, tmp_path / "out.csv")
    assert np.allclose(pd.read_csv(tmp_path / "out.csv")[made], frame[made].astype(float))

    summary = {f"m{n}": f"mean([{name}])" for n, name in enumerate(made)}
    shops = kmeans_core.cluster(path, 2, **given, per="Shop", summary=summary, columns=[*summary])
    found = np.column_stack([shops.table.column(name).numbers for name in summary])
    assert np.allclose(found, frame.groupby("Shop")[made].mean())


def test_a_sample_takes_cut_points_and_options_from_its_whole_file(tmp_path):
    frame = ticked_answers(n_rows=2_000)
    frame["Spend"] = np.random.default_rng(0).lognormal(3, 1, 2_000).round(2)
    frame.loc[::100, "Reads"] = "Plays, Hymns"  # too rare to be an option in 150 rows
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    steps = {"where": "Spend > 5", "ticks": "Reads", "add": "Fifth=ntile(Spend, 5)", **QUICK}
    whole, sampled = (
        kmeans_core.cluster(path, 2, columns=["Fifth", "Age"], reading=reading, **steps)
        for reading in (ReadOptions(), ReadOptions(sample=150))
    )
    assert "Hymns" in sampled.recipe.steps[1].answers and sampled.recipe.steps == whole.recipe.steps
    assert sampled.working.shaping.scales == whole.working.shaping.scales
    unasked = kmeans_core.cluster(path, 2, reading=ReadOptions(sample=150))
    assert "Hymns" in unasked.recipe.steps[0].answers

    kmeans_core.save(sampled, tmp_path / "p.kmeans")
    path.unlink()
    reopened = kmeans_core.load(tmp_path / "p.kmeans")
    assert reopened.working.shaping.scales == whole.working.shaping.scales


def test_a_summary_cannot_learn_cut_points(survey):
    with pytest.raises(UserError, match="Add ntile as a column of its own"):
        kmeans_core.cluster(survey[0], 2, per="Town", summary="n=mean(ntile(Spend, 5))")
