"""Works a cluster's menu by mouse."""

from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QMenu

from kmeans_gui.dialogs.cluster_menu import ClusterMenu
from tests.gui.driver import LEFT, spin, wait_until


def right_click(widget, place):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, widget.mapToGlobal(place))
    QApplication.sendEvent(widget, event)
    spin()
    return QApplication.activePopupWidget()


def header_menu(studio, number):
    header = studio.space.clusters.view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(number - 1) + 20, 10)
    return right_click(header.viewport(), place)


def map_menu(studio, number):
    scatter = studio.space.map.scatter
    center = scatter.view.mapViewToScene(QPointF(*scatter.marks.centers[number - 1]))
    return right_click(scatter.viewport(), scatter.mapFromScene(center))


def choose(studio, menu, *titles):
    """Clicks the entries whose titles start with these, one submenu after another."""
    for title in titles:
        action = next(a for a in menu.actions() if a.isEnabled() and a.text().startswith(title))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        wait_until(lambda menu=menu: QApplication.activePopupWidget() is not menu, 10)
        menu = QApplication.activePopupWidget()
    assert menu is None
    studio.settle()


def edit(studio, number, *titles):
    choose(studio, header_menu(studio, number), *titles)


def answer(studio, words):
    """Types into the open dialog, or the header's own field, and confirms."""
    if (dialog := QApplication.activeModalWidget()) is None:
        studio.type(studio.space.clusters.editor, words)
        return
    dialog.focusWidget().selectAll()
    QTest.keyClicks(dialog.focusWidget(), words)
    studio.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))


def edit_at_random(studio, random):
    """Any entry of any cluster's menu. It does not wait, so the next action meets a running fit."""
    if studio.result is None:
        return
    menu = ClusterMenu(studio.document, random.randrange(studio.result.k), studio.window)
    submenus = {submenu.menuAction(): submenu for submenu in menu.findChildren(QMenu)}
    if entries := [action for action in menu.actions() if action.isEnabled() and action.text()]:
        action = random.choice(entries)
        (random.choice(submenus[action].actions()) if action in submenus else action).trigger()
    if dialog := QApplication.activeModalWidget():
        QTest.keyClicks(dialog.focusWidget(), random.choice(["Loyal", "<b>&", " "]))
        dialog.accept()
    menu.deleteLater()
