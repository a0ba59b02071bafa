"""The whole job, on the small tricky inputs and on any table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from kmeans_core import UserError, cluster, export
from kmeans_core.prepare.defaults.advice import advise
from kmeans_core.run.clusterer import Clusterer, run
from kmeans_core.run.findings import Findings
from kmeans_core.tables.read import read_table

RAW = {"scale": "none", "log": []}


def exported(result, folder, name="out.csv"):
    export(result, folder / name)
    return as_typed(folder / name)


def as_typed(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


def names_of(notices):
    return {notice.name for notice in notices}


def test_cells_come_back_as_typed(cases, tmp_path):
    source = as_typed(cases / "keep_cells.csv")
    result = cluster(cases / "keep_cells.csv", 2, columns=["spend"])
    pd.testing.assert_frame_equal(exported(result, tmp_path)[source.columns], source)
    advice = advise(result.table)
    assert not advice["account"].use and not advice["zip"].use


def test_a_workbook_has_the_centres_and_the_settings(cases, tmp_path):
    export(cluster(cases / "log_means.csv", 2, log=["spend"]), tmp_path / "out.xlsx")
    _, centres, chosen = pd.read_excel(
        tmp_path / "out.xlsx", sheet_name=None, engine="openpyxl", index_col=0
    ).values()
    assert 370 in centres.iloc[3].tolist()
    assert chosen.loc["Scaling", "Value"] == "Clipped range"


def test_added_columns_take_free_names_and_are_not_preselected(cases, tmp_path):
    out = exported(cluster(cases / "same_names.csv", 2), tmp_path)
    assert list(out.columns[5:7]) == ["cluster_2", "cluster_2_name"]
    advice = advise(read_table(tmp_path / "out.csv"))
    assert not any(entry.use for entry in list(advice.values())[5:])


def test_a_row_with_a_gap_stays_and_says_why(cases, tmp_path):
    out = exported(cluster(cases / "gap_in_rows.csv", 2, missing="skip"), tmp_path)
    assert out.cluster.tolist() == ["2", "", "2", "1", "1", "1"]
    assert out.cluster_note[1].startswith("Left out: no ")


def test_a_large_offset_costs_no_precision(cases):
    result = cluster(cases / "large_offset.csv", 2, **RAW)
    assert (result.sizes, result.cost) == ((2, 2), pytest.approx(1.0))


def test_a_constant_column_has_no_influence_and_a_tiny_one_has(cases):
    result = cluster(cases / "constant_column.csv", 2, columns=["flat", "tiny"])
    assert result.sizes == (4, 3)
    assert "constant" in names_of(result.notices)


def test_more_clusters_than_distinct_rows(cases):
    with pytest.raises(UserError, match=r"(?i)only (2|two) (distinct|different)"):
        cluster(cases / "two_values.csv", 3)


def test_robust_scaling_of_a_mostly_zero_column(cases):
    frame = pd.read_csv(cases / "mostly_zero.csv")
    euros, cents = (
        cluster(frame.assign(claims=frame.claims * unit), 2, scale="robust", log=[])
        for unit in (1, 100)
    )
    assert "zero-iqr" in names_of(euros.notices)
    assert euros.labels.tolist() == cents.labels.tolist()


def test_a_mean_is_not_the_centre_transformed_back(cases):
    findings = Findings(cluster(cases / "log_means.csv", 2, log=["spend"]))
    assert findings.used_profiles()[0].means[0] == pytest.approx(370)
    assert findings.centers_in_own_units()["spend"][0] == pytest.approx(100)


@pytest.mark.parametrize("seed", range(6))
def test_the_rectangle_is_always_cut_the_short_way(cases, seed):
    frame = pd.read_csv(cases / "rectangle.csv").sample(frac=1, random_state=seed)
    assert cluster(frame, 2, seed=seed, **RAW).cost == pytest.approx(16)


def test_a_cluster_of_outliers_is_pointed_out_and_can_be_set_aside():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": [*rng.normal(0, 1, 300), *rng.normal(8, 1, 300), 900, 901]})
    (notice,) = cluster(frame, 2, log=[], scale="zscore").notices
    assert (notice.name, list(notice.rows)) == ("outlier-cluster", [600, 601])
    assert cluster(frame, 2, log=[], **notice.fixes[0].changes).sizes == (300, 300)


def test_a_code_for_unknown_is_pointed_out_and_a_true_zero_is_not():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "pressure": rng.normal(72, 12, 300),
            "age": rng.integers(18, 90, 300),
            "spend": rng.exponential(90, 300),
        }
    )
    frame.loc[:19, ["pressure", "spend"]] = 0
    frame.loc[20:29, "age"] = 999
    notice = next(n for n in cluster(frame, 2).notices if n.name == "code-for-unknown")
    marks = [choice.missing_values for choice in notice.fixes[0].changes["columns"]]
    assert marks == [("0",), ("999",), ()]


@pytest.mark.parametrize(("shift", "name"), [(0, "left-out"), (3, "left-out-differ")])
def test_a_notice_says_when_the_rows_left_out_differ(shift, name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["x", "y"])
    frame.loc[:59, "x"] = np.nan
    frame.loc[:59, "y"] += shift
    assert names_of(cluster(frame, 2, missing="skip").notices) == {name}


@pytest.mark.parametrize(
    "choice",
    [
        {"distance": "decorrelated"},
        {"distance": "learned"},
        {"method": "mixture"},
        {"method": "bayesian"},
        {"method": "spectral"},
    ],
    ids=str,
)
def test_a_column_in_millions_beside_its_double_breaks_no_method(choice):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1], 150)
    sales = 1e6 * rng.normal(10 + 12 * truth, 1)
    frame = pd.DataFrame({"sales": sales, "twice": 2 * sales, "other": rng.normal(12 * truth, 1)})
    assert adjusted_rand_score(truth, cluster(frame, 2, **choice).labels) == 1


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    rows, width = draw(st.integers(12, 80)), draw(st.integers(1, 4))
    values = rng.normal(size=(rows, width)) + 6 * rng.integers(0, 3, (rows, 1))
    values[rng.random(values.shape) < draw(st.sampled_from([0, 0.05]))] = np.nan
    return pd.DataFrame(values.round(4), columns=list("abcd")[:width])


@settings(max_examples=20)
@given(tables(), st.sampled_from(["zscore", "robust", "range"]), st.sampled_from([0.001, 12, 1e6]))
def test_a_unit_changes_no_scaled_cluster(frame, scale, unit):
    first, second = (
        cluster(frame.assign(a=frame.a * factor), 3, columns=list(frame), log=[], scale=scale)
        for factor in (1, unit)
    )
    assert first.labels.tolist() == second.labels.tolist()


@settings(max_examples=20)
@given(frame=tables(), missing=st.sampled_from(["partial", "skip", "fill"]))
def test_the_export_gives_the_sizes_and_means_on_screen(tmp_path_factory, frame, missing):
    result = cluster(frame, 3, columns=list(frame), missing=missing)
    path = tmp_path_factory.getbasetemp() / "labelled.csv"
    export(result, path)
    groups = pd.read_csv(path).groupby("cluster")
    assert tuple(groups.size()) == result.sizes == tuple(sorted(result.sizes, reverse=True))
    for found in Findings(result).used_profiles():
        np.testing.assert_allclose(found.means[:-1], groups[found.column.name].mean(), atol=1e-9)


@pytest.mark.parametrize(
    "mistake", [{"k": 2.0}, {"seed": None}, {"kinds": {"x": "categorical"}}, {"columns": "x,y"}]
)
def test_a_callers_mistake_is_explained(mistake):
    with pytest.raises(UserError, match=r"Give|Choose"):
        cluster(pd.DataFrame({"x": [1, 5, 9], "y": [2, 4, 9]}), **mistake)


def test_an_array_is_a_table_too():
    rows = np.array([[0.5, 1], [0.7, 2], [9.1, 8], [9.3, 9], [9.5, 7], [70, 70]])
    assert cluster(rows, 2, excluded_rows=np.array([5])).labels.tolist() == [1, 1, 0, 0, 0, -1]


@pytest.mark.parametrize(
    ("change", "weight", "is_shared"),
    [
        ({"distance": "adapted", "k_max": 15}, 1.0, True),
        ({"method": "ward", "seed": 3}, 2.0, True),
        ({"distance": "adapted"}, 2.0, False),  # which ignores the weight
        ({"scale": "range"}, 1.0, False),
    ],
)
def test_a_change_that_moves_no_point_does_not_prepare_again(change, weight, is_shared):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=[*"abc"])
    first = cluster(frame, k=3, columns=[*"abc"], scale="zscore", weights={"a": weight})
    last, recipe = Clusterer(first.source, first.recipe), replace(first.recipe, **change)
    result = Clusterer(first.source, recipe, last=last).result(recipe)
    assert (result.prepared.points is last.prepared.points) == is_shared
    assert (result.labels == run(first.source, recipe).labels).all()
