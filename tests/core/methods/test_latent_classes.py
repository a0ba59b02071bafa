"""The mixture engine against published results and independent likelihoods."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import kmeans_core
from kmeans_core import UserError
from kmeans_core.methods.mixture import bootstrap
from kmeans_core.run.clusterer import Clusterer, run
from kmeans_core.run.findings import Findings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# From poLCA 1.6: the table, k, the log-likelihood, the parameters, BIC, entropy and shares.
POLCA = [
    ("carcinoma", 2, -317.257, 15, 706.07, 0.986, [0.501, 0.499]),
    ("carcinoma", 3, -293.705, 23, 697.14, 0.926, [0.445, 0.374, 0.182]),
    ("carcinoma", 4, -289.286, 31, 726.46, 0.902, [0.375, 0.343, 0.188, 0.094]),
    ("gss82", 2, -2783.268, 13, 5658.73, 0.703, [0.808, 0.192]),
    ("gss82", 3, -2754.545, 20, 5650.93, 0.667, [0.621, 0.207, 0.172]),
    ("gss82", 4, -2746.621, 27, 5684.72, 0.665, [0.572, 0.221, 0.179, 0.028]),
    ("election", 3, -21311.536, 110, 43446.66, 0.824, [0.431, 0.291, 0.278]),
    ("election", 5, -20494.459, 184, 42366.56, 0.829, [0.289, 0.200, 0.193, 0.160, 0.158]),
]
# From mclust 6.0 on the diabetes table: the log-likelihood, the parameters and the sizes.
MCLUST = {
    "equal": (-2464.383, 14, (118, 15, 12)),
    "varying": (-2364.137, 20, (79, 40, 26)),
    "shared": (-2445.890, 17, None),  # its one start misses a higher optimum
    "full": (-2303.492, 29, (81, 36, 28)),
}


def fitted(frame, k, method="classes", **settings):
    columns = [name for name in frame if name != settings.get("row_weight")]
    return kmeans_core.cluster(frame, k, method=method, columns=columns, log=[], **settings)


def survey(rows=400, questions=6, seed=0):
    """Return yes-no answers from two classes, and each row's class."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.4).astype(int)
    says_yes = rng.random((rows, questions)) < np.array([0.15, 0.85])[truth, None]
    return pd.DataFrame(np.where(says_yes, "yes", "no")).add_prefix("q"), truth


@pytest.mark.parametrize(("name", "k", "likelihood", "count", "bic", "entropy", "shares"), POLCA)
def test_it_reaches_polcas_results(shared_data, name, k, likelihood, count, bic, entropy, shares):
    result = kmeans_core.cluster(shared_data / f"published/{name}.csv", k, method="classes")
    assert result.fit.log_likelihood == pytest.approx(likelihood, abs=0.002)
    assert (result.fit.parameters, result.fit.bic) == (count, pytest.approx(bic, abs=0.01))
    # Four classes of the carcinoma ratings lie on a ridge, along which these two change a little.
    assert result.fit.entropy == pytest.approx(entropy, abs=0.004)
    assert sorted(result.memberships.mean(axis=0))[::-1] == pytest.approx(shares, abs=0.002)
    assert 1 < result.fit.starts_at_best <= result.fit.starts


@pytest.mark.parametrize("form", MCLUST)
def test_it_reaches_mclusts_results(shared_data, form):
    likelihood, count, sizes = MCLUST[form]
    path = shared_data / "published/diabetes.csv"
    result = kmeans_core.cluster(path, 3, method="mixture", covariance=form, log=[])
    assert result.fit.log_likelihood > likelihood - 0.002 and result.fit.parameters == count
    assert not result.fit.is_collapsed
    if sizes:
        assert result.fit.log_likelihood < likelihood + 0.002 and result.sizes == sizes


def test_a_table_of_patterns_with_frequencies_gives_the_published_bic(shared_data):
    patterns = pd.read_csv(shared_data / "published/gss82.csv").value_counts().reset_index()
    fit = fitted(patterns, 3, row_weight="count").fit
    assert (len(patterns), fit.n, round(fit.bic, 2)) == (33, 1202, 5650.93)


