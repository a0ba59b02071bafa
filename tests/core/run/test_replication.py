"""Replication, beside the same steps in scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, cohen_kappa_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.present.replication import replication_headline
from kmeans_core.run.compare.replication import Discovery, replicate
from kmeans_core.run.findings import Findings


def waves(moved=(0, 0)):
    """Three groups in two waves. In the second, the third group has `moved`."""
    random, group, wave = np.random.default_rng(0), np.arange(600) % 3, np.arange(600) % 2
    points = random.normal(size=(600, 2)) + np.array([[0, 0], [4, 0], [0, 4]])[group]
    points[(group == 2) & (wave == 1)] += moved
    return pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "Wave": np.array(["A", "B"])[wave]})


def findings_of(frame, **settings):
    return Findings(kmeans_core.cluster(frame, 3, columns=[*"xy"], log=[], **settings))


def test_the_figures_are_those_of_two_separate_fits():
    frame = waves((1, -1))
    found = replicate(findings_of(frame), Discovery("wave", "a"))
    first, rest = (frame.loc[frame.Wave == wave, [*"xy"]] for wave in "AB")
    placed, own = (
        make_pipeline(StandardScaler(), KMeans(3, n_init=20, tol=0, random_state=0))
        .fit(rows)
        .predict(rest)
        for rows in (first, rest)
    )
    assert found.discovery == Discovery("Wave", "A") and found.rows == (300, 300)
    assert found.agreement == pytest.approx(adjusted_rand_score(placed, own), abs=0.015)
    ours = [labels[rest.index] for labels in found.labels[1:]]
    assert adjusted_rand_score(ours[0], placed) > 0.98
    assert found.agreement == pytest.approx(adjusted_rand_score(*ours))
    assert found.kappa == pytest.approx(cohen_kappa_score(*ours))
    both, either = (
        [how(ours[0] == i, ours[1] == i).sum() for i in range(3)]
        for how in (np.logical_and, np.logical_or)
    )
    assert found.jaccard == pytest.approx(np.divide(both, either))


def test_a_group_that_the_second_wave_lacks_does_not_replicate():
    findings = findings_of(frame := waves((0, -4)))
    found = replicate(findings, Discovery("Wave", "A"))
    assert findings.result.labels[frame.y.idxmax()] not in found.replicated
    assert "not replicate" in replication_headline(found)
    half = replicate(findings_of(waves()), Discovery())
    assert half.rows == (300, 300) and half.replicated == [0, 1, 2] and half.likeness > 0.9


@pytest.mark.parametrize(
    ("discovery", "settings", "words"),
    [
        (Discovery("Wave", "C"), {}, "They have A or B"),
        (Discovery("Wave", "A"), {"where": 'Wave = "A"'}, "Remove the filter"),
        (Discovery("x", "1"), {}, "were made from x"),
        (Discovery("Wave", "B"), {"excluded_rows": range(3, 600, 2)}, r"Wave = B \(1 row\) failed"),
    ],
)
def test_a_division_that_cannot_be_tested_is_refused(discovery, settings, words):
    with pytest.raises(UserError, match=words):
        replicate(findings_of(waves(), **settings), discovery)
