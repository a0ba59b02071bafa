"""The report's methods: what they state, how often, and whom they cite."""

import re

import numpy as np
import pandas as pd
import pytest

import kmeans_core
from kmeans_core.base.progress import SILENT
from kmeans_core.present.report.checks import replication_section
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.methods import methods_blocks
from kmeans_core.run.compare.replication import Discovery
from kmeans_core.run.findings import Findings
from kmeans_core.store.view_state import ViewState
from tests.core.present.test_survey_design import in_schools, schools

SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
QUESTIONS = [f"How far do you agree with each statement? Topic {topic}" for topic in "ABCDEFGH"]


def methods_of(result, **view):
    texts, references = methods_blocks(
        Disclosure(result, Findings(result), ViewState(**view), SILENT)
    )
    said = {text.lead: text.text for text in texts if text.lead}
    cited = re.findall(
        r"([A-Z]\w+)(?: and \w+| et al\.)?(?:'s)? \(?(\d{4})\b", " ".join(said.values())
    )
    listed = [re.match(r"(\w+),.*?\((\d{4})\)", reference).groups() for reference in references]
    assert {*cited} == {*listed}
    return said


@pytest.fixture(scope="module")
def answers():
    random = np.random.default_rng(0)
    level = np.where(np.arange(200) % 2, 1, 3)[:, None] + random.integers(-1, 2, (200, 8))
    return pd.DataFrame(SCALE[level], columns=QUESTIONS).mask(random.random((200, 8)) < 0.02)


def test_a_survey_lists_its_question_and_items_once_outside_the_paragraph_to_paste(answers):
    said = methods_of(kmeans_core.cluster(answers, 2))
    del said["Notes"]
    for words in "How far do you agree", *(question[-7:] for question in QUESTIONS):
        assert " ".join(said.values()).count(words) == 1
    assert (
        "1 = Strongly disagree" in said["Variables"] and "8 variables" in said["Cluster analysis"]
    )
    assert len(said["Cluster analysis"].split()) < 120 and "Statistical tests" not in said


def test_latent_classes_are_described_by_their_likelihood(answers):
    result = kmeans_core.cluster(answers, method="classes", k_max=3)
    said, fit = methods_of(result)["Cluster analysis"], result.model.labeller.statistics
    for words in "latent class analysis", "lowest BIC", "full-information", f"BIC {fit.bic:,.2f}":
        assert words in said
    assert not re.search("z-score|scaled|dummy|variances|distance", said)


def test_the_rule_that_chose_k_is_named_also_after_a_project(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)), columns=[*"abc"])
    kmeans_core.save(kmeans_core.cluster(noise, columns=[*"abc"], log=[]), tmp_path / "a.kmeans")
    said = methods_of(kmeans_core.load(tmp_path / "a.kmeans"))
    assert (
        "by the elbow" in said["Cluster analysis"] and "likelihood" not in said["Cluster analysis"]
    )
    assert "no evidence of distinct groups" in said["Validation"]


def test_only_the_tests_that_the_table_holds_are_named():
    view = {"table_style": "mean", "table_columns": ("Score", "Lunch"), "discovery": Discovery()}
    said = methods_of(in_schools(schools()), outcome="Lunch", **view)
    for words in "Rao and Scott", "10 degrees of freedom", "Korn and Graubard's":
        assert words in said["Statistical tests"]
    assert "Wald" not in said["Statistical tests"] and "random half" in said["Validation"]


@pytest.mark.parametrize(("in_second_wave", "has_figures"), [(20, True), (3, False)])
def test_a_replication_shows_nothing_of_a_few_people(in_second_wave, has_figures):
    group = np.repeat([0, 1, 2, 0, 1, 2], [40, 30, 20, 40, 30, in_second_wave])
    x = np.random.default_rng(0).normal(20 * group)
    frame = pd.DataFrame({"x": x, "Wave": np.where(np.arange(len(x)) < 90, "A", "B")})
    result = kmeans_core.cluster(frame, 3, columns=["x"], log=[])
    shown = Disclosure(
        result, Findings(result), ViewState(discovery=Discovery("Wave", "A")), SILENT
    )
    (section,) = replication_section(shown, ())
    lines = {label: cells for label, *cells in section.blocks[0].grid.as_text()}
    assert ("in the refit" in lines) == has_figures
    assert lines["Share of the others, placed"].count("–") == (0 if has_figures else 2)
