from itertools import pairwise

import numpy as np
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.methods.kmeans.plain_steps import plain_steps

POINTS = np.random.default_rng(0).uniform(size=(500, 3))


@pytest.mark.parametrize("start", ["random", "plus-plus"])
def test_each_step_does_one_thing(start):
    first, *middle, last = steps = list(plain_steps(POINTS, 5, start, 0))
    assert (first.kind, first.iteration, first.labels) == ("start", 0, None)
    assert [(step.kind, step.iteration) for step in middle] == [
        (kind, i) for i in range(1, last.iteration + 1) for kind in ("assign", "move")
    ]
    assert all((center == POINTS).all(axis=1).any() for center in first.centers)
    for before, step in pairwise(steps):
        squares = ((POINTS[:, None] - step.centers) ** 2).sum(axis=2)
        if step.kind == "move":
            means = [POINTS[before.labels == i].mean(axis=0) for i in range(5)]
            np.testing.assert_allclose(step.centers, means)
            np.testing.assert_array_equal(step.labels, before.labels)
        else:
            np.testing.assert_array_equal(step.centers, before.centers)
            np.testing.assert_array_equal(step.labels, squares.argmin(axis=1))
        assert step.cost == pytest.approx(squares[np.arange(500), step.labels].sum())
        assert step.cost <= before.cost
    assert last.kind == "done"
    np.testing.assert_array_equal(last.labels, middle[-1].labels)


def test_a_seed_repeats_and_new_starts_end_elsewhere():
    ends = [list(plain_steps(POINTS, 7, "random", seed))[-1].cost for seed in (0, 0, 1, 2)]
    assert ends[0] == ends[1]
    assert len(set(ends)) == 3


@pytest.mark.parametrize("start", ["random", "plus-plus"])
def test_starts_are_distinct_rows_even_among_repeats(start):
    points = np.zeros((400_000, 1))
    points[[5, 77], 0] = 1, 2
    assert sorted(next(plain_steps(points, 3, start, 0)).centers.ravel()) == [0, 1, 2]
    with pytest.raises(UserError, match="Only 3 distinct rows"):
        next(plain_steps(points, 4, start, 0))
