"""Intervals and tests under strata and sampling units, beside those of R's survey package."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.insight.contrasts.survey import SurveyDesign, SurveyMeans, level_of_rows
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import CategoryProfile
from kmeans_core.present.privacy import private_profile
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.run.findings import Findings

BMI_GROUPS = ["12.0_18.5", "18.5_to_24.9", "25.0_to_29.9", "30.0_plus"]
FEW = 'Age >= 60 and Race1 = "Mexican" or Age >= 20 and BMI_WHO = "12.0_18.5" and Race1 = "Black"'
# From survey 4.5, on `subset` of a design with nest = TRUE: degf, svyby's standard errors of
# Diabetes, svychisq's F and p, regTermTest's F for Pulse, svyranktest's χ² for Poverty,
# svyciprop's "beta" interval of Diabetes in the heaviest group, and that of Pulse in the lightest.
R_SURVEY = {
    "adults": (
        {"where": "Age >= 20", "psu": "SDMVPSU"},
        33,
        [1.136785, 0.606547, 0.587234, 0.754086],
        {"HomeOwn": (2.297547, 0.0592868), "SleepTrouble": (13.147241, 1.293787e-6)},
        (24.208347, 39.602800),
        [0.16649339, 0.19757012, 70.707075, 76.877634],
    ),
    "a filter that empties some units": (
        {"where": FEW, "psu": "SDMVPSU"},
        26,
        [2.651711, 5.545129, 5.358377, 5.186038],
        {"HomeOwn": (5.278553, 7.670847e-4), "SleepTrouble": (3.659705, 0.0183659)},
        (2.564113, 11.732575),
        [0.29947919, 0.53579221, 67.050764, 77.578634],
    ),
    "strata alone": (
        {"where": "Age >= 20"},
        11_142,
        [1.289032, 0.447901, 0.546282, 0.774172],
        {"HomeOwn": (3.834636, 9.06217e-4), "SleepTrouble": (10.863780, 3.990594e-7)},
        (28.050959, 36.535873),
        [0.16665330, 0.19739366, 70.946376, 76.638333],
    ),
}


@pytest.fixture(scope="module")
def nhanes(shared_data):
    wanted = (
        "Age Race1 BMI_WHO Diabetes HomeOwn SleepTrouble Pulse Poverty WTMEC2YR SDMVPSU SDMVSTRA"
    )
    return pd.read_csv(shared_data / "real" / "nhanes_2009_2012.csv", usecols=wanted.split())


@pytest.mark.parametrize("case", R_SURVEY)
def test_nhanes_by_bmi_group_gives_the_values_of_r(case, nhanes):
    settings, freedom, errors, of_shares, (wald, of_ranks), intervals = R_SURVEY[case]
    frame = nhanes.assign(Group=nhanes.BMI_WHO.map({name: i for i, name in enumerate(BMI_GROUPS)}))
    result = kmeans_core.cluster(
        frame, 4, columns=["Group"], log=[], row_weight="WTMEC2YR", strata="SDMVSTRA", **settings
    )
    evidence = Evidence.of(Findings(result), None, SILENT)
    order, design = evidence.named("Group").means[:-1].argsort(), evidence.findings.design()
    assert design.freedom(design.totals(result.labels, 4, None)) == freedom

    diabetes = evidence.named("Diabetes")
    codes = level_of_rows(diabetes)
    hits = np.where(codes < 0, np.nan, codes == diabetes.outcome)
    rates = SurveyMeans.of(hits, result.groups, np.ones(4, bool), design)
    assert 100 * rates.errors[order] == pytest.approx(errors, rel=1e-5)
    if case == "adults":
        assert 100 * rates.means[order] == pytest.approx([3.529, 4.502, 8.477, 18.165], abs=5e-4)
    ends = [end[order[-1]] for end in evidence.rate_intervals(diabetes, diabetes.outcome)]
    ends += [end[order[0]] for end in evidence.mean_intervals(evidence.named("Pulse"))]
    assert ends == pytest.approx(intervals, rel=1e-5)

    tests, by_ranks = (evidence.tests(evidence.others, medians=each) for each in (False, True))
    for name, expected in of_shares.items():
        assert (tests[name].overall.statistic, tests[name].p) == pytest.approx(expected, rel=1e-5)
    # R does not adjust its F, so the adjustment is taken out here. Its rank for tied values depends
    # a little on the order of their rows, where ours is the middle of their weight.
    found = (test.overall for test in (tests["Pulse"], by_ranks["Poverty"]))
    plain = [each.statistic * (each.freedom[1] + 2) / each.freedom[1] for each in found]
    assert plain == [pytest.approx(wald, rel=1e-5), pytest.approx(of_ranks / 3, rel=0.005)]


def schools(seed=0, strata=10, pupils=20):
    """Two schools in each stratum. Each has its own level, and none depends on the clusters."""
    random, n = np.random.default_rng(seed), 2 * strata * pupils
    school = np.arange(n) // pupils
    level = random.normal(size=(3, 2 * strata))[:, school] + random.normal(size=(3, n))
    return pd.DataFrame(
        {
            "Score": level[0],
            "Height": level[1],
            "Lunch": np.array(["hot", "cold", "none"])[np.digitize(level[2], [-0.6, 0.6])],
            "Region": school // 2,
            "School": school % 2,
            "w": random.uniform(1, 3, n),
        }
    )


def in_schools(frame, **settings):
    given = {"row_weight": "w", "strata": "Region", "psu": "School"} | settings
    return kmeans_core.cluster(frame, 3, columns=["Score"], log=[], **given)


def test_where_schools_differ_noise_is_significant_one_time_in_twenty():
    random, school = np.random.default_rng(0), np.arange(1_200) // 20
    design, found = SurveyDesign(school, np.arange(60) // 2, np.full(30, 2)), []
    for _ in range(400):
        score, height = random.normal(size=(2, 60))[:, school] + random.normal(size=(2, 1_200))
        groups, every = Groups(np.digitize(score, [-0.6, 0.6]), 3), np.ones(3, bool)
        found.append(SurveyMeans.of(height, groups, every, design).wald_test(every).p)
    assert (np.array(found) < 0.05).mean() == pytest.approx(0.06, abs=0.03)


def test_the_design_changes_no_cluster_and_stays_through_a_project(tmp_path, cli):
    schools().to_csv(path := tmp_path / "schools.csv", index=False)
    result = in_schools(path, details=True)
    plain = in_schools(path, strata=None, psu=None, details=True)
    assert np.array_equal(result.labels, plain.labels)
    assert result.details["tests"].keys() == {"Height", "Lunch"}
    assert result.details["statistics"]["Height"]["df"] == [2, 9]
    assert result.details["tests"]["Height"]["p"] > plain.details["tests"]["Height"]["p"]
    options = "-k 3 --columns Score --no-log --row-weight w --strata Region --psu School --json"
    record = cli(
        "cluster", path, *options.split(), "--details", "--save", tmp_path / "a.kmeans"
    ).json
    assert record["tests"] == result.details["tests"]
    assert kmeans_core.load(tmp_path / "a.kmeans").recipe.design_columns == (
        "w",
        "Region",
        "School",
    )


def test_a_report_tests_its_pooled_levels_and_not_the_rare_ones():
    frame = schools()
    frame.loc[:5, "Lunch"] = ["x", "x", "y", "y", "z", "z"]
    result, pooled = in_schools(frame), in_schools(frame.replace(["x", "y", "z"], "other"))
    screened = Evidence.of(Findings(result), lambda p, _: private_profile(p, result), SILENT)
    assert "rare values" in screened.named("Lunch").levels
    plain = Evidence.of(Findings(pooled), None, SILENT)
    assert screened.tests(screened.others)["Lunch"].p == pytest.approx(
        plain.tests(plain.others)["Lunch"].p
    )


def test_a_design_that_cannot_be_used_is_refused_and_a_lone_unit_is_told():
    frame = schools()
    with pytest.raises(UserError, match="School is missing in 1 row, first in row 8"):
        in_schools(frame.assign(School=frame.School.mask(frame.index == 7)))
    with pytest.raises(UserError, match="No stratum has two sampling units"):
        in_schools(frame, psu="Region")
    lone, filtered = in_schools(frame[20:]), in_schools(frame, where="Region > 0 or School = 1")
    assert [n.text[:13] for n in lone.notices if n.name == "lone-units"] == ["1 stratum has"]
    assert "lone-units" not in [notice.name for notice in filtered.notices]


def test_weighted_rows_are_offered_the_design():
    frame = schools().rename(columns={"Region": "stratum", "School": "psu"})
    result = in_schools(frame, strata=None, psu=None)
    (fix,) = next(notice for notice in result.notices if notice.name == "survey-design").fixes
    assert replace(result.recipe, **fix.changes).design_columns == ("w", "stratum", "psu")


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_design_gaps_and_tiny_clusters_gives_sound_figures(seed):
    random = np.random.default_rng(seed)
    frame = schools(seed, strata=int(random.integers(1, 6)), pupils=int(random.integers(8, 20)))
    n = len(frame)
    frame.loc[:1, "Score"] += 50 * (seed % 2)  # two rows make a cluster that a report withholds
    frame = frame.assign(
        Height=frame.Height.mask(random.random(n) < random.random() / 2),
        Mark=np.where(random.random(n) < 0.4, "x", None),
        Flag=np.where(random.random(n) < 0.2, np.nan, random.integers(0, 2, n)),
        Same=frame.Region * 0.5,
        w=frame.w * (random.random(n) < 0.9),
    )
    dropped = [{}, {"strata": None}, {"psu": None}, {"row_weight": None}][seed % 4]
    result = in_schools(frame, **dropped, **{"where": "w < 2.8"} if seed % 3 else {})
    for screen in None, lambda found, _: private_profile(found, result):
        evidence = Evidence.of(Findings(result), screen, SILENT)
        for test in evidence.tests(evidence.others, medians=seed > 5).values():
            assert np.isnan(test.p) or 0 <= test.p <= test.p_corrected <= 1
        for found in evidence.others:
            if isinstance(found, CategoryProfile):
                values, (lows, highs) = found.shares[:, 0], evidence.rate_intervals(found, 0)
            else:
                values, (lows, highs) = found.means, evidence.mean_intervals(found)
            assert not (lows > values + 1e-9).any() and not (highs < values - 1e-9).any()
            assert np.isnan([lows[found.known == 0], highs[found.known == 0]]).all()
            assert np.isfinite([lows[-1], highs[-1]]).all()
