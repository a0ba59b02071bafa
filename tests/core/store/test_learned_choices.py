"""What steps learn from the fitted file: the rules of compared ids, and the day to count to."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster, export, refresh
from kmeans_core.base.notices import UserError
from kmeans_core.run.clusterer import run
from kmeans_core.store.model_file import load_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.tables.options import ReadOptions
from tests.core.store.test_ids import RFM, applied, csv, notice, orders, queried  # noqa: F401

# ruff: noqa: F811
OLDER = Path(__file__).parent / "older_formulas"
TYPES = {"id": "int", "Order": "text", "Area": "text", "x": "int"}


def order_lines(*forms):
    """Return lines on which each of 30 customers has one order in each of these forms."""
    rows = [
        (n, form.format(n), ["North", "NORTH", "South"][line % 3], 1 + (n * line + 9 * place) % 23)
        for n in range(1, 31)
        for place, form in enumerate(forms)
        for line in range(6)
    ]
    return pd.DataFrame(rows, columns=list(TYPES))


@pytest.mark.parametrize(
    ("forms", "value", "count"),
    [
        (("0015g{}Ab", "0015g{}aB"), "Order", 2),
        (("00{}", "{}"), "exact(Order)", 2),
        (("0015g{}Ab", "0015g{}aB"), "Area & Order", 6),
        (("0015g{}Ab", "0015g{}aB"), "loose(Order)", 1),
        (("ann{}@example.org", "Ann{}@example.org"), "Order", 1),
        (("a", "b"), "Area", 2),
        (("a", "b"), "exact(Area)", 3),
    ],
)
def test_distinct_keeps_ids_apart_and_categories_together(csv, database, forms, value, count):
    frame = order_lines(*forms)
    summary = {"n": f"distinct({value})", "total": "sum(x)"}
    result = cluster(csv(frame, "old.csv"), 2, per="id", summary=summary, columns="total")
    few = frame[frame.id < 4][::-1]  # too few orders to pass for ids, were they judged again
    for counts in (
        result.table.column("n").numbers,
        applied(result, csv(few))[1].n,
        refresh(result, csv(few)).table.column("n").numbers,
        queried(database, result, few, TYPES).n,
    ):
        assert set(counts) == {count}


@pytest.mark.parametrize("forms", [("g{}Ab", "g{}aB"), ("{}0", "x{}", "{}00")])
def test_zscore_scales_within_each_id(csv, database, forms):
    frame = order_lines(*forms)
    result = cluster(csv(frame), 2, add="z=zscore(x, Order)", columns="z")
    groups = frame.groupby("Order").x
    expected = ((frame.x - groups.transform("mean")) / groups.transform("std", ddof=0)).fillna(0)
    assert np.allclose(result.table.column("z").numbers, expected)
    assert np.allclose(applied(result, csv(frame))[1].z, expected)
    assert np.allclose(sorted(queried(database, result, frame, TYPES).z), sorted(expected))


def test_orders_that_look_alike_get_a_button(csv):
    result = cluster(csv(order_lines("c{}x", "C{}X")), 2, per="id")
    assert set(result.table.column("Orders").numbers) == {2}
    recipe = replace(result.recipe, **notice(result, "ids-alike").fixes[0].changes)
    merged = run(result.source, recipe)
    assert set(merged.table.column("Orders").numbers) == {1} and not notice(merged, "ids-alike")


@pytest.mark.parametrize("sample", [None, 200])
def test_a_stray_date_in_the_fitted_file_is_not_counted_to(csv, orders, database, sample):
    frame = pd.concat([orders, pd.DataFrame({"id": 2000, "day": ["2042-03-01"], "x": 5})])
    before = cluster(csv(frame, "old.csv"), 3, reading=ReadOptions(sample=sample), **RFM)
    assert np.sort(before.table.column("recency").numbers)[1] == 0
    assert "counted to 2024-06-28" in notice(before, "stray-dates").text
    later = pd.concat([frame, orders.assign(day="2024-09-30")[:40]])
    last = pd.to_datetime(later.groupby("id").day.max())
    for days in (
        refresh(before, csv(later)).table.column("recency").numbers,
        applied(before, csv(later))[1].recency,
        queried(database, before, later, {"id": "int", "day": "date", "x": "int"}).recency,
    ):
        assert sorted(days) == sorted((pd.Timestamp("2024-09-30") - last).dt.days)


def test_dates_that_only_thin_out_are_not_strays(csv):
    days = np.random.default_rng(0).exponential(200, 5000).clip(max=1200).astype(int)
    frame = pd.DataFrame({"day": np.datetime64("2020-01-01") + days})
    result = cluster(csv(frame), 2, add="d=days_since(day)", columns="d")
    assert result.table.column("d").numbers.min() == 0


def test_a_sample_counts_to_the_last_day_of_its_whole_file(csv, orders, tmp_path):
    frame = pd.concat([orders[:700], orders[:1].assign(day="2024-07-10"), orders[700:]])
    path, sample = csv(frame), ReadOptions(sample=50)
    result = cluster(path, 2, reading=sample, add="d=days_since(day)", columns=["d", "x"])
    assert result.table.column("d").numbers.min() >= 12  # the sample lacks that row
    export(result, tmp_path / "out.csv")
    expected = (pd.Timestamp("2024-07-10") - pd.to_datetime(frame.day)).dt.days
    assert pd.read_csv(tmp_path / "out.csv").d.tolist() == expected.tolist()

    save_project(Project(result.source, result.recipe, result), tmp_path / "p.kmeans")
    path.unlink()
    assert np.array_equal(load_project(tmp_path / "p.kmeans").result.points, result.points)
    with pytest.raises(UserError, match="needs all rows of new"):
        run(result.source, result.recipe)


@pytest.mark.parametrize("name", ["orders", "orders_sampled"])
def test_files_of_format_2_keep_their_merged_orders_and_their_day(name, tmp_path):
    """These files were saved in format 2, with their tables. Never write them anew."""
    expected = pd.read_csv(OLDER / f"{name}_labelled.csv")
    result = load_project(OLDER / f"{name}.kmeans").result
    save_project(Project(result.source, result.recipe, result), tmp_path / "again.kmeans")
    for opened in result, load_project(tmp_path / "again.kmeans").result:
        for column in opened.recipe.used:
            assert opened.table.column(column.name).numbers.tolist() == [*expected[column.name]]
        assert (opened.labels + 1).tolist() == expected.cluster.tolist()
    if name == "orders":
        (tmp_path / "new.csv").write_bytes((OLDER / "orders.csv").read_bytes())
        found = applied(load_model(OLDER / "orders.kmodel"), tmp_path / "new.csv")[1]
        assert found.cluster.tolist() == expected.cluster.tolist()
        assert refresh(result, tmp_path / "new.csv").labels.tolist() == result.labels.tolist()
