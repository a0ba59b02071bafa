import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs, make_circles
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

from kmeans_core import cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.columns import PointColumn
from kmeans_core.methods.trials.choose_k import suggest_k


@pytest.mark.parametrize(
    ("name", "k_max", "k"),
    [
        ("real/old_faithful.csv", 10, 2),
        ("real/wine.csv", 25, 3),
        ("optima/ruspini.csv", 25, 4),
        ("optima/s1.csv", 25, 15),
        ("optima/s3.csv", 25, 15),
        ("optima/a1.csv", 25, 20),
    ],
)
def test_known_tables(shared_data, name, k_max, k):
    header = (shared_data / name).read_text().splitlines()[0].split(",")
    columns = [column for column in header if column not in ("label", "cultivar")]
    assert cluster(shared_data / name, columns=columns, k_max=k_max).k == k


@pytest.mark.parametrize(("groups", "columns"), [(2, 3), (5, 8), (10, 10), (7, 200)])
def test_separate_groups_are_counted_wherever_the_range_ends(groups, columns):
    points, truth = make_blobs(500, columns, centers=groups, random_state=groups)
    found = suggest_k(points, 10, 0)
    assert found.k == suggest_k(points, 16, 0).k == groups
    assert found.silhouettes[groups] == pytest.approx(silhouette_score(points, truth), abs=0.08)


def test_a_table_without_groups_gets_a_handy_number():
    points = scale(np.random.default_rng(0).lognormal(0, 0.5, (3_000, 4)))
    found = suggest_k(points, 10, 0)
    assert 3 <= found.k <= 6
    assert found.k == suggest_k(points, 20, 0).k
    assert found.reason.startswith("No number stands out")


def test_no_cluster_is_spent_on_a_few_outliers():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(50_000, 2)) + 20 * rng.integers(2, size=(50_000, 1))
    points[:3] = [300, -300]
    assert suggest_k(points, 10, 0).k == 2


def test_the_other_rows_are_split_when_an_outlier_takes_a_cluster_at_every_k():
    points, _ = make_blobs(600, centers=[[0, 0], [0, 9], [9, 0]], random_state=0)
    points[0] = 1e5
    assert suggest_k(points, 10, 0).k == 4


def test_each_method_counts_its_own_kind_of_group():
    rings, _ = make_circles(600, noise=0.04, factor=0.4, random_state=0)
    assert METHODS["spectral"](rings, 0).suggest(10, SILENT).k == 2
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    stripes = np.column_stack([x, x + rng.integers(3, size=600) + rng.normal(0, 0.1, 600)])
    assert METHODS["mixture"](stripes, 0).suggest(6, SILENT).k == 3
    assert suggest_k(stripes, 10, 0, adapted=True).k == 3
    wine = scale(load_wine().data)
    assert suggest_k(wine, 10, 0, adapted=True).k == 3


def test_two_near_groups_are_not_taken_for_one_beside_a_far_group():
    points, _ = make_blobs(900, centers=[[0, 0], [0, 7], [22, 0]], random_state=0)
    found = suggest_k(points, 10, 0)
    assert max(found.silhouettes, key=found.silhouettes.get) == 2
    assert found.k == 3


@pytest.mark.parametrize("kind", ["sizes", "categories"])
def test_the_steps_of_discrete_noise_do_not_get_a_cluster_each(kind):
    rng = np.random.default_rng(0)
    sizes = rng.integers(36, 46, (500, 1)) * 1.0
    categories = np.hstack(np.eye(3)[rng.integers(3, size=(2, 500))])
    columns = tuple(PointColumn("", "category", start, ("a", "b", "c")) for start in (0, 3))
    found = (
        suggest_k(sizes, 10, 0)
        if kind == "sizes"
        else suggest_k(categories, 10, 0, columns=columns)
    )
    assert found.k <= 5
    assert found.reason.startswith("No number stands out")
