"""The names of docs/python.md, against pandas."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_gui.base.assets import resource

PENGUINS = resource("samples") / "penguins.csv"


@pytest.fixture(scope="module")
def result():
    return kmeans_core.cluster(PENGUINS, 3)


def test_the_verdict_rules_and_profiles(result):
    assert kmeans_core.verdict(result).level == "clear"
    assert all(own[0].precision > 0.8 for own in kmeans_core.rules(result))
    groups = pd.read_csv(PENGUINS)[result.labels >= 0].groupby(result.labels[result.labels >= 0])
    mass = kmeans_core.profiles(result)["body_mass_g"]
    assert mass.means[:-1] == pytest.approx(groups.body_mass_g.mean())
    assert mass.quartiles[:-1, 1] == pytest.approx(groups.body_mass_g.median())


@pytest.mark.parametrize("name", ["birds.kmeans", "birds.kmodel", None])
def test_saving_applying_and_sql_give_the_labels_again(result, name, tmp_path):
    kmeans_core.save(result, tmp_path / "birds.kmeans")
    kmeans_core.save_model(result, tmp_path / "birds.kmodel")
    model = tmp_path / name if name else kmeans_core.load(tmp_path / "birds.kmeans")
    assert kmeans_core.apply(model, PENGUINS, tmp_path / "out.csv").sizes == result.sizes
    database = duckdb.connect()
    database.register("birds", pd.read_csv(PENGUINS))
    for scored in (
        pd.read_csv(tmp_path / "out.csv"),
        database.sql(kmeans_core.sql(model, "birds")).df(),
    ):
        assert np.array_equal(scored.cluster.fillna(0) - 1, result.labels)
