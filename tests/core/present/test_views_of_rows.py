"""The map's opening axes, and the bins of a histogram."""

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import kmeans_core
from kmeans_core.numerics.discriminants import discriminants
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.present.histograms import bin_edges, densities
from kmeans_core.present.map_axes import CONTRASTS, Space


def opening_axes(points, labels):
    frame = pd.DataFrame(points).add_prefix("x")
    result = kmeans_core.cluster(frame, 2, columns=list(frame), log=[], scale="none")
    return Space(result.table, result.model.preparation, result.prepared, labels).default_axes


def hidden_groups():
    """Three groups in the last two columns, behind three columns of wider noise."""
    random, labels = np.random.default_rng(0), np.arange(600) % 3
    points = random.normal(size=(600, 5)) * [6, 5, 4, 1, 1]
    points[:, 3:] += np.array([[0, 0], [6, 0], [0, 6]])[labels]
    return points, labels, np.linalg.qr(random.normal(size=(5, 5)))[0]


def test_the_map_opens_on_two_columns_if_they_do_and_else_on_the_contrasts():
    points, labels, turn = hidden_groups()
    assert opening_axes(points, labels) == ("x3", "x4")
    assert opening_axes(points @ turn, labels) == CONTRASTS
    assert opening_axes(points * [0.1, 0.1, 0.1, 1, 1] @ turn, np.zeros(600, int)) == (0, 1)


def test_the_contrasts_are_scikit_learns_discriminants():
    points, labels, turn = hidden_groups()
    points = points @ turn
    theirs = LinearDiscriminantAnalysis().fit_transform(points, labels)
    ours = points @ discriminants(points, labels).axes
    assert (np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) > 0.99).all()


@pytest.mark.parametrize("step", [1, 5, 0.1])
@pytest.mark.parametrize("count", [2, 5, 31, 37, 60, 100])
def test_evenly_spread_steps_give_level_bars(count, step):
    values = np.repeat(np.arange(count) * step + 3, 7).astype(float)
    edges, _ = bin_edges([values], FORMS["none"])
    bars = densities(values, edges, None)
    assert bars[:-1] == pytest.approx(bars[0]) and 0 < bars[-1] <= bars[0] * 1.001


@pytest.mark.parametrize("form", ["log", "log1p", "sqrt"])
def test_counts_on_a_transformed_scale_have_one_hump_and_no_holes(form):
    counts = np.arange(1.0, 60)
    values = np.repeat(counts, (4_000 * counts * np.exp(-counts / 5)).astype(int))
    edges, _ = bin_edges([values], FORMS[form])
    bars = densities(FORMS[form].apply(values), edges, None)[:-1]  # the last holds the tail too
    assert bars.min() > 0 and np.count_nonzero(np.diff(np.sign(np.diff(bars)))) == 1
