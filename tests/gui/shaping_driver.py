"""Works the Data page, its menus and its dialogs as a user would."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QMenu

from tests.gui.driver import LEFT, spin, wait_until

CONTROL, NO_KEYS = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


class Shaper:
    """`gestures` counts its clicks."""

    def __init__(self, studio):
        self.studio, self.document, self.gestures = studio, studio.document, 0
        self.page = studio.controller.pages.by_title["Data"]
        self.view = self.page.rows.view

    @property
    def chips(self):
        return [(chip.change.accessibleName(), chip.count.text()) for chip in self.page.steps.chips]

    @property
    def dialog(self):
        """The open dialog, once its preview is there."""
        (found,) = (d for d in self.studio.window.findChildren(QDialog) if d.isVisible())
        self.studio.settle()
        wait_until(lambda: not getattr(found, "checking", False))
        return found

    def click(self, widget, place=None):
        self.gestures += 1
        self.studio.click(widget, place)

    def show(self, page="Data"):
        self.click(self.studio.controller.menus.page_buttons[page])

    def add(self, kind):
        self.click(self.page.steps.buttons[kind])

    def ok(self):
        self.click(self.dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))

    def choose(self, *path):
        """In the open menu, and then in its submenus."""
        menu = QApplication.activePopupWidget()
        for words in path:
            assert isinstance(menu, QMenu)
            action = {action.text(): action for action in menu.actions()}[words]
            submenu = action.menu()
            self.click(menu, menu.actionGeometry(action).center())
            if submenu:
                wait_until(submenu.isVisible, 5)
                menu = submenu

    def header(self, name, *path):
        section = self._section(name)
        self.view.scrollTo(self.view.rows.index(0, section))
        self.click(self.view.header.viewport(), self.view.header.button(section).center())
        self.choose(*path)

    def cell(self, line, name, *path):
        index = self.view.rows.index(line, self._section(name))
        self.view.scrollTo(index)
        self._right_click(self.view, self.view.visualRect(index).center(), path)

    def select_columns(self, *names):
        view = self.studio.space.columns.list
        for place, name in enumerate(names):
            keys = CONTROL if place else NO_KEYS
            QTest.mouseClick(view.viewport(), LEFT, keys, self._line_of(name))
            self.gestures += 1

    def column_menu(self, names, *path):
        self.select_columns(*names)
        self._right_click(self.studio.space.columns.list, self._line_of(names[-1]), path)

    def tick(self, ticks, *keys):
        for key in keys:
            ticks.lines.scrollToItem(ticks.items[key])
            self.click(
                ticks.lines.viewport(), ticks.lines.visualItemRect(ticks.items[key]).center()
            )

    def notice(self, name, button):
        bar = self.page.notices if self.page.isVisible() else self.studio.space.notices
        assert name in self.studio.notices
        self.studio.press_in(bar, name, button, self.click)

    def _line_of(self, name):
        view = self.studio.space.columns.list
        index = view.columns.index(view.columns.names.index(name))
        view.scrollTo(index)
        return QPoint(60, view.visualRect(index).center().y())

    def _section(self, name):
        return 1 + [column.name for column in self.document.table.columns].index(name)

    def _right_click(self, view, place, path):
        self.gestures += 1
        reason, viewport = QContextMenuEvent.Reason.Mouse, view.viewport()
        QApplication.sendEvent(
            viewport, QContextMenuEvent(reason, place, viewport.mapToGlobal(place))
        )
        spin()
        self.choose(*path)
