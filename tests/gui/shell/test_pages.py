"""The switch between the window's pages."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def test_a_table_opens_on_explore_and_a_project_on_its_page(penguins, tmp_path):
    pages, buttons = penguins.controller.pages, penguins.controller.menus.page_buttons
    assert penguins.space.isVisible() and buttons["Explore"].isChecked()
    penguins.click(buttons["Data"])
    assert pages.by_title["Data"].rows.view.rows.rowCount() == 344
    penguins.act("Save", tmp_path / "birds.kmeans")
    penguins.window.activateWindow()
    penguins.settle()
    QTest.keyClick(penguins.window, Qt.Key.Key_F7)
    assert penguins.space.isVisible() and buttons["Explore"].isChecked()
    penguins.open(tmp_path / "birds.kmeans")
    assert pages.by_title["Data"].isVisible() and buttons["Data"].isChecked()
    penguins.act("Explain")
    assert penguins.space.explain.isVisible()
