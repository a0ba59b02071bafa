"""One rule for ids, and moves that mean a change: in summaries, refresh, applying and SQL."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster, refresh
from kmeans_core.run.clusterer import run
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.new_data.kept import place_new_file
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import SavedModel, load_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.store.records.migrations import migrate
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_core.tables.options import ReadOptions

SUM = {"per": "id", "summary": "total=sum(x)", "columns": "total", "log": []}


@pytest.fixture
def csv(tmp_path):
    def write(frame, name="new.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def lines_of(ids):
    return pd.DataFrame({"id": ids, "x": np.arange(len(ids)) % 37 + 1})


def notice(result, name):
    return next((each for each in result.notices if each.name == name), None)


def applied(result, path):
    saved = result if isinstance(result, SavedModel) else SavedModel.of(result)
    summary = apply_to_file(saved, path, path.with_name("out.csv"))
    return summary, pd.read_csv(path.with_name("out.csv"))


def queried(database, result, frame, types):
    sql = scoring_sql(SavedModel.of(result), "t", database.dialect)
    return pd.DataFrame(database.answer("t", types, frame.astype(object).to_numpy().tolist(), sql))


def spelled(*forms):
    return [form.format(n) for n in range(1, 31) for form in forms]


@pytest.mark.parametrize(
    ("ids", "rule", "count", "said"),
    [
        (spelled("0015g{}Ab", "0015g{}aB"), None, 60, "ids-alike"),
        (spelled("{}.1", "{}.10"), None, 60, "ids-alike"),
        (spelled("{}E3", "{}000"), None, 60, "ids-alike"),
        (spelled("00{}", "{}"), None, 60, "ids-alike"),
        (spelled("Ü{}", "ü{}"), None, 60, "ids-alike"),
        (spelled("c{}", " c{} "), None, 30, None),
        (spelled("{}0", "{}00"), None, 57, None),
        (spelled("{}0", "{}0.0"), None, 30, "ids-merged"),
        (spelled("ann{}@example.org", "Ann{}@Example.org"), None, 30, "ids-merged"),
        (spelled("ann{}@example.org", "Ann{}@Example.org"), "exact", 60, "ids-alike"),
        (spelled("00{}", "{}", "{}.00"), "number", 30, "ids-merged"),
        (spelled("c{}x", "C{}X"), "loose", 30, "ids-merged"),
    ],
)
def test_every_path_counts_the_same_ids(csv, database, ids, rule, count, said):
    frame = lines_of(ids)
    result = cluster(csv(frame, "old.csv"), 2, **SUM, **({"ids": rule} if rule else {}))
    totals = sorted(result.table.column("total").numbers)
    assert len(totals) == count
    assert [n.name for n in result.notices if n.name.startswith("ids-")] == [said] * bool(said)

    backwards = csv(frame[::-1])
    summary, out = applied(result, backwards)
    assert sorted(out.total) == totals and (said is None or notice(summary, said))
    moves = moves_of(refresh(result, backwards, id="id"))
    assert (moves.new, moves.gone, moves.moved) == (0, 0, 0)
    assert sorted(queried(database, result, frame, {"id": "text", "x": "int"}).total) == totals


def test_the_button_and_the_option_merge_ids_that_look_alike(csv, cli):
    path = csv(lines_of(spelled("c{}x", "C{}X")))
    result = cluster(path, 2, **SUM, where="total > 0")
    recipe = replace(result.recipe, **notice(result, "ids-alike").fixes[0].changes)
    assert len(recipe.steps) == 2 and run(result.source, recipe).table.n_rows == 30
    line = [
        "cluster",
        path,
        "-k",
        2,
        "--per",
        "id",
        "--summary",
        "total=sum(x)",
        "--columns",
        "total",
        "--json",
    ]
    assert "--ids loose" in cli(*line).err
    assert cli(*line, "--ids", "loose").json["rows"] == 30


def test_ids_that_differ_in_case_are_not_said_to_repeat(csv):
    frame = lines_of(spelled("0015g{}Ab", "0015g{}aB")).rename(columns={"id": "CustomerID"})
    assert not notice(cluster(csv(frame), 2, columns="x"), "repeating-id")


def test_refresh_says_when_new_ids_are_old_ones_respelled(csv):
    frame = lines_of(spelled("c{}x"))
    before = cluster(csv(frame, "old.csv"), 2, columns="x")
    new = csv(frame.assign(id=frame.id.str.upper()))
    apart = refresh(before, new)
    assert moves_of(apart).new == 30
    recipe = replace(apart.recipe, **notice(apart, "ids-respelled").fixes[0].changes)
    assert apart.earlier.lock.keeps(recipe)
    assert moves_of(place_new_file(apart.working_tables, recipe, apart.earlier)).new == 0
    assert moves_of(refresh(before, new, ids="loose")).new == 0


def test_an_older_file_keeps_the_rule_that_it_was_made_with():
    step = {"type": "summarise", "per": "id", "summaries": []}
    record = {"version": 2, "columns": [], "shaping": {"steps": [step]}}
    migrate(record)
    assert record["shaping"]["steps"][0]["ids"] == "loose"


@pytest.fixture
def orders():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(180, size=1500), "D")
    frame = pd.DataFrame({"id": random.integers(1000, 1300, 1500), "day": days})
    return frame.assign(day=frame.day.dt.strftime("%Y-%m-%d"), x=random.integers(1, 90, 1500))


RFM = {
    "per": "id",
    "summary": {"recency": "days_since(day)", "total": "sum(x)"},
    "add": "z=zscore(total)",
    "columns": ["recency", "z"],
    "log": [],
}


@pytest.mark.parametrize("sample", [None, 200])
def test_nobody_moves_whose_lines_are_the_same(csv, orders, tmp_path, sample):
    before = cluster(csv(orders, "old.csv"), 3, **RFM)
    some = csv(orders[orders.groupby("id").day.transform("max") < "2024-06-10"])
    result = refresh(before, some, reading=ReadOptions(sample=sample))
    moves = moves_of(result)
    assert (moves.moved, moves.new) == (0, 0) and moves.gone > 50
    assert applied(before, some)[1].cluster.tolist() == (result.labels + 1).tolist()

    save_project(Project(result.source, result.recipe, result), tmp_path / "q2.kmeans")
    assert np.array_equal(load_project(tmp_path / "q2.kmeans").result.points, result.points)
    out = applied(load_model(tmp_path / "q2.kmeans"), some)[1]
    assert out.cluster.tolist() == (result.labels + 1).tolist()


def test_clusters_that_are_found_again_learn_from_the_new_file(csv, orders):
    settings = RFM | {"where": "z > -1"}
    before = cluster(csv(orders, "old.csv"), 3, **settings)
    new = csv(orders.assign(x=orders.x * 2))
    again, fresh = refresh(before, new, refit=True), cluster(new, 3, **settings)
    assert np.array_equal(again.table.column("z").numbers, fresh.table.column("z").numbers)
    assert refresh(before, new).table.n_rows > fresh.table.n_rows


@pytest.mark.parametrize(
    ("added", "until"),
    [
        (["2042-03-01"], "2024-06-28"),
        (["2025-06-20", "2042-03-01"], "2024-06-28"),
        (["2024-07-02"], "2024-07-02"),
        (["2024-12-01"] * 100 + ["2042-03-01"], "2024-12-01"),
    ],
)
def test_recency_advances_only_to_a_day_that_the_file_reaches(csv, orders, database, added, until):
    before = cluster(csv(orders, "old.csv"), 3, **RFM)
    frame = pd.concat([orders, pd.DataFrame({"id": 2000, "day": added, "x": 5})])
    last = pd.to_datetime(frame.groupby("id").day.max())
    expected = sorted((pd.Timestamp(until) - last).dt.days)
    result, (summary, out) = refresh(before, csv(frame)), applied(before, csv(frame))
    found = queried(database, before, frame, {"id": "int", "day": "date", "x": "int"})
    for days in result.table.column("recency").numbers, out.recency, found.recency:
        assert sorted(days) == expected
    for said in result, summary:
        assert until in notice(said, "counted-to").text
        assert bool(notice(said, "stray-dates")) == (max(added) > until)


def test_a_row_number_is_not_suggested_as_the_id(csv):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(300, 2)) + random.integers(3, size=(300, 1)) * 5)
    rows.columns = ["u", "v"]

    def suggested(old, new):
        old, new = (each.assign(id=range(1, len(each) + 1)) for each in (old, new))
        return refresh(cluster(csv(old, "old.csv"), 3), csv(new)).earlier.id_column

    assert suggested(rows, rows.sample(frac=1, random_state=0)) is None
    assert suggested(rows, rows.drop(index=250)) is None
    assert (
        suggested(rows.sort_values("u"), (rows + random.normal(size=(300, 2))).sort_values("u"))
        is None
    )
    assert suggested(rows, rows + random.normal(size=(300, 2))) == "id"  # the same customers


@pytest.mark.parametrize(("factor", "is_off"), [(2.2046, True), (1 / 2.2046, True), (1.03, False)])
def test_applying_notices_a_column_whose_level_is_far_off(csv, factor, is_off):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"weight": random.normal(75, 14, 200), "height": random.normal(170, 9, 200)}
    )
    result = cluster(csv(frame.round(1), "old.csv"), 3)
    said = notice(applied(result, csv(frame.assign(weight=frame.weight * factor)))[0], "level-off")
    assert said.text.startswith("weight is far") if is_off else said is None
