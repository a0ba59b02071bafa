"""The map, the data table, and the views that explain and compare."""

import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPalette, QTextDocument, QTransform
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QWidget,
)

from kmeans_gui.base import theme
from kmeans_gui.base.assets import resource
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.map.raster import Raster
from tests.gui.driver import LEFT, wait_until

BIRDS = pd.read_csv(resource("samples/penguins.csv"))


def show_columns(studio, x, y):
    studio.pick(studio.space.map.across, x)
    studio.pick(studio.space.map.up, y)
    return studio.space.map.scatter


def click_header(studio, header, section):
    left = header.sectionViewportPosition(section) + 15
    studio.click(header.viewport(), QPoint(left, header.height() // 2))


def test_the_centres_lie_at_the_clusters_means(penguins):
    scatter = show_columns(penguins, "body_mass_g", "bill_depth_mm")
    means = BIRDS.groupby(penguins.result.labels)[["body_mass_g", "bill_depth_mm"]].mean().loc[0:]
    np.testing.assert_allclose(scatter.marks.centers, means)


def test_hovering_names_the_row(penguins):
    scatter = show_columns(penguins, "body_mass_g", "bill_depth_mm")
    heaviest = BIRDS.body_mass_g.idxmax()
    tip = scatter.tip_at(scatter.view.mapViewToScene(QPointF(6_300, BIRDS.bill_depth_mm[heaviest])))
    assert tip.startswith(f"Row {heaviest + 1}\n") and "body_mass_g: 6300" in tip


def test_a_logged_axis_is_marked_in_the_columns_units(donors):
    axis = show_columns(donors, "average_gift", "age").ci.getItem(0, 0).getAxis("bottom")
    ((_, places),) = axis.tickValues(*axis.range, axis.width())
    marks = [float(mark.replace(",", "")) for mark in axis.tickStrings(places, 1, 1)]
    assert {10, 100, 1000} <= set(marks)
    np.testing.assert_allclose(np.exp(places), marks)


def test_a_box_on_the_map_lists_its_rows(penguins):
    scatter = show_columns(penguins, "body_mass_g", "bill_depth_mm")
    penguins.click(penguins.space.map.select)
    start, end = (
        scatter.mapFromScene(scatter.view.mapViewToScene(QPointF(*corner)))
        for corner in ((5_925, 13.2), (6_400, 21))
    )
    QTest.mousePress(scatter.viewport(), LEFT, pos=start)
    for place in ((start + end) / 2, end):
        QTest.mouseMove(scatter.viewport(), place, delay=30)
        QTest.qWait(30)
    QTest.mouseRelease(scatter.viewport(), LEFT, pos=end)
    penguins.settle()
    assert penguins.space.tables.current == "Rows"
    assert penguins.space.data.view.rows.order.tolist() == list(
        BIRDS.index[BIRDS.body_mass_g > 5_925]
    )


def test_sort_filter_and_select_in_the_table(penguins):
    penguins.tab(penguins.space.tables, "Rows")
    data = penguins.space.data
    penguins.pick(data.filter, 1)
    click_header(penguins, data.view.horizontalHeader(), 3)
    expected = BIRDS[penguins.result.labels == 1].sort_values("bill_length_mm", kind="stable")
    assert data.view.rows.order.tolist() == list(expected.index)
    assert float(data.view.rows.index(0, 3).data()) == expected.bill_length_mm.iloc[0]
    penguins.click(data.view.viewport(), data.view.visualRect(data.view.rows.index(2, 1)).center())
    assert penguins.space.map.scatter.selection.tolist() == [expected.index[2]]
    penguins.pick(data.filter, -1)
    assert data.view.rows.index(0, 0).data().startswith("Left out: no ")
    assert data.view.rows.index(0, 3).data() == "NA"


def test_sorting_the_table_does_not_reorder_the_export(studio, cases, tmp_path):
    studio.open(cases / "gap_in_rows.csv")
    studio.set_k(2)
    studio.tab(studio.space.tables, "Rows")
    click_header(studio, studio.space.data.view.horizontalHeader(), 0)
    studio.act("Export", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").cluster.fillna(0).tolist() == [2, 0, 2, 1, 1, 1]


def test_the_map_can_be_coloured_by_any_column(penguins):
    penguins.pick(penguins.space.map.color, "species")
    coloring = penguins.space.map.scatter.coloring
    assert [coloring.legend[code] for code in coloring.codes] == BIRDS.species.tolist()


def test_every_row_gets_a_pixel():
    rng = np.random.default_rng(0)
    x, y = np.append(rng.uniform(10, 20, 5_000), [99.5, np.nan, -3, 1e30]), np.full(5_004, 7.5)
    raster = Raster(x, y, QTransform(), 100, 50)
    image = raster.image(np.zeros(5_004, int), [QColor("red")], 1)
    assert np.argwhere(image).tolist() == [[7, column] for column in (*range(10, 20), 99)]
    assert raster.top[7, 99] == 5_000


def test_a_name_follows_its_cluster_into_the_export(penguins, tmp_path):
    penguins.set_k(2)
    penguins.document.focus.choose_cluster(1)
    penguins.act("Rename cluster")
    penguins.type(penguins.space.clusters.editor, "Big birds")
    penguins.set_k(4)
    penguins.set_k(3)
    penguins.act("Export", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.species[out.cluster_name == "Big birds"].tolist() == ["Gentoo"] * 123


def test_explain_shows_the_chosen_cluster(penguins):
    penguins.set_k(3)
    penguins.tab(penguins.space.views, "Explain")
    panel = penguins.space.explain
    penguins.click(panel.rules.viewport(), panel.rules.visualItemRect(panel.rules.item(1)).center())
    assert "Covers" in panel.rules.item(1).text()
    assert panel.distributions.shown[0].trait.column in ("flipper_length_mm", "bill_depth_mm")
    rows = [
        cells for label, cells in penguins.cells(panel.typical).items() if label.startswith("Row")
    ]
    assert [cells[1] for cells in rows] == ["Gentoo"] * 10


def test_one_click_compares_with_the_raw_values(studio, shared_data):
    studio.open(shared_data / "real" / "kdd98_donors.csv")
    studio.use_z_scores()
    studio.use_columns("AGE", "NUMCHLD", "TARGET_D", "LASTGIFT")
    studio.transform("TARGET_D", "log")
    studio.leave_out_rows_with_gaps()
    studio.set_k(5)
    studio.tab(studio.space.views, "Compare")
    assert "Agreement 0.29" in studio.space.compare.summary.text()
    sizes = studio.space.both_runs.view.grid.as_text()[3][1:-1]
    assert sorted(int(cell.split()[0]) for cell in sizes if cell) == [8, 94, 226, 324, 483]


def test_a_pinned_run_is_compared_and_a_count_leads_to_its_rows(penguins):
    penguins.set_k(2)
    pinned = penguins.result
    penguins.act("Pin to compare")
    penguins.set_k(3)
    penguins.tab(penguins.space.views, "Compare")
    panel = penguins.space.compare
    assert panel.settings.text() == "Number of clusters: 3 here, 2 in pin 1."
    penguins.click(
        panel.moved.viewport(), panel.moved.visualRect(panel.moved.model().index(2, 0)).center()
    )
    moved = np.flatnonzero((penguins.result.labels == 2) & (pinned.labels == 0))
    assert len(moved) and penguins.space.data.view.rows.order.tolist() == moved.tolist()
    penguins.pick(panel.other, None)
    assert "raw values" in panel.settings.text()
    penguins.set_k(4)  # the rows were a cell of the run before
    assert not len(penguins.document.focus.selection) and penguins.space.data.filter.key == "all"


def test_an_outcome_is_scored_for_each_k(penguins):
    panel = penguins.space.choose_k
    penguins.pick(panel.outcome, "species")
    penguins.settle(scores=True)
    assert panel.plot.scores["Outcome"][2] < 0.7 < panel.plot.scores["Outcome"][3]
    assert "differ in species" in panel.reason.text()


def test_on_a_category_axis_a_centre_is_at_the_commonest_level(penguins):
    penguins.set_k(3)
    penguins.pick(penguins.space.map.across, "species")
    assert np.rint(penguins.space.map.scatter.marks.centers[:, 0]).tolist() == [0, 2, 1]


def test_steps_fall_to_an_end_and_a_point_shows_its_distances(penguins):
    penguins.set_k(3)
    penguins.tab(penguins.space.views, "Steps")
    panel = penguins.space.steps
    while not panel.title.text().startswith("Done"):
        penguins.click(panel.step)
    costs = panel.runs[-1].costs
    assert len(costs) > 2 and (np.diff(costs) <= 1e-9).all()
    x, y = (values[0] for values in panel.scatter.places)
    penguins.click_plot(panel.scatter, panel.scatter.view, x, y)
    assert all(f"from centre {cluster}" in panel.distances.text() for cluster in (1, 2, 3))
    penguins.click(panel.again)
    assert "Earlier starts ended at" in panel.cost.text()
    penguins.click(panel.play)
    wait_until(lambda: len(panel.runs[-1].costs) >= 2)


def test_one_click_mends_the_tilted_sample_under_the_plain_distance(studio):
    studio.open(resource("samples/tilted_synthetic.csv"))
    habits = pd.read_csv(resource("samples/tilted_synthetic.csv")).habit

    def purity():
        return pd.crosstab(studio.result.labels, habits).max(axis=1).sum() / len(habits)

    assert studio.result.recipe.distance == "adapted" and purity() > 0.99
    studio.use_z_scores()
    assert purity() < 0.7
    studio.press_notice("correlated", "Heat map")
    assert QApplication.activeModalWidget().heat_map.names == ["income", "spending"]
    QApplication.activeModalWidget().reject()
    studio.settle(scores=True)
    studio.click(studio.space.alternatives.cards[0])
    assert studio.result.k == 2 and purity() > 0.99
    assert not studio.space.columns.weight.isEnabled()


@pytest.mark.parametrize("method", ["mixture", "bayesian", "spectral"])
def test_every_method_goes_through_every_view(penguins, tmp_path, method):
    penguins.set_k(3)
    penguins.click(penguins.space.settings.fold)
    penguins.pick(penguins.space.settings.choices["method"], method)
    for view in ("Explain", "Compare", "Steps", "Map"):
        penguins.tab(penguins.space.views, view)
    penguins.act("Export", tmp_path / "out.csv")
    assert penguins.result.recipe.method == method
    assert ("cluster_probability" in pd.read_csv(tmp_path / "out.csv")) == (method != "spectral")


def test_every_plot_saves_and_copies(penguins, tmp_path):
    saved = 0
    for view in ("Map", "Explain", "Compare", "Steps"):
        penguins.tab(penguins.space.views, view)
        penguins.settle(scores=True)
        for figure in filter(QWidget.isVisible, penguins.space.findChildren(Figure)):
            figure.save(tmp_path / "plot.svg")
            figure.save(tmp_path / "plot.png")
            figure.copy()
            assert len(list(ET.parse(tmp_path / "plot.svg").iter())) > 10
            assert QImage(tmp_path / "plot.png").width() == QApplication.clipboard().image().width()
            saved += 1
    assert saved == 6


def test_a_header_reads_literally(studio, cases):
    def shown(markup):
        document = QTextDocument()
        document.setHtml(markup)
        return document.toPlainText()

    studio.open(cases / "formula_text.csv")
    name = studio.document.table.columns[1].name
    assert "<" in name
    scatter = show_columns(studio, name, 2)
    assert shown(scatter.ci.getItem(0, 0).getAxis("bottom").labelText) == name
    tip = studio.space.columns.list.columns.index(1).data(Qt.ItemDataRole.ToolTipRole)
    assert shown(tip).startswith(name)


def test_the_window_follows_a_dark_palette(penguins):
    light = QApplication.palette()
    QApplication.setPalette(QPalette(QColor("#202226")))
    try:
        penguins.settle()
        for widget in (penguins.space.map.scatter, penguins.space.clusters.view):
            assert widget.grab().toImage().pixelColor(1, 1).name() == theme.DARK.surface
    finally:
        QApplication.setPalette(light)


def test_every_control_has_a_name_for_screen_readers(penguins):
    kinds = QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox
    for view in ("Map", "Explain", "Compare", "Steps"):
        penguins.tab(penguins.space.views, view)
        for widget in filter(QWidget.isVisible, penguins.space.findChildren(QWidget)):
            takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            if isinstance(widget, kinds) and takes_focus and not isinstance(widget, QHeaderView):
                assert widget.accessibleName(), widget
