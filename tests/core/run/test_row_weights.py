import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kmeans_core import UserError, cluster
from kmeans_core.prepare.scaling import measure_scaling
from kmeans_core.run.findings import Findings

COLUMNS = ["x", "y", "plan"]


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=300)
    frame = pd.DataFrame(rng.normal(size=(300, 2)) + 3 * np.column_stack(divmod(truth, 2)))
    frame.columns = ["x", "y"]
    frame["plan"] = np.where(rng.random(300) < 0.2 + 0.2 * truth, "gold", "basic")
    frame["ill"] = (rng.random(300) < 0.1 + 0.1 * truth).astype(int)
    frame["w"] = rng.integers(0, 3, 300) + 4 * (truth == 0)
    return frame


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("scale", ["zscore", "robust", "range", "clipped"])
def test_whole_weights_give_what_repeating_the_rows_gives(survey, scale, k):
    repeats = survey.index.repeat(survey.w)
    set_up = {"columns": COLUMNS, "log": [], "scale": scale}
    weighted = cluster(survey, k, row_weight="w", **set_up)
    repeated = cluster(survey.loc[repeats].reset_index(drop=True), k, **set_up)
    assert np.array_equal(weighted.labels[repeats], repeated.labels)
    assert weighted.cost == pytest.approx(repeated.cost)
    assert weighted.shares == pytest.approx(repeated.shares)
    assert sum(weighted.sizes) == len(survey)

    def figures(result):
        used, others = Findings(result).with_quartiles()
        found = {each.column.name: each for each in (*used, *others)}
        x, plan, ill = found["x"], found["plan"], found["ill"]
        return np.column_stack([x.means, x.quartiles, x.effects, plan.shares, ill.lifts])

    assert figures(weighted) == pytest.approx(figures(repeated))


def test_survey_weights_reach_scikit_learns_cost(survey):
    survey["w"] = np.random.default_rng(1).lognormal(8, 1, len(survey))
    result = cluster(survey, 4, columns=["x", "y"], log=[], scale="none", row_weight="W")
    peer = KMeans(4, n_init=30, random_state=0).fit(survey[["x", "y"]], sample_weight=survey.w)
    assert result.cost == pytest.approx(peer.inertia_, rel=1e-3)
    assert adjusted_rand_score(peer.labels_, result.labels) > 0.95


def test_a_row_of_weight_zero_gets_a_label_and_has_no_say(survey):
    before = cluster(survey, 4, columns=COLUMNS, log=[], row_weight="w")
    survey.loc[survey.w == 0, "x"] = 1e4
    after = cluster(survey, 4, columns=COLUMNS, log=[], row_weight="w")
    assert (after.labels >= 0).all()
    assert np.array_equal(after.labels[survey.w > 0], before.labels[survey.w > 0])


@pytest.mark.parametrize(("value", "words"), [(-1, "negative"), (np.nan, "missing")])
def test_a_bad_weight_is_named_and_its_row_can_be_set_aside(survey, value, words):
    survey.loc[6, "w"] = value
    with pytest.raises(UserError, match=f"w is {words} in 1 row, first in row 7") as refusal:
        cluster(survey, 2, row_weight="w", missing_values={"w": []})
    assert cluster(survey, 2, row_weight="w", **refusal.value.fixes[0].changes).labels[6] == -1


def test_a_method_without_weights_says_so(survey):
    with pytest.raises(UserError, match="Ward cannot take row weights"):
        cluster(survey, 2, row_weight="w", method="ward")


def test_whole_weights_clip_the_tails_where_repeated_rows_do():
    rng = np.random.default_rng(2)
    values, counts = rng.lognormal(size=60), rng.integers(1, 5, 60)
    weighted = measure_scaling(values, counts.astype(float), "clipped")
    repeated = measure_scaling(values.repeat(counts), None, "clipped")
    assert weighted.limits == pytest.approx(repeated.limits)


@pytest.mark.parametrize("columns", [None, COLUMNS])
def test_a_weight_that_looks_like_a_missing_code_is_a_weight(survey, columns):
    survey["w"] = np.random.default_rng(0).choice(
        [1, 2, 3, 99], len(survey), p=[0.3, 0.3, 0.3, 0.1]
    )
    assert cluster(survey, 2, columns=columns, row_weight="w").prepared.weights.max() == 99
