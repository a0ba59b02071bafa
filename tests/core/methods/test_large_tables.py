import numpy as np
import pytest

import kmeans_core
from kmeans_core.methods.kmeans import lloyd


@pytest.mark.parametrize("shape", [(300, 3), (40_000, 4), (5_000, 120)])
def test_a_table_too_large_for_a_float32_copy_gets_the_same_labels(shape, monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(size=shape) + 4 * rng.integers(3, size=(shape[0], 1))
    with_copy = kmeans_core.kmeans(points, 3, seed=0)
    monkeypatch.setattr(lloyd, "_MOST_CELLS_KEPT_LIFTED", 0)
    without = kmeans_core.kmeans(points, 3, seed=0)
    assert (without.labels == with_copy.labels).all()
    assert without.cost == pytest.approx(with_copy.cost)
