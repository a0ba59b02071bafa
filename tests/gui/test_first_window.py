"""What a new user meets first, and the words that must agree from panel to panel."""

import gc

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kmeans_core.run.result import Result
from kmeans_core.shape.steps import Filter
from kmeans_gui.base import text
from kmeans_gui.dialogs.export import ExportDialog
from kmeans_gui.document.listing import BORDERLINE
from tests.gui.segments_driver import edit


def offered(tabs):
    return [title for place, title in enumerate(tabs.titles) if tabs.bar.isTabVisible(place)]


def test_enter_opens_the_sample_that_has_the_focus(studio):
    QTest.keyClick(studio.window.start.samples[0], Qt.Key.Key_Return)
    studio.settle()
    assert studio.result.table.name == "penguins.csv"


def test_further_views_get_a_tab_only_when_asked_for(penguins):
    assert offered(penguins.space.views) == ["Map", "Explain", "Compare", "Steps"]
    assert offered(penguins.space.tables) == ["Clusters", "Rows"]
    penguins.act("Hierarchy")
    assert penguins.space.hierarchy.isVisible() and "Hierarchy" in offered(penguins.space.views)


def test_the_data_page_shows_the_rows_scores_only_for_borderline_rows(penguins):
    penguins.act("Data page")
    panel = penguins.controller.pages.by_title["Data"].rows
    separation = len(penguins.document.table.columns) + 1
    assert panel.view.hasFocus() and panel.view.isColumnHidden(separation)
    penguins.pick(panel.filter, BORDERLINE)
    assert not panel.view.isColumnHidden(separation) and panel.view.rows.scores is not None


def test_the_elbow_marks_the_fit_and_names_the_edits(penguins):
    penguins.set_k(4)
    edit(penguins, 1, "Merge with", "2")
    panel = penguins.space.choose_k
    assert (penguins.result.k, penguins.space.settings.k.value(), panel.plot.current) == (3, 4, 4)
    assert panel.reason.text() == "The fit found 4 clusters. Your edits make that 3."


def test_chips_and_notices_use_short_labels(penguins):
    document = penguins.document
    document.edit_recipe("Filter", steps=(Filter("island <> 'Dream'"),))
    penguins.settle()
    names = [choice.name for choice in document.recipe.used]
    labels = (("island", "Home"), *((name, f"Size {n}") for n, name in enumerate(names)))
    document.edit_recipe("Short label", short_labels=labels, missing="skip")
    penguins.settle()
    (chip,) = penguins.controller.pages.by_title["Data"].steps.chips
    assert chip.change.text() == "Home is not Dream"
    assert "Size 0" in penguins.notices["left-out"].text


def test_a_long_name_keeps_the_end_that_tells_it_from_its_neighbour(studio):
    metrics, name = studio.window.fontMetrics(), "How much do you like our shop's prices"
    assert text.elided(name, ["Age"], metrics, 140).endswith("…")
    assert text.elided(name, ["How much do you like our staff"], metrics, 140).endswith("prices")
    cut = text.elided_in_the_middle(f"{name} and offers? Not at all", metrics, 200)
    assert cut.startswith("How much") and cut.endswith(" Not at all") and "… " in cut
    assert metrics.horizontalAdvance(cut) <= 200


def test_the_export_dialog_holds_no_result(penguins):
    dialog = ExportDialog(penguins.window, penguins.result, {})
    assert not any(isinstance(part, Result) for part in gc.get_referents(vars(dialog)))
    dialog.deleteLater()


def test_tab_goes_from_one_name_to_the_next(penguins):
    penguins.set_k(3)
    penguins.act("Rename cluster")
    for name in ("One", "Two", "Three"):
        QTest.keyClicks(penguins.space.clusters.editor, f"{name}\t")
        penguins.settle()
    assert penguins.result.names == ("One", "Two", "Three")
    assert not penguins.space.clusters.editor.isVisible()
