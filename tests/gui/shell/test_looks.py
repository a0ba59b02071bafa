"""The appearance, the map's opening view, panels that fill the window, and saved figures."""

import xml.etree.ElementTree as ET
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from kmeans_gui.base import theme
from kmeans_gui.base.appearance import chosen_appearance
from kmeans_gui.plots.saving.page import FigurePage
from tests.gui.driver import LEFT


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].copy()


def test_the_view_menu_chooses_light_dark_or_the_systems_colours(penguins):
    for name, colors in (("Dark", theme.DARK), ("Light", theme.LIGHT), ("Dark", theme.DARK)):
        penguins.act(name)
        assert chosen_appearance() == name
        assert penguins.space.map.scatter.picture().pixelColor(0, 0).name() == colors.surface
        assert penguins.window.grab().toImage().pixelColor(2, 400).name() == colors.window
    penguins.act("As the system")
    assert theme.colors() == theme.LIGHT


def test_a_panel_fills_the_window_and_gives_the_room_back(penguins):
    space = penguins.space
    before = space.tables.size()
    QTest.mouseDClick(space.tables.bar, LEFT, pos=space.tables.bar.tabRect(0).center())
    penguins.settle()
    assert space.tables.width() > 1_300 and space.tables.height() > 550
    penguins.click(space.maximizer.button)
    assert space.tables.size() == before
    dict(space.maximize_entries())["Map"]()
    penguins.tab(space.views, "Explain")
    penguins.tab(space.views, "Map")
    assert not space.choose_k.isVisible() and not space.tables.isVisible()
    penguins.act("Clusters")
    assert space.tables.isVisible() and space.choose_k.isVisible()


def test_one_far_row_does_not_empty_the_map_and_badges_stay_apart(studio, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(50, 5, (300, 2)), columns=["a", "b"])
    frame.loc[0, "a"] = -700.5
    frame.to_csv(tmp_path / "far.csv", index=False)
    studio.open(tmp_path / "far.csv")
    studio.set_k(9)
    scatter = studio.space.map.scatter
    assert scatter.beyond == 1 and scatter.view.viewRect().width() < 60
    QTest.keyClick(scatter, Qt.Key.Key_Home)
    scatter.marks.show_centers(scatter.marks.centers)  # ends their glide
    scatter.grab()
    assert scatter.view.viewRect().width() > 700 and len(scatter.marks.badges) == 9
    assert (
        min(QLineF(a, b).length() for a, b in combinations(scatter.marks.badges.values(), 2)) > 23
    )


def test_a_picture_has_the_chosen_size_and_is_on_white_in_a_dark_window(penguins, tmp_path):
    penguins.act("Dark")
    scatter = penguins.space.map.scatter
    before = pixels(scatter.grab().toImage())
    dialog = scatter.ask_and_save()
    penguins.pick(dialog.sizes, (85, 75))
    penguins.pick(dialog.resolution, 600)
    dialog.grey.click()
    penguins.answers = [tmp_path / "map.png"]
    dialog.save.click()
    image = QImage(tmp_path / "map.png")
    assert (image.width(), image.height()) == pytest.approx((2_008, 1_772), abs=1)
    assert image.dotsPerMeterX() == round(600 / 0.0254)
    assert image.pixelColor(1, 1).name() == "#ffffff"
    assert np.ptp(pixels(image), axis=1).max() == 0
    penguins.settle()
    assert (pixels(scatter.grab().toImage()) != before).mean() < 0.02
    assert scatter.ask_and_save().page == FigurePage(85, 75, 600, "Rows by cluster", grey=True)


def test_a_drawing_has_a_shape_for_each_row_and_a_legend(studio, tmp_path):
    groups = np.arange(4_000)[:, None] % 2 * 9
    values = np.random.default_rng(0).normal(20 + groups, 1, (4_000, 2))
    pd.DataFrame(values, columns=["a", "b"]).to_csv(tmp_path / "many.csv", index=False)
    studio.open(tmp_path / "many.csv")
    studio.document.rename(0, "<b>Low & slow")
    studio.settle()
    scatter, page = studio.space.map.scatter, FigurePage(170, 110, title="Two <groups>")
    svg = ET.fromstring(scatter.encoded(".svg", page))
    tags = [element.tag.split("}")[1] for element in svg.iter()]
    assert "image" not in tags and tags.count("circle") >= 4_000
    assert {"<b>Low & slow", "Two <groups>"} <= {(e.text or "").strip() for e in svg.iter()}
    assert float(svg.get("width").removesuffix("mm")) == pytest.approx(170, abs=0.3)
    pdf = scatter.encoded(".pdf", page)
    assert b"/MediaBox [0 0 482" in pdf and b"/Subtype /Image" not in pdf
