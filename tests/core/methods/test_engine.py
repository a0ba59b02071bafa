from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from kmeans_core.base.progress import SILENT, Cancelled, Progress
from kmeans_core.methods.kmeans.fit import KMeansEngine


def table(rows, columns=3):
    points = np.asfortranarray(np.random.default_rng(0).lognormal(size=(rows, columns)))
    points.flags.writeable = False
    return points


class Watcher(Progress):
    def __init__(self, cancel_at=None):
        self.checks, self.cancel_at, self.stages, self.frames = count(), cancel_at, [], []

    def check(self):
        if next(self.checks) == self.cancel_at:
            raise Cancelled

    def report(self, stage, fraction=None):
        self.stages.append(stage)

    def show(self, frame):
        self.frames.append((frame.iteration, frame.cost, frame.labels()))


@pytest.mark.parametrize("rows", [150, 40_000])
def test_the_sweep_falls_and_agrees_with_direct_fits(rows):
    points = table(rows)
    engine = KMeansEngine(points, 3)
    curve = dict(engine.costs(12))
    assert list(curve) == list(range(1, 13))
    assert np.all(np.diff(list(curve.values())) < 0)
    assert curve[1] == pytest.approx(points.var(axis=0).sum() * rows)
    for k in 1, 5, 12:
        direct, later = KMeansEngine(points, 3).fit(k), engine.fit(k)
        assert direct.assignment.squared_distances.sum() == curve[k]
        for found in later.assignment, direct.labeller.assign(points):
            np.testing.assert_array_equal(found.labels, direct.assignment.labels)
            assert found.squared_distances.sum() == curve[k]


def test_the_sweep_ends_with_the_distinct_rows():
    points = np.array([[0.0], [1.0], [-0.0], [5.0]])
    assert dict(KMeansEngine(points, 0).costs(10)) == pytest.approx({1: 17, 2: 2 / 3, 3: 0})


@pytest.mark.parametrize("rows", [300, 40_000])
def test_frames_lead_up_to_the_result(rows):
    watcher = Watcher()
    found = KMeansEngine(table(rows), 0).fit(4, watcher).assignment
    iterations, costs, labels = zip(*watcher.frames, strict=True)
    assert iterations == tuple(range(1, len(iterations) + 1))
    assert len(iterations) > 2
    assert watcher.stages[1] == "Iteration 2 · cost falling"
    assert all(len(frame) == rows and set(frame) == {0, 1, 2, 3} for frame in labels)
    np.testing.assert_array_equal(labels[-1], found.labels)
    assert costs[-1] == pytest.approx(found.squared_distances.sum())


def test_a_cancelled_fit_leaves_no_trace():
    points, whole = table(70_000), Watcher()
    expected = KMeansEngine(points, 0).fit(5, whole).assignment.labels
    for moment in np.linspace(0, next(whole.checks) - 1, 8).astype(int):
        engine, cancelling = KMeansEngine(points, 0), Watcher(moment)
        with pytest.raises(Cancelled):
            engine.fit(5, cancelling)
        np.testing.assert_array_equal(engine.fit(5).assignment.labels, expected)


def test_threads_share_an_engine():
    points, ks = table(70_000), [3, 4, 3, 6]
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(KMeansEngine(points, 0).fit, ks))
    for k, fit in zip(ks, fits, strict=True):
        alone = KMeansEngine(points, 0).fit(k)
        np.testing.assert_array_equal(fit.assignment.labels, alone.assignment.labels)


def test_no_micro_cluster_joins_an_outlier_to_rows_far_from_it():
    points = np.random.default_rng(0).normal(size=(5_000, 2))
    points[:40] = 0.01 * points[:40] + [40, 0]
    points[40:50, 0] = np.linspace(300, 400, 10)
    for seed in range(20):
        means = KMeansEngine(points, seed).micro_clusters(125, SILENT).table.points[:, 0]
        assert not np.any((means > 41) & (means < 299))
