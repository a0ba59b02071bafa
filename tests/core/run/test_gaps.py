"""Rows with gaps, batteries of ratings and clipped scaling, against answers worked out apart."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster


def plainly(frame, k, **settings):
    return cluster(frame, k, columns=list(frame), log=[], **{"scale": "zscore"} | settings)


@pytest.fixture
def holed():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 4)) + 3 * rng.integers(3, size=(600, 1))
    values[rng.random(values.shape) < 0.3] = np.nan
    return pd.DataFrame(values, columns=list("abcd"))


def test_a_row_with_half_of_its_columns_joins_the_nearest_centre_on_those(holed):
    result = plainly(holed, 3)
    placed = holed.notna().sum(axis=1) >= 2
    assert np.array_equal(result.labels >= 0, placed)
    scores = ((holed - holed[placed].mean()) / holed[placed].std(ddof=0))[placed].to_numpy()
    partial = np.nansum(np.square(scores[:, None] - result.model.centers), axis=2)
    assert np.array_equal(result.labels[placed], partial.argmin(axis=1))
    assert result.cost == pytest.approx(partial.min(axis=1).sum())


def test_gaps_do_not_pull_the_centres_to_the_middle(holed):
    result = plainly(holed, 3, scale="none")
    assert np.sort(np.ptp(result.model.centers, axis=0)) == pytest.approx([6] * 4, abs=0.5)


@pytest.mark.parametrize("missing", ["partial", "fill", "skip"])
def test_no_mode_places_a_row_without_data(holed, missing):
    holed.loc[:9] = np.nan
    holed["member"] = np.where(np.arange(600) % 2, "Y", "")
    result = plainly(holed, 3, missing=missing)
    assert (result.labels[:10] == -1).all()
    assert result.prepared.notes.text(0).startswith("Left out: no ")


@pytest.mark.parametrize("missing", ["partial", "skip"])
def test_the_gaps_of_a_column_with_one_value_cost_no_row(missing):
    frame = pd.DataFrame({"x": [1, 2, 3, 8, 9, 10], "flat": [5, 5, None, 5, None, 5]})
    assert plainly(frame, 2, missing=missing).rows_used == 6


def test_taking_the_level_out_finds_patterns_that_it_hides():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    pattern = np.array([[1, 1, 1, -1, -1, -1], [-1, -1, -1, 1, 1, 1]])[truth]
    values = pattern + rng.normal(0, 3, (400, 1)) + rng.normal(0, 0.5, (400, 6))
    values[np.arange(100), rng.integers(6, size=100)] = np.nan
    values[-5:] = 4
    frame = pd.DataFrame(values).add_prefix("q")
    kept, removed = (
        plainly(frame, 2, batteries=[list(frame)], rating_level=level, one_answer="skip").labels
        for level in ("keep", "remove")
    )
    assert adjusted_rand_score(truth[:-5], kept[:-5]) < 0.1
    assert adjusted_rand_score(truth[:-5], removed[:-5]) == 1
    assert np.flatnonzero(removed < 0).tolist() == [*range(395, 400)]


def test_a_battery_shares_one_scale():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"agreed": rng.choice([4, 5], 100), "split": rng.choice([1, 5], 100)})
    first, second = plainly(frame, 2, batteries=[list(frame)]).model.preparation.steps
    assert first.factor == second.factor == pytest.approx(frame.var(ddof=0).mean() ** -0.5)


def test_a_wild_cell_neither_flattens_a_clipped_column_nor_takes_a_cluster():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    frame = pd.DataFrame({"x": rng.normal(50 + 12 * truth), "y": rng.normal(size=400)})
    frame.loc[truth.argmax(), "x"] *= 100
    assert adjusted_rand_score(truth, plainly(frame, 2, scale="clipped").labels) == 1
