import numpy as np
import pytest
from scipy.spatial.distance import pdist

from kmeans_core.numerics.covariance import decorrelating_matrix

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(200, 3)) @ RNG.normal(size=(3, 3))


def test_straight_lines_become_the_mahalanobis_distance():
    expected = pdist(POINTS, "mahalanobis", VI=np.linalg.inv(np.cov(POINTS.T, bias=True)))
    assert pdist(POINTS @ decorrelating_matrix(POINTS)) == pytest.approx(expected)


def test_units_doubles_sums_and_constants_change_no_distance():
    millions = POINTS[:, 0] * 1e6
    more = np.column_stack(
        [millions, 2 * millions, POINTS[:, 1:], POINTS.sum(1), np.full(200, 0.1)]
    )
    matrix = decorrelating_matrix(more)
    assert matrix.shape == (6, 3)
    assert pdist(more @ matrix) == pytest.approx(pdist(POINTS @ decorrelating_matrix(POINTS)))


def test_the_rounding_of_a_converted_column_is_not_blown_up():
    kilos = RNG.normal(80, 15, 500)
    assert decorrelating_matrix(np.column_stack([kilos, (2.2046 * kilos).round(2)])).shape == (2, 1)


def test_more_columns_than_rows_give_uncorrelated_columns_without_their_covariance():
    points = np.random.default_rng(0).normal(size=(12, 3_000)) * np.arange(3_000)
    white = points @ decorrelating_matrix(points)
    assert np.cov(white.T, bias=True) == pytest.approx(np.eye(11), abs=1e-9)
