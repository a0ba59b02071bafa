"""Every action, with its menu, its shortcut and its place on the tool bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QMenu, QSizePolicy, QWidget

from kmeans_gui.base import text, theme
from kmeans_gui.base.assets import SAMPLES
from kmeans_gui.commands.recent import recent_files
from kmeans_gui.dialogs.help import HelpWindow, show_about

if TYPE_CHECKING:
    from kmeans_gui.shell.controller import Controller

Key = QKeySequence.StandardKey
Need = Literal["nothing", "table", "result"]


def _after_typing(act: Callable[[], object]) -> None:
    """A name or a number that is typed but not yet entered counts, as on leaving its box."""
    if isinstance(box := QApplication.focusWidget(), QLineEdit | QAbstractSpinBox):
        box.clearFocus()
        if box.isVisible():
            box.setFocus()
    act()


class Menus(QObject):
    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._controller, self._window = controller, controller.window
        self._document = controller.document
        self._needs: dict[QAction, Need] = {}
        self.actions: dict[str, QAction] = {}  # by their plain names, such as "Export"
        file, edit, view, results, help_menu = self._window.menus
        self._fill_file(file)
        self._fill_edit(edit)
        self._fill_view(view)
        self._fill_results(results)
        self._fill_help(help_menu)
        self._make_tool_bar()
        for signal in (self._document.edited, self._document.result_changed):
            signal.connect(self._enable)
        self._enable()

    def show_correlations(self) -> None:
        from kmeans_gui.dialogs.correlations import CorrelationsDialog

        if self._document.result:
            CorrelationsDialog(self._window, self._document.result).open()

    def _fill_file(self, menu: QMenu) -> None:
        opening, add = self._controller.opening, partial(self._add, menu)
        add("&Open…", opening.browse, Key.Open, icon="open")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        samples = menu.addMenu("Open sa&mple")
        for sample in SAMPLES:
            self._add(samples, sample.title, partial(opening.open_file, sample.path))
        add("&Paste a table", opening.paste, Key.Paste)
        add("&Import options…", opening.correct_reading, "Ctrl+I", "table")
        menu.addSeparator()
        add("&Save", opening.save, Key.Save, "table", icon="save")
        add("Save &as…", opening.save_as, "Ctrl+Shift+S", "table")
        menu.addSeparator()
        add("&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_edit(self, menu: QMenu) -> None:
        stack, add = self._document.undo_stack, partial(self._add, menu)
        for name, action, key, icon in (
            ("Undo", stack.createUndoAction(self), Key.Undo, "undo"),
            ("Redo", stack.createRedoAction(self), Key.Redo, "redo"),
        ):
            action.setShortcuts(key)
            action.setIcon(theme.icon(icon))
            action.setIconText(name)
            action.setToolTip(name)  # the step's text may hold a column's name, and tips are HTML
            menu.addAction(action)
            self.actions[name] = action
        menu.addSeparator()
        add(
            "&Find a column",
            lambda: self._controller.workspace.columns.search.setFocus(),
            Key.Find,
            "table",
        )
        add("One cluster &more", partial(self._step_k, 1), "Ctrl+Up", "result")
        add("One cluster fe&wer", partial(self._step_k, -1), "Ctrl+Down", "result")
        add("Re&name cluster", lambda: self._controller.workspace.rename_cluster(), "F2", "result")
        add("&Pin to compare", self._pin, "Ctrl+P", "result", icon="pin")
        menu.addSeparator()
        add("&Stop, or clear the selection", self._stop, "Esc")

    def _fill_view(self, menu: QMenu) -> None:
        titles = ("&Map", "&Explain", "&Compare", "&Steps", "C&lusters", "&Data")
        for number, title in enumerate(titles, start=1):
            self._add(menu, title, partial(self._show_tab, title), f"Ctrl+{number}", "table")
        menu.addSeparator()
        self._add(menu, "Co&rrelations…", self.show_correlations, "", "result")

    def _fill_results(self, menu: QMenu) -> None:
        outputs, add = self._controller.outputs, partial(self._add, menu)
        add("&Export…", outputs.export, "Ctrl+E", "result", icon="export")
        add("&Report…", outputs.report, "Ctrl+R", "result", icon="report")
        menu.addSeparator()
        add("&Apply to file…", outputs.apply, "Ctrl+L", "result", icon="apply")
        add("Save &model…", outputs.save_model, "", "result")
        add("Apply a &saved model…", outputs.apply_saved)
        menu.addSeparator()
        add("S&QL…", outputs.show_sql, "", "result")
        add("&Copy as command", outputs.copy_command, "Ctrl+Shift+C", "result")

    def _fill_help(self, menu: QMenu) -> None:
        self._add(menu, "&Tour and manual", lambda: HelpWindow(self._window).show(), "F1")
        about = self._add(menu, "&About", partial(show_about, self._window))
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _make_tool_bar(self) -> None:
        self.tool_bar = bar = self._window.addToolBar("Tools")
        bar.setMovable(False)
        bar.setIconSize(QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        for name in (
            "Open",
            "Save",
            "|",
            "Undo",
            "Redo",
            "|",
            "Pin to compare",
            " ",
            "Apply to file",
            "Report",
            "Export",
        ):
            if name == "|":
                bar.addSeparator()
            elif name == " ":
                spacer = QWidget()
                spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
                bar.addWidget(spacer)
            else:
                bar.addAction(self.actions[name])

    def _add(
        self, menu: QMenu, title: str, act: Callable[[], object], key: Key | str = "",
        need: Need = "nothing", *, icon: str = "",
    ) -> QAction:  # fmt: skip
        name = title.replace("&", "").removesuffix("…")
        action = self.actions[name] = menu.addAction(title)
        action.setIconText(name)
        action.setShortcut(QKeySequence(key))
        action.triggered.connect(lambda: _after_typing(act))
        if icon:
            action.setIcon(theme.icon(icon))
            shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{name} ({shortcut})")
        self._needs[action] = need
        return action

    def _enable(self) -> None:
        met = {"nothing": True, "table": self._document.table, "result": self._document.result}
        for action, need in self._needs.items():
            action.setEnabled(met[need] is not None)
        self.tool_bar.setVisible(self._document.table is not None)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(text.caption(path.name, 60), partial(self._window.open_file, path))
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    def _show_tab(self, title: str) -> None:
        name, workspace = title.replace("&", ""), self._controller.workspace
        tabs = workspace.tables if name in ("Clusters", "Data") else workspace.views
        tabs.show_tab(name)
        tabs.bar.setFocus()

    def _stop(self) -> None:
        if not self._document.jobs.busy("file"):  # a stray Esc must not cost an export
            self._document.cancel()
        self._document.clear_selection()

    def _step_k(self, step: int) -> None:
        self._controller.workspace.settings.k.stepBy(step)

    def _pin(self) -> None:
        def pin() -> None:
            self._document.pin()
            said = "Pinned. Change a setting, then open Compare to see what it did."
            self._document.messages.confirm("pinned", said)

        self._document.when_settled(pin)
