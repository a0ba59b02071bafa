import tracemalloc

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.insight.checks.correlations import (
    MOST_CORRELATED,
    check_correlations,
    correlations,
)
from kmeans_core.prepare.fitting import apply_column_choices
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.tables.read import from_dataframe

PLAIN = {"log": [], "scale": "zscore", "distance": "plain"}


def normal(rows, columns):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")


def rows_by_notice(frame, **settings):
    result = cluster(frame, 2, columns=[*frame], **PLAIN | settings)
    return {notice.name: list(notice.rows) for notice in result.notices}


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ("skip", {"left-out": [2, 3, 4]}),
        ("partial", {"left-out": [3, 4], "partly-known": [2]}),
        ("fill", {"left-out": [4], "filled": [2, 3]}),
    ],
)
def test_each_row_with_gaps_is_counted_once(missing, expected):
    frame = normal(100, 3)
    frame.iloc[:5, 0] = frame.iloc[3:5, 1] = frame.iloc[4, 2] = np.nan
    found = rows_by_notice(frame, missing=missing, excluded_rows=[0, 1])
    assert found == {"set-aside": [0, 1], **expected}


def test_wild_cells_are_found_behind_a_clipped_scale():
    frame = normal(1_000, 2) + 50
    frame.loc[[3, 700], "x0"] *= 10
    frame.loc[40, "x1"] /= 100
    assert rows_by_notice(frame, scale="clipped") == {"lone-value": [3, 40, 700]}
    (notice,) = cluster(frame, 2, **PLAIN | {"scale": "clipped"}).notices
    assert notice.fixes[1].label == "Treat as missing"
    marked = apply_column_choices(from_dataframe(frame), Recipe(**notice.fixes[1].changes))
    assert [np.flatnonzero(np.isnan(c.numbers)).tolist() for c in marked.columns] == [
        [3, 700],
        [40],
    ]


def test_a_long_tail_has_no_wild_cells():
    assert "lone-value" not in rows_by_notice(np.exp(normal(5_000, 2)))


def test_correlations_of_many_columns_are_found_in_little_memory():
    frame = normal(60, 3_000)
    frame["x2900"] = 0.3 * frame["x2900"] - frame["x5"]
    result = cluster(frame, 1, columns=[*frame], **PLAIN)
    preparation = result.model.preparation
    tracemalloc.start()
    (notice,) = check_correlations(result.recipe, preparation, result.prepared)
    names, matrix = correlations(preparation, result.prepared)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000**2 * 8 / 4
    size = frame["x5"].corr(frame["x2900"])
    assert notice.text.startswith(f"x5 and x2900 move together (correlation {size:.2f})")
    assert [fix.label for fix in notice.fixes] == ["Heat map"]
    assert len(names) == MOST_CORRELATED and {"x5", "x2900"} <= {*names}
    assert matrix == pytest.approx(frame[names].corr().to_numpy())
