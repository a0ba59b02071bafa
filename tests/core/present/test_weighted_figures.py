"""Under row weights, a comparison shows what it would if each row were repeated by its weight."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import kmeans_core
from kmeans_core.insight.drift import drift
from kmeans_core.present import change_grids, result_grids
from kmeans_core.run.compare.two_runs import compare
from kmeans_core.run.compare.with_column import compare_with_column
from kmeans_core.run.findings import Findings
from kmeans_core.run.new_data.changes import changes_of
from kmeans_core.tables.read import from_dataframe


def survey(seed):
    """Return 900 people, of whom those with a high x weigh much more."""
    random = np.random.default_rng(seed)
    x, y = random.normal(50, 10, (2, 900))
    weights = np.where(x > 55, 9, 1) + random.integers(0, 2, 900)
    side = np.where(x + random.normal(0, 5, 900) > 55, "high", "low")
    return pd.DataFrame({"id": np.arange(900) * 7, "x": x, "y": y, "side": side, "w": weights})


def clustered(frame, k=3, columns=("x", "y")):
    return kmeans_core.cluster(frame, k, columns=columns, log=[], row_weight="w")


def shares(result, frame):
    return np.bincount(result.labels, frame.w) / frame.w.sum()


def test_drift_and_moves_are_weighted_also_after_saving(tmp_path):
    old, new = survey(0), survey(1)
    before = clustered(old)
    kmeans_core.save(kmeans_core.refresh(before, new, id="id"), tmp_path / "p.kmeans")
    after = kmeans_core.load(tmp_path / "p.kmeans")
    changes = changes_of(after)
    of_x = next(each for each in changes.drifts if each.column.name == "x")
    assert [of_x.before, of_x.now] == pytest.approx([f.x.repeat(f.w).mean() for f in (old, new)])
    assert of_x.medians == pytest.approx([f.x.repeat(f.w).median() for f in (old, new)])
    assert of_x.level == "steady"
    pairs = zip(shares(before, old), shares(after, new), strict=True)
    lines = change_grids.shares_grid(changes).as_text()[1:]
    assert [line[1:3] for line in lines] == [[f"{a:.0%}", f"{b:.0%}"] for a, b in pairs]
    moved = np.average(before.labels != after.labels, weights=new.w)
    assert f"({moved:.0%} by weight)" in change_grids.changes_in_words(changes)


def test_a_change_in_the_weights_alone_is_drift():
    old = survey(0)
    after = kmeans_core.refresh(clustered(old), old.assign(w=1), id="id")
    assert changes_of(after).drifts[0].level == "large"


def test_drift_says_when_the_earlier_file_has_no_weights():
    after = kmeans_core.refresh(clustered(survey(0)), survey(1), id="id")
    table = after.earlier.table
    without = replace(table, columns=tuple(c for c in table.columns if c.name != "w"))
    changes = changes_of(replace(after, earlier=replace(after.earlier, table=without)))
    assert change_grids.drift_grid(changes).headings[0].text == "Before (not weighted)"


def test_two_runs_are_compared_by_weight():
    frame = survey(0)
    this, other = clustered(frame), clustered(frame, 2, ("x",))
    comparison = compare(this, other)
    expected = adjusted_rand_score(this.labels.repeat(frame.w), other.labels.repeat(frame.w))
    assert comparison.overlap.agreement == pytest.approx(expected, abs=0.005)
    grid = result_grids.side_by_side(comparison, "pin 1")
    shown = [cell.figures[1].value for cell in grid.cells(grid.rows[1])[:3]]
    assert shown == pytest.approx(shares(this, frame))
    expected = adjusted_rand_score(this.labels.repeat(frame.w), frame.side.repeat(frame.w))
    assert compare_with_column(this, "side").overlap.agreement == pytest.approx(expected, abs=0.005)


def test_the_trees_accuracy_is_weighted():
    frame = survey(0)
    result = clustered(frame)
    explanation = Findings(result).explanation()

    def predicted(node):
        if node.question is None:
            return node.cluster
        return np.where(node.question.holds(slice(None)), predicted(node.yes), predicted(node.no))

    right = predicted(explanation.tree) == result.labels
    assert explanation.accuracy == pytest.approx(np.average(right, weights=frame.w))


def test_drift_shows_the_range_that_emptied_although_the_mean_stayed():
    random = np.random.default_rng(0)
    old, new = (pd.DataFrame({"x": random.normal(90, spread, 3_000)}) for spread in (10, 30))
    band = drift(*(from_dataframe(frame).columns[0] for frame in (old, new))).band
    inside = [frame.x.between(band.over, band.up_to, "right").mean() for frame in (old, new)]
    assert [band.before, band.now] == pytest.approx(inside) and band.before > 2 * band.now
    after = kmeans_core.refresh(kmeans_core.cluster(old, 2), new)
    _, line, _, of_band, *_ = change_grids.drift_grid(changes_of(after)).as_text()
    assert line[-1] == "Large" and of_band[1:3] == [f"{share:.0%}" for share in inside]


def test_a_mean_that_a_few_rows_raised_is_steady_beside_its_median():
    old = pd.DataFrame({"x": np.random.default_rng(0).normal(90, 10, 1_000)})
    after = kmeans_core.refresh(kmeans_core.cluster(old, 2), old.replace(old.x.max(), 30_000))
    _, line, medians, *_ = change_grids.drift_grid(changes_of(after)).as_text()
    assert line[-1] == "Steady" and line[1] != line[2]
    assert "median" in medians[0] and medians[1] == medians[2]


def test_the_clusters_table_has_the_plain_mean_of_the_weight_itself():
    frame = survey(0).rename(columns={"w": "Revenue"})
    result = kmeans_core.cluster(frame, 3, columns=["x", "y"], row_weight="Revenue")
    grid = result_grids.profile_grid(result, [], Findings(result).other_profiles())
    row = next(row for row in grid.rows if row.label == "Revenue (not weighted)")
    expected = [*frame.Revenue.groupby(result.labels).mean(), frame.Revenue.mean()]
    assert [cell.figures[0].value for cell in grid.cells(row)] == pytest.approx(expected)
