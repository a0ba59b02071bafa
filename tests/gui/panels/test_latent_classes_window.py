"""Latent classes through the window's own widgets, and in each format of report."""

import numpy as np
import pandas as pd
import pytest

import kmeans_core as km
from kmeans_core.methods.mixture import bootstrap
from kmeans_gui.summary.page import SummaryPage
from tests.core.methods.test_latent_classes import survey


def choose_classes(studio, path):
    studio.open(path)
    studio.click(studio.space.settings.fold)
    studio.pick(studio.space.settings.choices["method"], "classes")


def test_the_carcinoma_ratings_give_agrestis_classes(studio, shared_data):
    choose_classes(studio, shared_data / "published/carcinoma.csv")
    choices, scores = studio.space.settings.choices, studio.space.scores
    assert studio.result.k == 3 and not choices["covariance"].isEnabled()
    studio.tab(studio.space.views, "Scores")
    studio.settle(scores=True)
    assert studio.cells(scores.view)["3 classes"][:4] == ["-293.70", "23", "633.41", "697.14"]

    studio.act("Summary page")
    (panel,) = studio.window.findChild(SummaryPage).answers.panels
    assert panel.labels[:2] == ("A: yes", "B: yes")
    # Pathologist A's probabilities of a carcinoma, in Agresti's Categorical Data Analysis.
    assert sorted(panel.probabilities[:, 0]) == pytest.approx([0.057, 0.513, 1], abs=0.001)


def test_the_bootstrap_test_and_a_click_on_a_line(studio, tmp_path, monkeypatch):
    monkeypatch.setattr(bootstrap, "DRAWS", 9)
    survey(120, 3)[0].assign(q3=[*"aabb"] * 30).to_csv(path := tmp_path / "a.csv", index=False)
    choose_classes(studio, path)
    scores = studio.space.scores
    studio.tab(studio.space.views, "Scores")
    studio.click(scores.bootstrap)
    studio.settle(scores=True)
    assert studio.cells(scores.view)["2 classes"][-2] == "0.10"
    scores.view.cell_chosen.emit(0, 0)
    studio.settle()
    assert studio.result.k == 1


def test_the_shape_of_a_mixture_takes_the_place_of_the_distance(penguins):
    settings = penguins.space.settings
    penguins.set_k(3)
    penguins.click(settings.fold)
    assert not settings.choices["covariance"].isVisible()
    penguins.pick(settings.choices["method"], "mixture")
    assert settings.choices["covariance"].key == "full" and penguins.result.fit.parameters == 44
    assert not settings.choices["distance"].isVisible()
    penguins.pick(settings.choices["covariance"], "equal")
    assert penguins.result.fit.parameters == 18


def test_the_scaling_follows_the_method_unless_the_user_chose_it(penguins):
    choices = penguins.space.settings.choices
    penguins.set_k(3)
    penguins.click(penguins.space.settings.fold)
    penguins.pick(choices["method"], "mixture")
    scripted = km.cluster(penguins.result.source.input.files[0], 3, method="mixture")
    assert penguins.result.fit.log_likelihood == pytest.approx(scripted.fit.log_likelihood)
    penguins.pick(choices["method"], "kmeans")
    assert choices["scale"].key == "clipped"
    penguins.pick(choices["scale"], "robust")
    penguins.pick(choices["method"], "mixture")
    assert choices["scale"].key == "robust"


@pytest.mark.parametrize("suffix", [".html", ".xlsx", ".pdf", ".pptx"])
def test_a_report_has_the_fits_and_no_rare_answer(application, cli, tmp_path, suffix):
    frame, _ = survey(200, 5)
    frame["q0"] = np.where(frame.index == 0, "Zanzibar", frame.q0)
    frame.to_csv(source := tmp_path / "answers.csv", index=False)
    report = tmp_path / f"report{suffix}"
    words = "-k", "2", "--k-max", "3", "--method", "classes", "--sections"
    words += ("fits", "probabilities", "answers")[: 2 if suffix == ".xlsx" else 3]
    done = cli("cluster", source, *words, "-o", tmp_path / "out.csv", "--report", report)
    assert done.status == 0, done.err
    if suffix in (".html", ".xlsx"):
        sheets = pd.read_excel(report, None, engine="openpyxl") if suffix == ".xlsx" else {}
        text = "".join(sheet.to_csv() for sheet in sheets.values()) or report.read_text("utf-8")
        assert "Adjusted BIC" in text and "q1: yes" in text and "Zanzibar" not in text
