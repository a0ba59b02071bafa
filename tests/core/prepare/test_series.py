"""A wide file's weeks are a series: on one scale, in order, and clustered by level or by shape."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.prepare.defaults.advice import advise, default_recipe
from kmeans_core.tables.read import read_table
from tests.stores import weekly_sales


def wide_stores(path, names="Week {}"):
    sales, patterns = weekly_sales()
    frame = pd.DataFrame(sales, columns=[names.format(week + 1) for week in range(52)])
    frame.to_csv(path / "wide.csv", index=False)
    return path / "wide.csv", sales, patterns


def series_in(frame, folder):
    frame.to_csv(folder / "table.csv", index=False)
    return default_recipe(advise(read_table(folder / "table.csv"))).series


def test_shape_finds_the_patterns_and_level_the_sizes(tmp_path):
    path, sales, patterns = wide_stores(tmp_path)
    by_level = cluster(path, 3)
    assert by_level.recipe.series == (tuple(f"Week {week}" for week in range(1, 53)),)
    assert len(by_level.recipe.used) == 52
    assert len({step.factor for step in by_level.model.preparation.steps}) == 1
    sizes = pd.Series(np.log(sales.mean(axis=1)))
    assert sizes.groupby(by_level.labels).transform("mean").var() > 0.7 * sizes.var()
    by_shape = cluster(path, series_by="shape")
    assert by_shape.k == 3 and adjusted_rand_score(patterns, by_shape.labels) == 1


def test_a_shape_is_not_outweighed_by_another_column(tmp_path):
    path, _, patterns = wide_stores(tmp_path)
    frame = pd.read_csv(path).iloc[:, ::6]
    frame.assign(Area=np.random.default_rng(1).normal(500, 90, 120)).to_csv(path, index=False)
    result = cluster(path, 3, series_by="shape")
    assert result.recipe.choice("Area").used and adjusted_rand_score(patterns, result.labels) == 1


@pytest.mark.parametrize(
    "names",
    [
        ["Jan", "Feb", "Mar", "Apr", "May"],
        ["sales_mon", "sales_tue", "sales_wed", "sales_thu"],
        ["2023-11", "2023-12", "2024-01", "2024-02"],
        [f"x{n}" for n in range(1, 53)],
    ],
)
def test_series_are_found_in_order(names, tmp_path):
    sales = weekly_sales(noise=0.01)[0][:, : len(names)]
    assert series_in(pd.DataFrame(sales, columns=names), tmp_path) == (tuple(names),)


def test_numbered_columns_are_sorted_by_their_number(tmp_path):
    frame = pd.DataFrame(weekly_sales()[0][:, :4], columns=["wk1", "wk10", "wk11", "wk2"])
    assert series_in(frame, tmp_path) == (("wk1", "wk2", "wk10", "wk11"),)


def test_two_measures_over_the_same_years_are_two_series(tmp_path):
    names = [tuple(f"pm{size}_{year}" for year in range(2019, 2023)) for size in (10, 25)]
    frame = pd.DataFrame(weekly_sales()[0][:, :8], columns=[*names[0], *names[1]])
    assert series_in(frame, tmp_path) == tuple(names)
    assert not series_in(frame.iloc[:, [0, 1, 4, 5]], tmp_path)


def test_unrelated_columns_are_no_series(tmp_path):
    rng = np.random.default_rng(0)
    correlated = rng.normal(size=(200, 20)) + 2 * rng.normal(size=(200, 1))
    assert not series_in(pd.DataFrame(correlated).add_prefix("x"), tmp_path)
    other_units = rng.normal(size=(200, 4)) * [1, 100, 3, 5_000]
    assert not series_in(pd.DataFrame(other_units).add_prefix("day "), tmp_path)
