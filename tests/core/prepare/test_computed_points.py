"""A very large table's points are worked out on demand, and give what held points give."""

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.base import computed_points
from kmeans_core.base.computed_points import ComputedPoints
from kmeans_core.prepare import preparation
from kmeans_core.run.findings import Findings
from kmeans_core.run.row_scores import scores_of_rows

ROWS = 900


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=ROWS)
    columns = {f"x{i}": rng.normal(size=ROWS) + 4 * (group == i % 3) for i in range(4)}
    columns["spend"] = np.exp(rng.normal(size=ROWS) + group)
    columns["plan"] = np.array(["basic", "plus", "family", "trial"])[
        group + (rng.random(ROWS) < 0.2)
    ]
    table = pd.DataFrame(columns)
    return table.mask(rng.random(table.shape) < 0.05)


def held_and_computed(frame, monkeypatch, **settings):
    settings |= {"columns": [*frame], "log": ["spend"]}
    held = kmeans_core.cluster(frame, 3, **settings)
    monkeypatch.setattr(preparation, "MOST_CELLS_HELD", 0)
    monkeypatch.setattr(computed_points, "_ROWS_AT_ONCE", 100)
    computed = kmeans_core.cluster(frame, 3, **settings)
    assert isinstance(computed.points, ComputedPoints)
    return held, computed


@pytest.mark.parametrize("missing", ["partial", "skip", "fill"])
def test_any_rows_are_those_of_the_held_array(frame, monkeypatch, missing):
    held, computed = held_and_computed(frame, monkeypatch, missing=missing, scale="clipped")
    count, rng = len(held.points), np.random.default_rng(1)
    assert computed.points.shape == held.points.shape
    for rows in (
        slice(None),
        slice(17, 60),
        slice(150, 10**6),
        slice(5, 5),
        slice(None, None, 7),
        rng.integers(count, size=250),
        rng.random(count) < 0.3,
        np.empty(0, np.intp),
    ):
        np.testing.assert_array_equal(computed.points[rows], held.points[rows])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"distance": "decorrelated"},
        {"method": "mixture"},
        {"method": "ward"},
        {"split": [1]},
        {"min_share": 0.33},
    ],
    ids=str,
)
def test_a_run_and_its_findings_are_the_same(frame, monkeypatch, settings):
    results = held_and_computed(frame, monkeypatch, **settings)

    def figures(result):
        findings = Findings(result)
        return [
            *result.labels,
            *result.distances,
            *scores_of_rows(result).separation,
            *findings.centers_in_own_units()["spend"],
            *findings.drivers().values(),
        ]

    np.testing.assert_allclose(*map(figures, results), rtol=1e-7, atol=1e-7)
