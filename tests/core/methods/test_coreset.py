import numpy as np
import pytest

from kmeans_core.methods.kmeans.coreset import coreset


def test_a_small_table_is_its_own_coreset():
    rows, weights = coreset(np.eye(5), 5, 0)
    assert (rows.tolist(), weights.tolist()) == ([0, 1, 2, 3, 4], [1] * 5)


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_the_tail_and_the_costs(seed):
    points = np.random.default_rng(seed).standard_t(1.2, (200_000, 2))
    rows, weights = coreset(points, 4_000, seed)
    assert len(rows) <= 4_000
    assert np.all(np.diff(rows) > 0)
    assert weights.sum() == pytest.approx(len(points), rel=0.03)
    squares = (points**2).sum(axis=1)
    assert set(squares.argsort()[-100:]) <= set(rows)
    for ceiling in 10, 1e4, np.inf:  # as if the rows beyond it had centres of their own
        costs = np.minimum(squares, ceiling)
        assert weights @ costs[rows] == pytest.approx(costs.sum(), rel=0.05)


def test_identical_rows_are_sampled_evenly():
    rows, weights = coreset(np.ones((1_000, 2)), 100, 0)
    assert len(rows) == 100
    np.testing.assert_allclose(weights, 10)
