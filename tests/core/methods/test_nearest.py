import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kmeans_core.methods.kmeans.fit import NearestCenter


def by_the_stated_rule(points, centers):
    order = sorted(range(len(centers)), key=lambda i: tuple(centers[i]))
    squares = np.zeros((len(centers), len(points)))
    for column in range(points.shape[1]):
        squares += (points[:, column] - centers[order, column, None]) ** 2
    return np.array(order)[squares.argmin(axis=0)], squares.min(axis=0)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    k=st.sampled_from([1, 2, 3, 9, 70]),
    columns=st.sampled_from([1, 2, 9, 40]),
    scale=st.sampled_from([1e-120, 1e-22, 1e-15, 1, 1e18, 1e25, 1e120]),
    offset=st.sampled_from([0, 1e4, 1e9]),
    stray=st.sampled_from([1, 1e4, 1e12]),
    blur=st.sampled_from([0, 1e-14, 1e-7, 1e-4, 1]),
)
def test_rows_on_and_near_borders_follow_the_rule(seed, k, columns, scale, offset, stray, blur):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(k, columns))
    centers[: k // 2] += stray
    points = centers[rng.integers(k, size=(2, 600))].mean(axis=0)
    points += blur * rng.normal(size=points.shape)
    points, centers = (points + offset) * scale, (centers + offset) * scale
    found = NearestCenter(centers).assign(points)
    labels, squares = by_the_stated_rule(points, centers)
    np.testing.assert_array_equal(found.labels, labels)
    np.testing.assert_allclose(found.squared_distances, squares, rtol=1e-13)


def test_ties_depend_neither_on_the_numbering_nor_on_the_other_rows():
    rng = np.random.default_rng(0)
    points = rng.integers(3, size=(400, 12)) / 10
    labeller = NearestCenter(np.unique(points[:9], axis=0))
    labels = labeller.assign(points).labels
    order = rng.permutation(9)
    renumbered = labeller.reordered(order)
    np.testing.assert_array_equal(order[renumbered.assign(points).labels], labels)
    assert [order[renumbered.assign(row[None]).labels[0]] for row in points] == labels.tolist()


def test_no_rows_get_no_labels():
    found = NearestCenter(np.eye(2)).assign(np.empty((0, 2)))
    assert found.labels.shape == found.squared_distances.shape == (0,)
