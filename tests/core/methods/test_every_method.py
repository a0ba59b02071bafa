"""What holds for every method and every statistic, on awkward tables too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Cancelled, Progress
from kmeans_core.methods.catalog import METHODS
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from kmeans_core.store.model_file import load_model
from kmeans_core.store.project import Project, load_project, save_project

pytestmark = pytest.mark.filterwarnings("error")

SETTINGS = {
    **{key: {"method": key} for key in METHODS},
    "decorrelated": {"distance": "decorrelated"},
    "learned": {"distance": "learned"},
}
RNG = np.random.default_rng(0)
AWKWARD = {
    "two rows": np.array([[0.0], [1.0]]),
    "three values": np.repeat([[0.0, 1], [1, 5], [9, 2]], [70, 2, 1], axis=0),
    "wide": RNG.normal(size=(14, 60)),
    "flags": RNG.integers(2, size=(80, 3)) * 1.0,
    "far outlier": np.vstack([RNG.normal(size=(80, 2)), [1e12, -1e12]]),
}


def cluster_array(points, k=None, **settings):
    frame = pd.DataFrame(points).add_prefix("x")
    return cluster(frame, k, columns=list(frame), log=[], **settings)


@pytest.mark.parametrize(
    ("shape", "method"),
    [
        ("stretched", "kmeans"),
        ("tilted", "decorrelated"),
        ("tilted", "learned"),
        ("angles", "mixture"),
        ("angles", "bayesian"),
        ("rings", "spectral"),
    ],
)
def test_the_reference_shapes_with_k_on_auto(shared_data, shape, method):
    path = shared_data / f"shapes/{shape}.csv"
    truth, result = (
        pd.read_csv(path)["group"],
        cluster(path, scale="zscore", **{"distance": "plain"} | SETTINGS[method]),
    )
    assert result.k == truth.nunique()
    assert adjusted_rand_score(truth, result.labels) >= 0.95


@pytest.mark.parametrize("scale", ["zscore", "none"])
@pytest.mark.parametrize("method", SETTINGS)
def test_a_column_in_millions_beside_its_double(method, scale):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    millions = 1e6 * (rng.normal(size=200) + 12 * truth)
    points = np.column_stack([millions, 2 * millions, rng.normal(size=200)])
    result = cluster_array(points, 2, scale=scale, **SETTINGS[method])
    assert result.rows_used >= (190 if method == "density" else 200)  # the others are noise
    assert adjusted_rand_score(truth[result.prepared.rows], result.assignment.labels) == 1


@pytest.mark.parametrize("method", SETTINGS)
@pytest.mark.parametrize("table", AWKWARD)
def test_awkward_tables_give_whole_answers(table, method):
    result = cluster_array(AWKWARD[table], k_max=4, **SETTINGS[method])
    findings = Findings(result)
    assert min(result.sizes) > 0
    again = result.model.labeller.assign(result.points).labels
    assert np.array_equal(again, result.labels[result.prepared.rows])
    assert np.array_equal(run(result.table, result.recipe).labels, result.labels)
    assert sum(findings.drivers().values()) == pytest.approx(1)
    assert -1 <= findings.silhouette().overall <= 1
    assert 0 <= findings.stability().overall <= 1
    assert len(findings.stability().per_cluster) == len(findings.explanation().rules) == result.k
    assert findings.verdict().level != "clear"


@pytest.mark.parametrize("method", sorted(SETTINGS.keys() - {"bayesian", "classes", "density"}))
def test_more_clusters_than_different_rows_is_refused_with_a_way_out(method):
    first = cluster_array(AWKWARD["three values"], 2, **SETTINGS[method])
    with pytest.raises(UserError) as refusal:
        run(first.table, replace(first.recipe, k=5))
    assert run(first.table, replace(first.recipe, **refusal.value.fixes[0].changes)).k == 3


@pytest.mark.parametrize("method", METHODS)
def test_one_cluster_of_rows_that_are_all_the_same(method):
    found = METHODS[method](np.full((50, 2), 3.0), 0).fit(1, SILENT)
    assert found.labeller.centers.tolist() == [[3, 3]]
    assert not found.assignment.squared_distances.any()


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_can_be_cancelled_midway(method):
    class Impatient(Progress):
        checks = 0

        def check(self):
            self.checks += 1
            if self.checks > 8:
                raise Cancelled

    with pytest.raises(Cancelled):
        METHODS[method](np.random.default_rng(0).normal(size=(3_000, 3)), 0).fit(4, Impatient())


@pytest.mark.parametrize("method", SETTINGS)
def test_rows_with_gaps_and_edits_keep_their_labels_through_a_project(method, tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=240)
    points = rng.normal(size=(240, 2)) + np.array([[0, 0], [12, 24], [24, 12]])[truth]
    points[np.arange(40), rng.integers(2, size=40)] = np.nan
    assert adjusted_rand_score(truth, cluster_array(points, 3, **SETTINGS[method]).labels) == 1

    result = cluster_array(points, 3, **SETTINGS[method], merge="1+2", split=2)
    save_project(Project(result.table, result.recipe, result), tmp_path / "work.kmeans")
    assert np.array_equal(load_project(tmp_path / "work.kmeans").result.labels, result.labels)
    model = load_model(tmp_path / "work.kmeans").model
    _, placed = model.place(model.preparation.apply(result.table))
    assert np.array_equal(placed.labels, result.labels)
    assert np.sqrt(placed.squared_distances) == pytest.approx(result.distances)
