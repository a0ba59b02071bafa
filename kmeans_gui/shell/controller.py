"""Connects a window to its document, commands and menus."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from kmeans_core.base.notices import Fix
from kmeans_core.base.wording import APP_NAME
from kmeans_core.present.sentences import table_title
from kmeans_core.store.model_file import MODEL_SUFFIX
from kmeans_core.tables.inputs import Input
from kmeans_gui.commands.new_data import NewData
from kmeans_gui.commands.opening import OpenCommands
from kmeans_gui.commands.outputs import Outputs
from kmeans_gui.commands.recovery import Recovery
from kmeans_gui.commands.saving import Saving
from kmeans_gui.commands.shelf import SetUpStore
from kmeans_gui.document.document import Document
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.shaping.step_editor import StepEditor
from kmeans_gui.shell.actions import TOOL_BAR, menu_entries
from kmeans_gui.shell.main_window import MainWindow
from kmeans_gui.shell.menus import Menus
from kmeans_gui.widgets.file_dialogs import ask
from kmeans_gui.widgets.status import Status

if TYPE_CHECKING:  # importing Pages at run time would load pyqtgraph and slow start-up
    from kmeans_gui.shell.pages import Pages
    from kmeans_gui.shell.workspace import Workspace


class Controller(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.window = window
        self._may_close = False
        self.document = document = Document(self)
        shelf = SetUpStore()
        self.saving = Saving(window, document, shelf)
        self.opening = OpenCommands(window, document, self.saving, shelf)
        self.outputs = Outputs(window, document)
        self.new_data = NewData(window, document, self.opening, self.saving)
        self.recovery = Recovery(document, shelf)
        self.start_notices, self.status = NoticeBar(document), Status(document)
        window.start.notices.addWidget(self.start_notices)
        window.add_status(self.status)
        entries = menu_entries(
            window,
            document,
            self.opening,
            self.saving,
            self.outputs,
            self.new_data,
            lambda: self.pages,
        )
        self.menus = Menus(window, document, entries, TOOL_BAR)

        window.browse_requested.connect(self.opening.browse)
        window.open_requested.connect(lambda paths: self.open_file(*paths))
        window.closing.connect(lambda event: event.setAccepted(self._shut_down()))
        document.about_to_open.connect(lambda: window.pages.setCurrentWidget(self.pages))
        document.fix_requested.connect(self._fix)
        # Every open and save posts a message, so this keeps the title up to date.
        document.messages.changed.connect(self._show_title)
        document.modified_changed.connect(self._show_title)

    @cached_property
    def pages(self) -> "Pages":
        """Create the pages on first use, so that a file can be read while pyqtgraph loads."""
        from kmeans_gui.shell.pages import Pages

        pages = Pages(self.document)
        self.window.pages.addWidget(pages)
        self.menus.add_pages(pages.switch_actions())
        return pages

    @property
    def workspace(self) -> "Workspace":
        return self.pages.explore

    def open_file(self, *paths: Path) -> None:
        if len(paths) == 1 and paths[0].suffix.lower() == MODEL_SUFFIX:
            self.outputs.apply_saved(paths[0])
        else:
            self.opening.open_file(*paths)

    def _shut_down(self) -> bool:
        """Ask about unsaved work, and return whether the window may close.

        If so, stop the workers.
        """
        question = "A file is still being written."
        detail = "If you close now, it is not written. An older file of that name stays whole."
        writing = self.document.writing
        if not self._may_close and (
            not writing or ask(self.window, question, detail, "Close anyway")
        ):
            self.saving.leave(self._allow_closing)
        if self._may_close:
            self.document.jobs.close()
            self.recovery.close()
        return self._may_close

    def _allow_closing(self) -> None:
        """Close the window, once its work is saved or given up.

        If this runs inside the close event, Qt ignores `close`, and that event closes the window.
        """
        self._may_close = True
        self.window.close()

    def _show_title(self) -> None:
        if table := self.document.source_table:
            project = self.document.project_path
            name = (project.name if project else table_title(table)).replace("[*]", "[*][*]")
            self.window.setWindowTitle(f"{name}[*] – {APP_NAME}")
            self.window.setWindowModified(self.document.modified)

    def _fix(self, fix: Fix, source: Input | None) -> None:
        if fix.target == "reading":
            self.opening.reread(source, **fix.changes)
            return
        actions: dict[str, Callable[[], None]] = {
            "import-options": partial(self.opening.correct_reading, source),
            "connect-database": partial(self.opening.connect_database, source),
            "export-csv": partial(self.outputs.export, as_csv=True),
            "open-written": self.outputs.open_written,
            "open-folder": partial(self.outputs.open_written, folder=True),
            "correlations": self.outputs.show_correlations,
            "check-summary": StepEditor(self.window, self.document).change_summary,
            "discard": self.recovery.discard,
            "refit": self.document.refit,
            "recover": self._recover,
        }
        actions[fix.changes["name"]]()

    def _recover(self) -> None:
        if backup := self.recovery.on_offer:
            self.opening.recover(backup, self.recovery.end_offer)
