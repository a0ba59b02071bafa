"""Territories have equal totals, and places are measured on the ground."""

from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from kmeans_cli.main import main
from kmeans_core.base.notices import UserError
from kmeans_core.present.command_line import command_for
from kmeans_core.present.map_axes import Space, are_geographic
from kmeans_core.present.privacy import private_notices
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.run.set_up import recipe_for
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model
from kmeans_core.store.project import load_project
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_core.tables.read import read_table
from tests.shells import words_of

# The ranges of latitude and longitude.
REGIONS = {
    "britain": ((50, 58), (-6, 2)),
    "date line": ((-21, -13), (174, 188)),
    "pole": ((78, 90), (-180, 180)),
    "world": ((-55, 70), (-180, 180)),
}


def stores(region, n=400, seed=0):
    rng, (up, around) = np.random.default_rng(seed), REGIONS[region]
    latitudes, longitudes = rng.uniform(*up, n), rng.uniform(*around, n)
    sales = rng.lognormal(6, 0.6, n) * np.where(latitudes > np.mean(up), 3, 1)
    columns = {"Lat": latitudes, "Lon": (longitudes + 180) % 360 - 180, "Sales": sales.round()}
    return pd.DataFrame(columns).round(4)


def fitted(folder, frame, **given):
    frame.to_csv(folder / "stores.csv", index=False)
    table = read_table(folder / "stores.csv")
    return run(table, recipe_for(table, **given))


def haversine(one, other):
    (a, b), (c, d) = np.radians(one), np.radians(other)
    half = np.sin((c - a) / 2) ** 2 + np.cos(a) * np.cos(c) * np.sin((d - b) / 2) ** 2
    return 2 * 6371.0088 * np.arcsin(np.sqrt(half))


@pytest.mark.parametrize("region", REGIONS)
def test_distances_between_points_are_chords_of_great_circles(tmp_path, region):
    frame = stores(region)
    result = fitted(tmp_path, frame, columns=["Lat", "Lon"], k=4)
    places, points = frame[["Lat", "Lon"]].to_numpy().T, result.points
    chords = 2 * np.sin(haversine(places[:, 1:], places[:, :-1]) / 2 / 6371.0088)
    ratios = np.linalg.norm(np.diff(points, axis=0), axis=1) / chords
    assert np.ptp(ratios) < 1e-8 * ratios[0]
    degrees = result.model.preparation.in_degrees(points)
    assert haversine(places, (degrees["Lat"], degrees["Lon"])).max() < 1e-3


def test_a_town_on_the_date_line_is_one_cluster_with_its_mean_and_map_there(tmp_path):
    rng = np.random.default_rng(1)
    around = np.repeat([179.9, 176, -175], [120, 60, 40]) + rng.normal(0, 0.3, 220)
    frame = pd.DataFrame({"lat": rng.normal(-17, 0.3, 220), "lng": (around + 180) % 360 - 180})
    result = fitted(tmp_path, frame.round(4), k=3)
    assert result.sizes == (120, 60, 40)
    means = next(found for found in result.profiles if found.column.name == "lng")
    assert [means.text(mean, 0) for mean in means.means[:3]] == ["180°E", "176°E", "175°W"]
    space = Space.of(result)
    across, up = map(space.axis, space.default_axes)
    assert (across.title, up.title, are_geographic(across, up)) == ("lng", "lat", True)
    assert np.ptp(across.values) < 12
    assert across.place(result.prepared.points) == pytest.approx(across.values, abs=1e-4)


@pytest.mark.parametrize("missing", ["partial", "skip", "fill"])
def test_territories_are_repeated_by_project_model_query_and_command(tmp_path, missing):
    frame = stores("date line")
    frame.loc[3, "Lat"], frame.loc[4, "Lon"], frame.loc[5, "Lat"] = np.nan, np.nan, 95.5
    frame.loc[6, "Sales"], frame.loc[7:12, "Sales"] = np.nan, -130 * np.arange(1, 7)
    frame.to_csv(file := tmp_path / "stores.csv", index=False)
    model, project, out = (tmp_path / name for name in ("m.kmodel", "p.kmeans", "out.csv"))
    saving = ["--save", str(project), "--save-model", str(model)]
    given = ["--equal-total", "sales", "-k", "4", "--missing", missing]
    assert not main(["cluster", str(file), *given, *saving])
    result = load_project(project).result
    assert [choice.name for choice in result.recipe.used] == ["Lat", "Lon"]
    assert np.flatnonzero(result.labels < 0).tolist() == ([5] if missing == "fill" else [3, 4, 5])
    totals = frame.Sales.groupby(result.labels).sum().drop(-1)
    assert np.abs(totals / totals.mean() - 1).max() < 0.01
    assert "total-gaps" in [notice.name for notice in result.notices]

    apply_to_file(load_model(model), file, out)
    queried = duckdb.sql(scoring_sql(load_model(model), "frame", "duckdb")).df()
    queried = queried.sort_values(["Lat", "Lon"]).cluster.to_numpy(float, na_value=0)
    assert (pd.read_csv(out).cluster.fillna(0) == result.labels + 1).all()
    assert (queried == result.labels[frame.sort_values(["Lat", "Lon"]).index] + 1).all()
    assert not main([*words_of(command_for(result))[1:], "-o", str(tmp_path / "again.csv")])
    assert (pd.read_csv(tmp_path / "again.csv").cluster.fillna(0) == result.labels + 1).all()


def test_totals_count_row_weights_and_can_be_judged(tmp_path):
    frame = stores("britain").assign(People=np.arange(400) % 4 + 0.5)
    result = fitted(tmp_path, frame, equal_total="Sales", row_weight="People", k=3)
    totals = (frame.Sales * frame.People).groupby(result.labels).sum()
    assert np.abs(totals / totals.mean() - 1).max() < 0.01
    assert Findings(result).stability().overall > 0.5


def test_totals_that_whole_rows_leave_uneven_are_told(tmp_path):
    frame = stores("britain", 10).assign(Sales=100)
    with pytest.raises(UserError, match="totals of Sales run from 100 to 200"):
        fitted(tmp_path, frame, equal_total="Sales", k=7)
    result = fitted(tmp_path, frame, equal_total="Sales", k=3)
    (notice,) = (each for each in result.notices if each.name == "uneven-totals")
    assert "run from 300 to 400. Rows are never divided" in notice.text
    assert notice.name not in [each.name for each in private_notices(result)]


@pytest.mark.parametrize(
    ("sales", "given", "words"),
    [
        ("none", {}, "no column of numbers"),
        (0, {}, "adds up to 0"),
        ([10_000] + [1] * 39, {}, "row 1 alone holds"),
        (1, {"equal_sizes": True}, "not for both"),
        (1, {"method": "ward"}, "for k-means"),
        (1, {"coordinates": ["Lat"]}, "two columns"),
    ],
)
def test_impossible_territories_are_refused_with_their_cause(tmp_path, sales, given, words):
    with pytest.raises(UserError, match=words):
        frame = stores("britain", 40).assign(Sales=sales)
        fitted(tmp_path, frame, equal_total="Sales", k=3, **given)


def test_columns_that_only_sound_like_coordinates_stay_plain_numbers(tmp_path):
    frame = stores("britain").rename(columns={"Lat": "Lat pulldown", "Lon": "Long jump"})
    assert fitted(tmp_path, frame, k=2).recipe.coordinates == ()
    result = fitted(tmp_path, stores("britain"), columns=["Lat", "Lon"], k=2)
    assert run(result.source, replace(result.recipe, coordinates=())).points.shape[1] == 2
