"""New data: kept clusters against `apply`, and who moved against pandas."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_cli.main import main
from kmeans_core import UserError
from kmeans_core.present.command_line import command_for
from kmeans_core.recipe.edits import Renumber
from kmeans_core.run.looks import Look
from kmeans_core.run.new_data.changes import changes_of
from kmeans_core.run.new_data.kept import place_new_file
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.tables.options import ReadOptions
from tests.shells import words_of

CENTERS = np.array([[10.0, 10], [20, 10], [10, 20], [20, 20]])
SET_UP = {"columns": ["spend", "visits"], "scale": "zscore"}


def customers(ids, groups, seed):
    values = CENTERS[groups] + np.random.default_rng(seed).normal(size=(len(ids), 2))
    frame = pd.DataFrame(values.round(3), columns=["spend", "visits"])
    return frame.assign(customer_id=[f"C{number}" for number in ids], group=groups)


@pytest.fixture
def quarters(tmp_path):
    """In the second file the sizes are in another order, 40 are gone, and 60 are new."""
    rng = np.random.default_rng(0)
    groups = rng.choice(4, 600, p=[0.4, 0.3, 0.2, 0.1])
    first = customers(range(600), groups, 1)
    later = np.where(rng.random(600) < 0.3, 3, groups)
    second = customers(range(40, 660), np.append(later[40:], rng.choice(4, 60)), 2)
    for frame, blanks in (first, [50, 51]), (second, [11, 200]):
        frame.loc[blanks, ["spend", "visits"]] = np.nan
    paths = tmp_path / "q1.csv", tmp_path / "q2.csv"
    first.to_csv(paths[0], index=False)
    second.sample(frac=1, random_state=0).to_csv(paths[1], index=False)
    return paths


def saved(result, folder, name="q1.kmeans"):
    save_project(Project(result.source, result.recipe, result), folder / name)
    return folder / name


def exported(result, folder):
    kmeans_core.export(result, folder / "out.csv")
    return pd.read_csv(folder / "out.csv")


@pytest.mark.parametrize("refit", [[], ["--refit"]])
def test_who_moved_is_a_pandas_cross_table(quarters, tmp_path, capsys, refit):
    before = kmeans_core.cluster(quarters[0], 4, **SET_UP)
    out = tmp_path / "new.csv"
    line = ["refresh", saved(before, tmp_path), quarters[1], "-o", out, "--json", *refit]
    assert main([*map(str, line)]) == 0
    record = json.loads(capsys.readouterr().out)

    old, new = exported(before, tmp_path), pd.read_csv(out)
    both = old.merge(new, on="customer_id", suffixes=("_old", ""))
    both = both[["cluster_old", "cluster", "cluster_previous"]].fillna(0)
    cross = pd.crosstab(both.cluster_old, both.cluster).stack()
    moves = {(move["from"] or 0, move["to"] or 0): move["rows"] for move in record["moves"]}
    assert moves == cross[cross > 0].to_dict()
    assert (record["new"], record["gone"], record["id"]) == (60, 40, "customer_id")
    assert both.cluster_previous.equals(both.cluster_old)
    assert new[~new.customer_id.isin(old.customer_id)].cluster_previous.isna().all()
    # The true groups keep their numbers, although the smallest is now the largest.
    assert new.groupby("group").cluster.mean().equals(old.groupby("group").cluster.mean())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"merge": "2+3", "split": 1},
        {"method": "mixture"},
        {"distance": "decorrelated", "missing": "fill"},
        {"where": "spend > 9", "add": "both=spend + visits", "columns": ["both", "visits"]},
        {"per": "customer_id", "summary": ["spend=sum(spend)", "visits=max(visits)"]},
    ],
)
def test_kept_clusters_are_those_of_apply_and_last(quarters, tmp_path, settings):
    project = saved(kmeans_core.cluster(quarters[0], 4, **SET_UP | settings), tmp_path)
    apply_to_file(load_model(project), quarters[1], tmp_path / "applied.csv")
    applied = pd.read_csv(tmp_path / "applied.csv")
    result = kmeans_core.refresh(project, quarters[1])
    written = exported(result, tmp_path)
    pd.testing.assert_frame_equal(
        written.drop(columns=["cluster_previous", "cluster_previous_name"]), applied
    )

    reopened = load_project(saved(result, tmp_path, "q2.kmeans")).result
    assert reopened.recipe.kept_from == "q1.csv"
    pd.testing.assert_frame_equal(exported(reopened, tmp_path), written)
    assert main([*words_of(command_for(reopened))[1:], "-o", str(tmp_path / "again.csv")]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "again.csv"), written)


@pytest.mark.parametrize("edits", [{}, {"merge": "2+3"}])
def test_looks_and_edits_follow_clusters_that_are_found_again(quarters, tmp_path, edits):
    before = kmeans_core.cluster(quarters[0], 4, **SET_UP, **edits)
    before = before.with_looks([Look(f"Name {i}", f"Note {i}", 9 - i) for i in range(before.k)])
    result = kmeans_core.refresh(before, quarters[1], refit=True)
    assert result.looks == before.looks and not result.recipe.kept_from
    assert np.array_equal(result.labels, kmeans_core.refresh(before, quarters[1]).labels)
    assert main([*words_of(command_for(result))[1:], "-o", str(tmp_path / "again.csv")]) == 0
    assert pd.read_csv(tmp_path / "again.csv").cluster.equals(exported(result, tmp_path).cluster)


def test_rows_set_aside_are_found_again_by_their_id(quarters):
    before = kmeans_core.cluster(quarters[0], 4, **SET_UP, excluded_rows=[0, 100])
    result = kmeans_core.refresh(before, quarters[1])
    assert result.table.column("customer_id").texts(result.recipe.excluded_rows) == ["C100"]
    unmatched = kmeans_core.refresh(before, quarters[1], id="")
    assert not unmatched.recipe.excluded_rows
    assert "picks-dropped" in [notice.name for notice in unmatched.notices]


def test_rows_left_out_by_hand_are_found_again_by_their_id(quarters):
    before = kmeans_core.cluster(quarters[0], 4, **SET_UP, where="not rows('1, 101-102')")
    result = kmeans_core.refresh(before, quarters[1])
    left_out = np.flatnonzero(result.working.row_of_source < 0)
    assert sorted(result.source.column("customer_id").texts(left_out)) == ["C100", "C101"]


def test_another_unit_is_converted_from_each_file_to_the_next(tmp_path):
    frame = customers(range(200), np.arange(200) % 4, 0)
    kilos = frame.assign(spend=[f"{value} kg" for value in frame.spend])
    grams = frame.assign(spend=[f"{value * 1000:.0f} g" for value in frame.spend])
    first = result = kmeans_core.cluster(kilos, 4, **SET_UP)
    for later in (grams, kilos, grams, grams):
        result = kmeans_core.refresh(saved(result, tmp_path), later)
        assert np.array_equal(result.labels, first.labels)


def test_a_file_that_does_not_fit_is_refused_with_the_cause(quarters, tmp_path):
    before, second = kmeans_core.cluster(quarters[0], 4, **SET_UP), pd.read_csv(quarters[1])
    faults = {
        "lacks the column visits": second.drop(columns="visits"),
        'customer_id repeats in .*"C100" is in rows': pd.concat(
            [second, second[second.customer_id == "C100"]]
        ),
        "spend is empty": second.assign(spend=np.nan),
        "No cell of spend could be read": second.assign(spend="a lot"),
    }
    for cause, frame in faults.items():
        with pytest.raises(UserError, match=cause):
            kmeans_core.refresh(before, frame)
    with pytest.raises(UserError, match="were found in q1"):
        save_model(kmeans_core.refresh(before, second), tmp_path / "kept.kmodel")


def test_ids_match_as_a_spreadsheet_would_save_them_and_long_ones_stay_apart():
    frame = customers(range(60), np.arange(60) % 4, 0)
    padded = frame.assign(customer_id=[f"{number:04}" for number in range(59)] + ["A1"])
    long = frame.assign(customer_id=2**60 + np.arange(60))
    for first, second, new in (padded, frame.assign(customer_id=range(60)), 1), (long, long, 0):
        before = kmeans_core.cluster(first, 4, **SET_UP)
        moves = changes_of(kmeans_core.refresh(before, second[::-1], id="customer_id")).moves
        assert (moves.new, moves.gone, moves.moved) == (new, new, 0)


def test_a_row_counter_is_not_taken_for_an_id():
    frame = customers(range(60), np.arange(60) % 4, 0).drop(columns="customer_id").reset_index()
    before = kmeans_core.cluster(frame, 4, **SET_UP)
    assert changes_of(kmeans_core.refresh(before, frame)).moves is None


def test_drift_names_the_column_and_calls_for_a_new_fit():
    groups = np.arange(800) % 4
    before = kmeans_core.cluster(customers(range(800), groups, 0), 4, **SET_UP)
    same = customers(range(800), groups, 1)
    steady = changes_of(kmeans_core.refresh(before, same))
    assert [each.level for each in steady.drifts] == ["steady"] * 2 and not steady.notices

    shifted = changes_of(kmeans_core.refresh(before, same.assign(visits=same.visits + 2)))
    levels = {each.column.name: each.level for each in shifted.drifts}
    assert levels == {"visits": "large", "spend": "steady"}
    beyond = (same.visits + 2 > before.table.column("visits").numbers.max()).mean()
    assert shifted.drifts[0].beyond == pytest.approx(beyond)
    assert "visits" in shifted.notices[0].text and "further" in shifted.notices[0].text


def test_marks_and_orders_hold_in_the_new_file_and_can_be_taken_back():
    groups = np.arange(200) % 4
    frame = customers(range(200), groups, 0).assign(size=np.array(["S", "L"])[groups % 2])
    frame.loc[5, "visits"] = 999
    readings = {"missing_values": {"visits": ["999"]}, "orders": {"size": ["S", "L"]}}
    before = kmeans_core.cluster(frame, 4, columns=["size", "visits"], scale="zscore", **readings)
    result = kmeans_core.refresh(before, frame.assign(size=frame["size"].str.lower()))
    assert np.array_equal(result.labels, before.labels)
    assert (result.table.column("visits").missing, result.source.column("visits").missing) == (1, 0)
    assert result.source.column("size").kind == "category"


def test_clusters_that_were_only_renumbered_have_no_moves():
    frame = customers(range(200), np.arange(200) % 4, 0)
    kept = kmeans_core.refresh(kmeans_core.cluster(frame, 4, **SET_UP), frame)
    recipe = replace(kept.recipe, edits=(Renumber((2, 0, 3, 1)),))
    moves = changes_of(place_new_file(kept.working_tables, recipe, kept.earlier)).moves
    assert moves.counts[2, 0] == 50 and moves.moved == 0 and not len(moves.leavers(2))


def test_rows_outside_a_sample_of_the_new_file_are_not_called_gone(quarters):
    before, reading = kmeans_core.cluster(quarters[0], 4, **SET_UP), ReadOptions(sample=100)
    assert changes_of(kmeans_core.refresh(before, quarters[1], reading=reading)).moves is None
    with pytest.raises(UserError, match="cannot tell who is new or gone"):
        kmeans_core.refresh(before, quarters[1], id="customer_id", reading=reading)


@pytest.mark.parametrize("append", [False, True])
def test_a_status_or_currency_that_only_the_new_file_has_is_named(append):
    def payments(month, statuses, currencies):
        random = np.random.default_rng(month)
        return pd.DataFrame(
            {
                "CustomerID": [f"C{n}" for n in random.integers(40, size=300)],
                "Date": [f"2024-{month:02}-{day:02}" for day in random.integers(1, 29, size=300)],
                "Amount": random.lognormal(3, size=300).round(2),
                "Status": random.choice(statuses, 300),
                "Currency": random.choice(currencies, 300),
            }
        )

    def said(later):
        notices = kmeans_core.refresh(first, later, append=append).notices
        return "".join(notice.text for notice in notices if notice.name == "new-marks")

    first = kmeans_core.cluster(payments(1, ["Paid", "Failed"], ["EUR"]), 2, per="CustomerID")
    assert not said(payments(2, ["Paid", "FAILED", "Shipped"], ["EUR"]))
    text = said(payments(2, ["Paid", "Failed", "Cancelled"], ["EUR", "USD"]))
    assert "Status is Cancelled, or Currency is USD" in text
