"""What keeps the window calm: room for the centres, ranked notices, and nothing that jumps."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QWidget

import kmeans_core
from kmeans_core.base.notices import Notice
from kmeans_core.recipe.edits import Merge
from kmeans_core.run.looks import COLOR_ORDER, Look, colors_of
from kmeans_gui.base import theme
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.document.notice_ranks import RANKS
from kmeans_gui.plots.map.piles import find_piles
from tests.gui.driver import spin

LONG = Notice("long", "A notice that goes on and on. " * 30)
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def open_frame(studio, tmp_path, frame, k):
    frame.to_csv(tmp_path / "table.csv", index=False)
    studio.open(tmp_path / "table.csv")
    studio.set_k(k)


def places(page, bar):
    """Return where each control of the page lies in the window, apart from the bar's own."""
    spin()
    controls = (w for w in page.findChildren(QWidget) if isinstance(w, QAbstractButton | QComboBox))
    return {
        widget: widget.mapTo(page.window(), QPoint())
        for widget in controls
        if widget.isVisible() and not bar.isAncestorOf(widget)
    }


def test_twelve_clusters_of_a_survey_have_ten_lines_and_keep_the_map_through_a_merge(
    studio, tmp_path
):
    stem = "How much would you pay each month for the following services? "
    items = [
        "Music",
        "Films",
        "News",
        "Sport",
        "Games",
        "Books",
        "Cloud",
        "Mail",
        "Maps",
        "Radio",
        "Photos",
        "Courses",
    ]
    random = np.random.default_rng(0)
    values = random.normal(50, 4, (12, 12))[np.arange(360) % 12] + random.normal(0, 1, (360, 12))
    open_frame(studio, tmp_path, pd.DataFrame(values, columns=[stem + i for i in items]), 12)
    view, panel = studio.space.clusters.view, studio.space.map
    assert view.viewport().height() >= 10 * view.rowHeight(0)
    assert set(items) <= set(studio.cells())
    studio.pick(panel.across, 3)
    studio.pick(panel.up, 4)
    assert "linear discriminant" in panel.across.toolTip()
    assert not any("…" in panel.scatter._sides[side].labelText for side in ("left", "bottom"))
    axes = panel.scatter.axes
    assert not panel.whole.isVisible()
    panel.scatter.view.scaleBy((0.5, 0.5))
    zoom = panel.scatter.view.viewRect()
    studio.document.edit_recipe("Merge", edits=(Merge((0, 1)),))
    studio.settle()
    assert studio.result.k == len(panel.scatter.marks.centers) == 11
    assert panel.scatter.axes is axes and panel.scatter.view.viewRect() == zoom
    studio.click(panel.whole)
    assert not panel.whole.isVisible()


def test_notices_are_ranked_and_open_as_one_list(penguins):
    messages, bar = penguins.document.messages, penguins.space.notices
    messages.tell("table", [Notice("encoding", "Read as Latin."), LONG])
    messages.tell("result", [Notice("level-out", "Averages are taken out.")])
    assert (bar.words.text(), bar.more.text()) == ("Averages are taken out.", "2 more")
    penguins.click(bar.more)
    shown = ["Averages are taken out.", LONG.text, "Read as Latin."]
    assert [line.words.text() for line in bar.list.lines] == shown
    words = bar.list.lines[1].words
    assert words.height() >= words.heightForWidth(words.width())
    for line in bar.list.lines[::2]:
        penguins.click(line.dismiss)
    bar.list.close()
    assert bar.words.text().endswith("…") and bar.more.text() == "Read all"

    bar.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    messages.tell("verdict", [Notice("no-structure", "No groups.")])
    assert bar.message.notice is LONG and bar.more.text() == "1 more"


def test_every_ranked_notice_exists():
    core = Path(kmeans_core.__file__).parent
    files = [*core.rglob("*.py"), Path(theme.__file__).parents[1] / "panels" / "headline.py"]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    assert set(RANKS) <= set(re.findall(r'"([a-z-]+)"', source))


def test_nothing_moves_when_a_notice_arrives(penguins):
    document = penguins.document
    for title, page in penguins.controller.pages.by_title.items():
        document.show_page(title)
        penguins.settle()
        for topic in ("event", "table", "result", "verdict"):
            document.messages.tell(topic)
        before = places(page, page.notices)
        document.messages.tell("event", [LONG])
        assert page.notices.isVisible() and places(page, page.notices) == before


