"""From lines to a curve for each cluster, by mouse, and what a report shows of a spread."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import UserError, cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.present.report.content import PARTS, describe
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.findings import Findings
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.view_state import ViewState
from kmeans_gui.report.pictures import draw_pictures
from kmeans_gui.report.web_page import web_page_of
from tests.gui.shaping_driver import Shaper
from tests.stores import purchases, sales_lines


def spread_by_mouse(studio, path, per):
    """Return the driver, which has counted its gestures, and the card with the curves."""
    studio.open(path)
    shaper = Shaper(studio)
    shaper.gestures = 1  # for opening the file
    shaper.show()
    shaper.add("Summarise")
    if shaper.dialog.per.key != per:
        studio.pick(shaper.dialog.per, per)
        shaper.gestures += 2
    shaper.click(shaper.dialog.spreads.button)
    assert "with a gap where there are no rows" in shaper.dialog.outcome.text()
    shaper.ok()
    shaper.show("Summary")
    (card,) = studio.controller.pages.by_title["Summary"].curves
    return shaper, card


def test_stores_by_their_weekly_pattern(studio, tmp_path):
    lines, patterns = sales_lines()
    lines.to_csv(tmp_path / "sales.csv", index=False)
    shaper, card = spread_by_mouse(studio, tmp_path / "sales.csv", "Store")
    shaper.click(card.switch)
    assert shaper.gestures < 10 and len(shaper.chips) == 1
    assert adjusted_rand_score(patterns, studio.result.labels) == 1
    weeks = lines.pivot_table("Sales", "Store", "Date")
    curves = card.drawing.curves
    np.testing.assert_allclose(curves.means, weeks.groupby(studio.result.labels).mean())
    assert curves.labels == tuple(str(week) for week in range(1, 53))
    assert card.isVisible() and card.switch.text() == "Cluster by level"

    steps = studio.document.recipe.steps
    shaper.show()
    shaper.click(shaper.page.steps.chips[0].change)
    shaper.ok()
    assert studio.document.recipe.steps == steps


def test_chicks_by_their_growth_with_missed_visits(studio, tmp_path):
    rng, path, days = np.random.default_rng(0), tmp_path / "chicks.csv", [0, 2, 4, 8, 12, 20, 21]
    visits = [
        (round(40 + day * (3 + 6 * (chick % 2)) + rng.normal(0, 3)), day, chick, chick % 4 + 1)
        for chick in range(1, 41)
        for day in (days if chick % 10 else days[:-2])
    ]
    pd.DataFrame(visits, columns=["weight", "Time", "Chick", "Diet"]).to_csv(path, index=False)
    shaper, card = spread_by_mouse(studio, path, "Chick")
    shaper.click(card.switch)
    assert shaper.gestures < 10
    weights = pd.read_csv(path).pivot_table("weight", "Chick", "Time")
    found = [studio.result.table.column(c.name).numbers for c in studio.document.recipe.used]
    np.testing.assert_array_equal(np.array(found).T, weights)
    assert card.drawing.curves.positions.tolist() == weights.columns.tolist()
    assert studio.result.table.column("Diet")


@pytest.mark.parametrize("is_used", [False, True])
def test_a_rare_value_stays_out_of_reports_and_models(qapp, is_used, tmp_path):
    lines = purchases()
    lines.loc[lines.Id.isin(["C01", "C02"]) & (lines.Group == "Cocoa"), "Group"] = "Ida's harpoon"
    lines.to_csv(tmp_path / "lines.csv", index=False)
    spread = {"Group": "sum(Amount)", "Visit": "mean(Amount)"}
    columns = ["Amount Coffee", "Amount Ida's harpoon"] if is_used else None
    result = cluster(tmp_path / "lines.csv", 2, per="Id", spread=spread, columns=columns)
    assert result.recipe.choice("Amount Ida's harpoon").used == is_used
    if is_used:
        with pytest.raises(UserError, match="Leave that column out"):
            saved_to_share(result)
        with pytest.raises(UserError, match="Leave that column out"):
            Disclosure(result, Findings(result), ViewState(), SILENT)
        return
    shown = Disclosure(result, Findings(result), ViewState(), SILENT)
    report = describe(shown, parts=PARTS.keys() - {"map", "scores", "firmness"})
    assert "Mean Amount at Visit, by cluster" in [section.title for section in report.sections]
    page = web_page_of(report, draw_pictures(report, None, (600, 300))).decode()
    steps = repr(saved_to_share(result).shaping)
    assert all("Coffee" in text and "harpoon" not in text for text in (page, steps))