def test_frequencies_count_people_and_survey_weights_do_not():
    frame, _ = survey()
    patterns = frame.value_counts().reset_index()
    whole, counted = fitted(frame, 2).fit, fitted(patterns, 2, row_weight="count").fit
    assert (counted.n, counted.bic) == (400, pytest.approx(whole.bic))
    for weight in (0.37, 25_000):
        weighted = fitted(frame.assign(w=weight), 2, row_weight="w")
        assert (weighted.fit.n, weighted.fit.bic) == (400, pytest.approx(whole.bic))
    with pytest.raises(UserError, match="survey weights"):
        kmeans_core.fit_table(weighted, bootstrap=True)


@pytest.mark.parametrize("form", MCLUST)
def test_answers_numbers_gaps_and_weights_share_one_likelihood_at_its_peak(form):
    rng = np.random.default_rng(1)
    frame, truth = survey(200, 2)
    numbers = rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4)) + 4 * truth[:, None]
    frame[[*"abcd"]] = numbers * [1, 10, 100, 0.1]
    frame["stars"] = rng.binomial(3, 0.2 + 0.6 * truth)
    frame = frame.mask(rng.random(frame.shape) < 0.2).assign(w=rng.integers(1, 4, 200))
    result = fitted(frame, 2, covariance=form, row_weight="w", scale="zscore")
    mixture, steps = result.model.labeller, result.model.preparation.steps[2:6]
    factors, numbers = np.array([s.factor for s in steps]), frame[[*"abcd"]].to_numpy()
    means = mixture.centers[:, 4:8] / factors + [s.center for s in steps]
    back = np.linalg.inv(mixture.axes[4:8]) / factors
    weights = result.memberships * frame[["w"]].to_numpy()
    of_answers = np.log(weights.sum(axis=0) / weights.sum()) + np.zeros((200, 1))
    for name in ("q0", "q1", "stars"):
        counts = pd.DataFrame(weights).groupby(frame[name]).sum()
        of_answers += np.log(counts / counts.sum()).reindex(frame[name]).fillna(0).to_numpy()

    def log_joint(means, covariances):
        logs, is_known = of_answers.copy(), ~np.isnan(numbers)
        for known in filter(np.any, np.unique(is_known, axis=0)):
            rows = (is_known == known).all(axis=1)
            for c in range(2):
                marginal = multivariate_normal(means[c, known], covariances[c][known][:, known])
                logs[rows, c] += marginal.logpdf(numbers[rows][:, known])
        return logs

    covariances = back.T @ mixture.shapes @ back
    logs = log_joint(means, covariances)
    peak = logsumexp(logs, axis=1) @ frame.w
    assert result.fit.log_likelihood == pytest.approx(peak, abs=0.01)
    posterior = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    assert result.memberships == pytest.approx(posterior, abs=1e-3)
    for sign in (-1, 1):
        for column in np.diag(0.01 * sign / factors):
            assert logsumexp(log_joint(means + column, covariances), axis=1) @ frame.w < peak
        stretch = 1 + 0.01 * sign * np.eye(4)
        assert logsumexp(log_joint(means, covariances * stretch), axis=1) @ frame.w < peak


@pytest.mark.parametrize("forms", [("varying", "diag"), ("shared", "tied"), ("full", "full")])
def test_the_criteria_are_scikit_learns(forms):
    rng = np.random.default_rng(0)
    points = 50 * (rng.normal(size=(300, 3)) + 5 * rng.integers(2, size=(300, 1)))
    fit = fitted(pd.DataFrame(points).add_prefix("x"), 2, "mixture", covariance=forms[0]).fit
    peer = GaussianMixture(2, covariance_type=forms[1], tol=1e-9, random_state=0).fit(points)
    assert (fit.aic, fit.bic) == pytest.approx((peer.aic(points), peer.bic(points)))
    assert fit.adjusted_bic == pytest.approx(fit.bic + fit.parameters * np.log(302 / 24 / 300))


