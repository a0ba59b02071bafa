"""Every row that a mixture places has a probability, whatever its gaps and the edits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

import kmeans_core


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 4)) @ random.normal(size=(4, 4))
    values += 3 * random.normal(size=(3, 4))[np.arange(300) % 3]
    values[random.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values, columns=[*"abcd"])


def mixture_of(frame, **edits):
    return kmeans_core.cluster(frame, 3, method="mixture", columns=[*"abcd"], log=[], **edits)


def test_a_row_with_gaps_has_the_probabilities_of_its_known_cells(frame):
    result = mixture_of(frame)
    mixture, gaps = result.model.labeller, result.prepared.gaps
    back = np.linalg.inv(mixture.axes)
    parts = [*zip(mixture.weights, mixture.centers, back.T @ mixture.shapes @ back, strict=True)]
    assert len(gaps.rows) > 50
    for row, known in zip(gaps.rows, ~gaps.cells, strict=True):
        cells = result.prepared.points[row, known]
        densities = np.array(
            [w * multivariate_normal.pdf(cells, m[known], c[known][:, known]) for w, m, c in parts]
        )
        expected = densities / densities.sum()
        assert result.assignment.memberships[row] == pytest.approx(expected, abs=1e-5)
        assert result.assignment.labels[row] == expected.argmax()


@pytest.mark.parametrize("edits", [{}, {"merge": "1+2"}, {"split": [1]}, {"leave_out": [2]}])
def test_the_export_and_applying_give_every_placed_row_its_probability(frame, tmp_path, edits):
    frame.to_csv(source := tmp_path / "rows.csv", index=False)
    kmeans_core.save(result := mixture_of(source, **edits), tmp_path / "p.kmeans")
    kmeans_core.export(result, tmp_path / "exported.csv")
    kmeans_core.apply(tmp_path / "p.kmeans", source, tmp_path / "applied.csv")
    exported, applied = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("exported", "applied"))
    assert exported.cluster_probability.notna().equals(exported.cluster.notna())
    assert exported.cluster_probability.min() > 1 / 3 and applied.cluster.equals(exported.cluster)
    assert np.allclose(applied.cluster_probability, exported.cluster_probability, equal_nan=True)


def test_a_mixture_that_leaves_gaps_to_the_anchors_keeps_their_labels(frame):
    result = mixture_of(frame)
    model, prepared, gaps = result.model, result.prepared, result.prepared.gaps
    as_released = replace(model, labeller=replace(model.labeller, places_gaps=False))
    _, placed = as_released.place(prepared)
    nearest = model.anchors.costs(prepared.points[gaps.rows], gaps.cells, range(3)).argmin(axis=0)
    assert np.array_equal(placed.labels[gaps.rows], nearest)
    assert np.isfinite(placed.probabilities).all()
