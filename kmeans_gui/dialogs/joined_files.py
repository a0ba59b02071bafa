"""Asks for new files for the tables that a model joins, before it labels new data."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from kmeans_core.base.wording import shortened
from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.widgets.controls import OneLine, label, tool_button
from kmeans_gui.widgets.file_dialogs import ask_for_table


class JoinedFileList(QFrame):
    """Lists joined tables, each with a button to choose its file. Stored ones need none."""

    changed = Signal()

    def __init__(self, names: Sequence[str], held: Collection[str]) -> None:
        super().__init__()
        self.files: dict[str, Path] = {}
        self._required = {name for name in names if name not in held}
        self._shown = {
            n: OneLine("As before" if n in held else "No file yet", "muted") for n in names
        }
        self.buttons = {
            name: tool_button("Choose a file…", partial(self._ask, name), role="link")
            for name in names
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        for line, name in enumerate(names):
            widgets = label(f"+ {shortened(name)}"), self._shown[name], self.buttons[name]
            for section, widget in enumerate(widgets):
                grid.addWidget(widget, line, section)

    @property
    def is_complete(self) -> bool:
        return self._required <= self.files.keys()

    def choose(self, name: str, path: Path) -> None:
        self.files[name] = path
        self._shown[name].say(path.name, str(path))
        self.changed.emit()

    def _ask(self, name: str) -> None:
        if path := ask_for_table(self.window(), f"The file for {name}"):
            self.choose(name, path)


class JoinedFilesDialog(OptionsDialog):
    def __init__(self, parent: QWidget, names: Sequence[str], held: Collection[str]) -> None:
        super().__init__(parent, "Joined tables", "Continue")
        self.tables = JoinedFileList(names, held)
        self.lay_out(480, 0, label("The clusters need the columns of these tables."), self.tables)
        self.tables.changed.connect(lambda: self.go.setEnabled(self.tables.is_complete))
        self.go.setEnabled(self.tables.is_complete)