def test_the_data_table_stays_in_place_through_a_new_result(penguins):
    penguins.document.show_page("Data")
    penguins.settle()
    view = penguins.controller.pages.by_title["Data"].rows.view
    view.verticalScrollBar().setValue(100)

    def corner():
        cell = view.visualRect(view.rows.index(105, 2)).topLeft()
        return view.viewport().mapTo(penguins.window, cell)

    before = corner()
    penguins.document.edit_recipe("Clusters", k=7)
    penguins.document.focus.select(np.arange(3))
    penguins.settle()
    assert view.rows.result.k == 7 and corner() == before


def test_piles_show_their_size_and_ratings_their_order(studio, tmp_path):
    spots = np.repeat([[1, 1], [1, 2], [5, 4], [4, 5], [3, 5]], [100, 25, 50, 20, 5], axis=0)
    frame = pd.DataFrame(spots, columns=["visits", "calls"])
    frame["Opinion"] = np.repeat(AGREEMENT, [10, 80, 20, 50, 40])
    open_frame(studio, tmp_path, frame, 2)
    studio.use_columns("visits", "calls")
    scatter = studio.space.map.scatter
    assert scatter.cloud.piles.sizes.tolist() == [100, 50, 25, 20, 5]
    studio.click_plot(scatter, scatter.view, *(values[130] for values in scatter.places))
    assert studio.document.focus.selection.tolist() == [*range(125, 175)]
    columns = studio.space.columns.list.columns
    as_words = studio.document.recipe.with_columns("Opinion", order=(), kind=None)
    studio.document.edit("Reread", recipe=as_words)
    studio.settle()
    assert columns.summary(columns.choice(2)).bars == (10 / 80, 1, 20 / 80, 50 / 80, 40 / 80)
    assert columns.summary(columns.choice(0)).bars == (1, 0, 5 / 125, 20 / 125, 50 / 125)


def test_piles_count_each_colour_and_are_absent_from_measurements():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(-1, 4, (20_000, 3)), columns=["x", "y", "code"])
    x = rows.x.where(rows.x >= 0).to_numpy()
    piles = find_piles(x, rows.y.to_numpy(float), rows.code.to_numpy())
    expected = pd.crosstab([rows.x, rows.y], rows.code).drop(-1)
    assert (expected.loc[[*zip(piles.x, piles.y, strict=True)]] == piles.counts).all(axis=None)
    assert len(piles.x) == len(expected)
    assert find_piles(*random.normal(size=(2, 500)), np.zeros(500, int)) is None


def oklab(color, background):
    """Return a dot's colour on the map in Ottosson's Oklab, times 100."""
    mixed = 0.75 * np.array(color.getRgbF()[:3]) + 0.25 * np.array(background.getRgbF()[:3])
    linear = np.where(mixed > 0.04045, ((mixed + 0.055) / 1.055) ** 2.4, mixed / 12.92)
    to_cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
    to_lab = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
    return 100 * np.array(to_lab) @ np.cbrt(np.array(to_cones) @ linear)


def test_the_first_ten_colours_are_far_apart_and_given_ones_stay(qapp):
    assert sorted(COLOR_ORDER) == [*range(len(theme.CLUSTER_COLORS))]
    for scheme in (theme.LIGHT, theme.DARK):
        surface = theme.shade_color(0, scheme)
        dots = [oklab(theme.palette_color(i), surface) for i in colors_of([Look()] * 10)]
        assert min(np.linalg.norm(a - b) for a, b in combinations(dots, 2)) > 10
    assert colors_of([Look(color=place) for place in range(6)]) == (0, 1, 2, 3, 4, 5)
    assert len(set(colors_of([Look(color=9), *[Look()] * 44]))) == 45


def test_the_word_for_the_rows_reaches_the_headline_notices_rules_and_new_data(penguins):
    space, labels = penguins.space, penguins.result.labels
    assert space.settings.fold.text() == "Advanced"  # though Auto has adapted the distance
    penguins.document.edit_recipe("What the rows are", rows_are="birds")
    penguins.tab(space.views, "Explain")
    penguins.settle(scores=True)
    assert np.array_equal(penguins.result.labels, labels)
    assert space.headline.detail.text() == "342 of 344 birds, 2 left out"
    assert penguins.notices["left-out"].text.startswith("2 birds have no values")
    assert all(fit.endswith(" birds.") for own in space.explain.rules.rules for _, fit in own)
    penguins.act("New data", penguins.result.source.input.files[0])
    dialog = penguins.window.findChild(NewDataDialog)
    assert dialog.append.text() == "Append to the earlier 344 birds"
    dialog.reject()
