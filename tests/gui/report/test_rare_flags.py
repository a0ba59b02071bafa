"""A flag is named after its option, so a report must not show the flag of a rare one."""

import pytest

from kmeans_core import UserError, cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.present.report.content import PARTS, describe
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.findings import Findings
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.view_state import ViewState
from kmeans_gui.report.pictures import draw_pictures
from kmeans_gui.report.web_page import web_page_of
from tests.surveys import ticked_answers


def clustered_on(*columns, **steps):
    frame = ticked_answers()
    frame.loc[:1, "Reads"] = "Plays, Ida's sagas"
    ticks = "Reads=',' 'Plays' 'Novels' \"Ida's sagas\""
    return cluster(frame, 2, ticks=ticks, columns=columns, **steps)


@pytest.mark.parametrize("add", [{}, {"Twice Ida's sagas": "2 * [Ida's sagas (Reads)]"}])
def test_a_rare_option_stays_out_of_reports(qapp, add):
    result = clustered_on("Plays (Reads)", "Age", add=add)
    shown = Disclosure(result, Findings(result), ViewState(), SILENT)
    report = describe(shown, parts=PARTS.keys() - {"map", "scores", "firmness"})
    page = web_page_of(report, draw_pictures(report, None, (600, 300))).decode()
    assert "Plays" in page and "sagas" not in page


def test_a_shared_model_has_no_flag_for_a_rare_option():
    (step,) = saved_to_share(clustered_on("Plays (Reads)", "Age")).shaping.steps
    assert step.answers == ("Plays", "Novels")


def test_clusters_that_rest_on_a_rare_option_are_not_handed_over():
    result = clustered_on("Ida's sagas (Reads)", "Age")
    with pytest.raises(UserError, match="Leave that column out"):
        Disclosure(result, Findings(result), ViewState(), SILENT)
    with pytest.raises(UserError):
        saved_to_share(result)
