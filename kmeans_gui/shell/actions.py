"""Declares every menu action of the window, with its shortcut and when it is enabled.

To add one, write an `Action` in its menu below. Name it in `TOOL_BAR` if it belongs there too.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from kmeans_gui.base.appearance import APPEARANCES, choose_appearance, chosen_appearance
from kmeans_gui.base.assets import SAMPLES
from kmeans_gui.commands.new_data import NewData
from kmeans_gui.commands.opening import OpenCommands
from kmeans_gui.commands.outputs import Outputs
from kmeans_gui.commands.recent import recent_files
from kmeans_gui.commands.saving import Saving
from kmeans_gui.dialogs.help import HelpWindow, show_about
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.figure_dialogs import ask_row_word
from kmeans_gui.shell.menus import Action, DynamicMenu, Entry, RadioMenu, Spacer

if TYPE_CHECKING:  # importing Pages at run time would load pyqtgraph and slow start-up
    from kmeans_gui.shell.pages import Pages
    from kmeans_gui.shell.workspace import Workspace

_StandardKey, _MenuRole = QKeySequence.StandardKey, QAction.MenuRole

TOOL_BAR = (
    "Open", "Save", Spacer.LINE, "Undo", "Redo", Spacer.STRETCH, Spacer.PAGES, Spacer.STRETCH,
    "New data", "Report", "Export",
)  # fmt: skip
_TABS = {
    "Map": "M",
    "Explain": "E",
    "Compare": "C",
    "Steps": "S",
    "Clusters": "l",
    "Rows": "w",
    "Hierarchy": "H",
}


def menu_entries(
    window: QWidget,
    document: Document,
    opening: OpenCommands,
    saving: Saving,
    outputs: Outputs,
    new_data: NewData,
    pages: Callable[[], "Pages"],
) -> dict[str, list[Entry]]:
    def workspace() -> "Workspace":
        return pages().explore

    def recent() -> list[tuple[str, Callable[[], None]]]:
        return [(path.name, partial(opening.open_file, path)) for path in recent_files()]

    def samples() -> list[tuple[str, Callable[[], None]]]:
        return [(sample.title, partial(opening.open_file, sample.path)) for sample in SAMPLES]

    def maximize_entries() -> list[tuple[str, Callable[[], None]]]:
        return workspace().maximize_entries() if document.table else []

    def step_k(step: int) -> None:
        workspace().settings.k.stepBy(step)

    def show_tab(title: str) -> None:
        workspace().show_tab(title)

    undo = document.undo_stack
    return {
        "File": [
            Action("Open", "O", opening.browse, _StandardKey.Open, icon="open", asks=True),
            Action("Open database", "b", opening.browse_database, "Ctrl+Shift+O", asks=True),
            DynamicMenu("Open recent", "r", recent),
            DynamicMenu("Open sample", "m", samples),
            Action("Paste a table", "P", opening.paste, _StandardKey.Paste),
            Action("New data", "N", new_data.browse, "Ctrl+D", "result", "refresh", asks=True),
            Action("Import options", "I", opening.correct_reading, "Ctrl+I", "table", asks=True),
            Spacer.LINE,
            Action("Save", "S", saving.save, _StandardKey.Save, "table", "save"),
            Action("Save as", "a", saving.save_as, "Ctrl+Shift+S", "table", asks=True),
            Spacer.LINE,
            Action("Quit", "Q", window.close, "Ctrl+Q", role=_MenuRole.QuitRole),
        ],
        "Edit": [
            Action("Undo", "U", undo.createUndoAction(window), _StandardKey.Undo, icon="undo"),
            Action("Redo", "R", undo.createRedoAction(window), _StandardKey.Redo, icon="redo"),
            Spacer.LINE,
            Action(
                "Find a column or row",
                "F",
                lambda: pages().start_search(),
                _StandardKey.Find,
                "table",
            ),
            Action("One cluster more", "m", partial(step_k, 1), "Ctrl+Up", "result"),
            Action("One cluster fewer", "w", partial(step_k, -1), "Ctrl+Down", "result"),
            Action("Rename cluster", "n", lambda: workspace().rename_cluster(), "F2", "result"),
            Action(
                "What the rows are",
                "h",
                partial(ask_row_word, window, document),
                needs="result",
                asks=True,
            ),
            Action("Pin to compare", "P", partial(_pin, document), "Ctrl+P", "result", "pin"),
            Spacer.LINE,
            Action("Stop, or clear the selection", "S", partial(_stop, document), "Esc"),
        ],
        "View": [
            *(
                Action(title, mnemonic, partial(show_tab, title), f"Ctrl+{number}", "table")
                for number, (title, mnemonic) in enumerate(_TABS.items(), start=1)
            ),
            Spacer.LINE,
            Action("Scores", "o", partial(show_tab, "Scores"), needs="result"),
            Action("Correlations", "r", outputs.show_correlations, needs="result", asks=True),
            Spacer.LINE,
            DynamicMenu("Fill the window with", "F", maximize_entries),
            RadioMenu("Appearance", "p", APPEARANCES, chosen_appearance(), choose_appearance),
        ],
        "Results": [
            Action("Export", "E", outputs.export, "Ctrl+E", "result", "export", asks=True),
            Action("Report", "R", outputs.report, "Ctrl+R", "result", "report", asks=True),
            Spacer.LINE,
            Action("Apply to file", "A", outputs.apply, "Ctrl+L", "result", "apply", asks=True),
            Action("Typing tool", "T", outputs.typing_tool, needs="result", asks=True),
            Action("Save model", "m", outputs.save_model, needs="result", asks=True),
            Action("Apply a saved model", "s", outputs.apply_saved, asks=True),
            Spacer.LINE,
            Action("SQL", "Q", outputs.show_sql, needs="result", asks=True),
            Action("Copy as command", "C", outputs.copy_command, "Ctrl+Shift+C", "result"),
        ],
        "Help": [
            Action("Tour and manual", "T", lambda: HelpWindow(window).show(), "F1"),
            Action("About", "A", partial(show_about, window), role=_MenuRole.AboutRole),
        ],
    }


def _stop(document: Document) -> None:
    # Esc is easily hit by mistake, so it never stops a file being written.
    if not document.jobs.busy("file"):
        document.cancel()
    document.focus.clear_selection()


def _pin(document: Document) -> None:
    def pin() -> None:
        document.pin()
        said = "Pinned. Change a setting, then open Compare to see what it did."
        document.messages.confirm("pinned", said)

    document.when_settled(pin)
