"""Builds the menus and the tool bar from declared actions, and enables each when it can run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Literal

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.shell.main_window import MainWindow
from kmeans_gui.widgets.controls import boxed, row

Need = Literal["nothing", "table", "result"]


class Spacer(Enum):
    LINE = auto()
    STRETCH = auto()  # tool bar only: pushes the following buttons to the right
    PAGES = auto()  # tool bar only: where the Data, Explore and Summary buttons go


@dataclass(frozen=True)
class Action:
    name: str
    mnemonic: str  # the letter of the name that is underlined in its menu
    # The function that the action calls, or a ready-made QAction such as Undo, which keeps its own
    # text and enabled state.
    run: Callable[[], object] | QAction
    key: QKeySequence.StandardKey | str = ""
    needs: Need = "nothing"
    icon: str = ""
    asks: bool = False  # whether the action opens a dialog, and so has "…" after its name
    role: QAction.MenuRole = QAction.MenuRole.NoRole  # macOS moves Quit and About by their roles


@dataclass(frozen=True)
class DynamicMenu:
    """A submenu that is rebuilt from `lines` each time that it opens."""

    name: str
    mnemonic: str
    lines: Callable[[], Iterable[tuple[str, Callable[[], object]]]]


@dataclass(frozen=True)
class RadioMenu:
    """A submenu of exclusive options, of which exactly one is ticked."""

    name: str
    mnemonic: str
    options: Sequence[str]
    current: str
    choose: Callable[[str], object]


Entry = Action | DynamicMenu | RadioMenu | Spacer


class Menus(QObject):
    def __init__(
        self,
        window: MainWindow,
        document: Document,
        entries: Mapping[str, Sequence[Entry]],
        tools: Sequence[str | Spacer],
    ) -> None:
        """Fill the menus with `entries`, by menu title, and the tool bar with the named `tools`."""
        super().__init__(window)
        self._document = document
        self._needs: dict[QAction, Need] = {}
        self.actions: dict[str, QAction] = {}  # the actions by name, such as "Export"
        for title, menu in window.menus.items():
            for entry in entries[title]:
                self._add(menu, entry)
        self._view_menu = window.menus["View"]
        self._switch_row = row(margin=2, spacing=2)
        self.page_buttons: dict[str, QToolButton] = {}  # the page buttons by page title
        self.tool_bar = window.addToolBar("Tools")
        self._fill_tool_bar(tools)
        for signal in (document.edited, document.result_changed):
            signal.connect(self._enable)
        self._enable()

    def add_pages(self, pages: Mapping[str, Action]) -> None:
        """Add each page's action, keyed by title, to the tool bar and the View menu."""
        group, line = (
            QActionGroup(self),
            self._view_menu.insertSeparator(self._view_menu.actions()[0]),
        )
        for title, declared in pages.items():
            action = self.actions[declared.name] = group.addAction(self._made(declared))
            action.setCheckable(True)
            action.setIconText(title)
            action.setToolTip(f"{title} ({declared.key})")
            self._view_menu.insertAction(line, action)
            button = self.page_buttons[title] = QToolButton()
            button.setDefaultAction(action)
            self._switch_row.addWidget(button)
        for signal in (self._document.opened, self._document.page_changed):
            signal.connect(self._mark_page)
        self._enable()

    def _mark_page(self) -> None:
        for title, button in self.page_buttons.items():
            button.defaultAction().setChecked(title == self._document.view.page)

    def _add(self, menu: QMenu, entry: Entry) -> None:
        if isinstance(entry, Spacer):
            menu.addSeparator()
        elif isinstance(entry, DynamicMenu):
            submenu = menu.addMenu(_title(entry))
            submenu.aboutToShow.connect(partial(_fill_live, submenu, entry))
        elif isinstance(entry, RadioMenu):
            submenu, group = menu.addMenu(_title(entry)), QActionGroup(self)
            for option in entry.options:
                action = submenu.addAction(f"&{option}", partial(entry.choose, option))
                action.setCheckable(True)
                action.setChecked(option == entry.current)
                self.actions[option] = group.addAction(action)
        else:
            self.actions[entry.name] = self._made(entry)
            menu.addAction(self.actions[entry.name])

    def _made(self, declared: Action) -> QAction:
        if isinstance(run := declared.run, QAction):
            action = run
        else:
            action = QAction(_title(declared) + "…" * declared.asks, self)
            action.triggered.connect(lambda: _commit_typing_and_run(run))
            self._needs[action] = declared.needs
        action.setIconText(declared.name)
        action.setMenuRole(declared.role)
        key = declared.key
        action.setShortcuts(
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
        if declared.icon:
            action.setIcon(theme.icon(declared.icon))
            shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{declared.name} ({shortcut})" if shortcut else declared.name)
        return action

    def _fill_tool_bar(self, tools: Sequence[str | Spacer]) -> None:
        bar = self.tool_bar
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        for tool in tools:
            if isinstance(tool, str):
                bar.addAction(self.actions[tool])
            elif tool is Spacer.LINE:
                bar.addSeparator()
            elif tool is Spacer.PAGES:
                switch = boxed(self._switch_row)
                switch.setProperty("role", "switch")
                bar.addWidget(switch)
            else:
                spacer = QWidget()
                spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
                bar.addWidget(spacer)

    def _enable(self) -> None:
        met = {"nothing": True, "table": self._document.table, "result": self._document.result}
        for action, need in self._needs.items():
            action.setEnabled(met[need] is not None)
        self.tool_bar.setVisible(self._document.table is not None)


def _title(entry: Action | DynamicMenu | RadioMenu) -> str:
    place = entry.name.index(entry.mnemonic)
    return f"{entry.name[:place]}&{entry.name[place:]}"


def _fill_live(menu: QMenu, live: DynamicMenu) -> None:
    menu.clear()
    for name, run in live.lines():
        menu.addAction(text.caption(name, 60), partial(_commit_typing_and_run, run))
    if menu.isEmpty():
        menu.addAction("None yet").setEnabled(False)


def _commit_typing_and_run(run: Callable[[], object]) -> None:
    """Commit any text that is still being typed in the focused field, then call `run`."""
    if isinstance(box := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
        box.clearFocus()
        if box.isVisible():
            box.setFocus()
    run()
