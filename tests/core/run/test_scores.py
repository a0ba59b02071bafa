"""Stability repeats the whole fit, and a score has one value wherever it is shown."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import kmeans_core
from kmeans_core.present.sentences import trust_in_words
from kmeans_core.run.compare.by_k import scores_by_k
from kmeans_core.run.findings import Findings


def noise():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(300, 8))).add_prefix("x")


def tilted_groups():
    random, group = np.random.default_rng(0), np.repeat([0, 1, 2], [70, 45, 30])
    size = random.normal(0, 2, len(group))
    return pd.DataFrame({"a": size, "b": size + 8 * group + random.normal(0, 0.4, len(group))})


@pytest.mark.parametrize("distance", ["learned", "adapted"])
def test_noise_is_unsteady_in_a_distance_that_was_fitted_to_it(distance):
    findings = Findings(kmeans_core.cluster(noise(), 3, distance=distance))
    assert 0.25 < findings.stability().overall < 0.5
    words = trust_in_words(findings)
    assert words.startswith("The clusters are unsteady (stability 0.") and "usable" not in words


def test_a_refit_of_noise_is_no_steadier_than_its_bootstrap():
    gaps = []
    for seed in range(3, 6):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 8))).add_prefix("x")
        plain, adapted = (
            Findings(kmeans_core.cluster(frame, 3, distance=distance)).stability().overall
            for distance in ("plain", "adapted")
        )
        gaps.append(adapted - plain)
    assert abs(np.mean(gaps)) < 0.04


def test_real_groups_stay_steady_when_the_distance_is_fitted_again():
    findings = Findings(kmeans_core.cluster(tilted_groups(), 3, distance="adapted"))
    assert findings.result.sizes == (70, 45, 30) and findings.stability().overall > 0.9
    assert "unsteady" not in trust_in_words(findings)


def test_steady_cuts_of_one_long_cloud_are_called_usable():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=600)})
    words = trust_in_words(Findings(kmeans_core.cluster(frame, 2)))
    assert words.startswith("No natural groups") and "usable" in words


@pytest.mark.parametrize("distance", ["plain", "adapted"])
def test_the_table_of_scores_has_the_figures_that_each_k_shows(distance):
    def fitted(k):
        return kmeans_core.cluster(tilted_groups(), k, distance=distance, k_max=4)

    findings = Findings(fitted(3))
    table = {scores.k: scores for scores in scores_by_k(findings)}
    assert table[3].separation == findings.silhouette().overall
    assert table[3].stability == findings.stability().overall
    for result in map(fitted, (2, 3, 4)):
        expected = silhouette_score(result.points, result.labels)
        assert table[result.k].separation == pytest.approx(expected, abs=1e-4)


def test_the_tea_surveys_clusters_are_called_unsteady(shared_data):
    words = trust_in_words(Findings(kmeans_core.cluster(shared_data / "field/tea_survey.csv", 4)))
    assert "unsteady" in words and "usable" not in words