def test_codes_words_dummies_and_any_order_of_rows_give_the_same_classes():
    frame, truth = survey()
    frame["q0"] = np.where(frame.q0 == "yes", "red", np.where(frame.index % 2, "green", "blue"))
    first = fitted(frame, None)
    assert first.k == 2 and adjusted_rand_score(truth, first.labels) > 0.85
    coded = frame.apply(lambda column: column.factorize()[0] + 1)
    dummies = pd.get_dummies(frame, columns=["q0"], dtype=int)
    for other in (coded, dummies, frame[::-1]):
        assert fitted(other, 2).fit.bic == pytest.approx(first.fit.bic)
    assert fitted(frame, 2, "mixture").fit.bic == pytest.approx(first.fit.bic)


def test_ratings_are_taken_as_given_whatever_k_means_made_of_them():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(1 + rng.binomial(4, rng.choice([0.2, 0.8], (300, 1)), (300, 5)))
    frame = frame.add_prefix("q")
    settings = {"batteries": [list(frame)], "rating_level": "remove", "scale": "clipped"}
    rounded = fitted(frame, 2, "kmeans", **settings)
    last, recipe = (
        Clusterer(rounded.source, rounded.recipe),
        replace(rounded.recipe, method="classes"),
    )
    fit = Clusterer(rounded.source, recipe, last=last).result(recipe).fit
    assert (fit.parameters, fit.bic) == (41, pytest.approx(fitted(frame, 2).fit.bic))


@pytest.mark.parametrize(
    ("rows", "questions", "cause"), [(400, 4, "16 possible"), (30, 9, "30 rows")]
)
def test_too_many_classes_are_refused_with_the_most_that_can_be_had(rows, questions, cause):
    first = fitted(survey(rows, questions)[0], 2)
    with pytest.raises(UserError, match=f"4 classes have .* {cause}.* at most 3") as refusal:
        run(first.table, replace(first.recipe, k=4))
    assert refusal.value.fixes[0].changes == {"k": 3}
    assert [fit.k for fit in kmeans_core.fit_table(first)] == [1, 2, 3]
    # A draw of the rows may be too small for as many classes, and is fitted all the same.
    assert 0 < Findings(run(first.table, replace(first.recipe, k=3))).stability().overall <= 1


def test_no_class_collapses_onto_a_few_rows_without_a_word():
    points = np.random.default_rng(0).normal(size=(60, 2))
    points[:3] = [1.5, 1.5] + 1e-6 * points[:3]
    frame = pd.DataFrame(points).add_prefix("x")
    result = fitted(frame, 2, "mixture")
    assert result.fit.smallest_share * 60 > 5 and not result.fit.is_collapsed
    crowded = fitted(frame[:12], 4, "mixture")
    assert crowded.fit.is_collapsed and "collapsed" in {notice.name for notice in crowded.notices}
    heaped = fitted(frame.assign(x0=np.where(frame.index < 25, 0, frame.x0 + 5)), 2, "mixture")
    assert "variance-floor" in {notice.name for notice in heaped.notices}


def test_the_command_line_gives_the_fits_and_their_test(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(bootstrap, "DRAWS", 24)
    survey(150, 5)[0].to_csv(path := tmp_path / "answers.csv", index=False)
    words = "cluster", path, "--method", "classes", "--k-max", "3"
    record = json.loads(cli(*words, "--bootstrap-test", "--json").out)
    assert [*record["fit"]] == ["log_likelihood", "parameters", "aic", "bic", "entropy"]
    one, two, three = record["fit_table"]
    assert record["k"] == 2 and record["fit"].items() <= two.items()
    assert (one["bootstrap_p"], two["bootstrap_p"]) == (None, 0.04) and three["bootstrap_p"] > 0.05
    shown = cli(*words).out
    assert "Adjusted BIC" in shown and "100 of 100 starts reached the best" in shown
    assert "table of fits" in cli("cluster", path, "--fit-table").err


def test_latent_classes_are_offered_for_answers(shared_data):
    result = kmeans_core.cluster(shared_data / "published/election.csv", 2)
    offered = [other for other in kmeans_core.alternatives(result) if other.fit]
    assert any(other.title.endswith("latent classes") for other in offered)
