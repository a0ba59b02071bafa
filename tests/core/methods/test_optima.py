"""The search itself, on tables that every checkout has. Plain restarts miss these optima."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

from kmeans_core import kmeans

# Proven optima of Fisher's iris (du Merle, Hansen, Jaumard and Mladenović 2000).
IRIS = {2: 152.348, 3: 78.8514, 4: 57.2285, 5: 46.4462, 6: 39.0400, 7: 34.2982, 8: 29.9889}
IRIS |= {9: 27.7861, 10: 25.8341}


@pytest.mark.parametrize("seed", range(3))
def test_the_proven_optima_of_iris(seed):
    found = {k: kmeans(load_iris().data, k, seed).cost for k in IRIS}
    assert found == pytest.approx(IRIS, rel=1e-5)


@pytest.mark.parametrize("rows", [2_000, 60_000])
def test_a_grid_of_groups_costs_no_more_than_the_groups_that_made_it(rows):
    rng = np.random.default_rng(0)
    truth = rng.choice(49, rows, p=np.linspace(1, 4, 49) / np.linspace(1, 4, 49).sum())
    points = np.column_stack(np.divmod(truth, 7)) + rng.normal(0, 0.17, (rows, 2))
    means = np.array([points[truth == group].mean(axis=0) for group in range(49)])
    assert kmeans(points, 49).cost <= np.square(points - means[truth]).sum()
