"""Saves projects, and asks before losing unsaved work or overwriting another window's save."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.store.project import PROJECT_SUFFIX, save_project
from kmeans_gui.commands.recent import remember
from kmeans_gui.commands.shelf import SetUpStore
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.document.sources import Stamp, stamp_of
from kmeans_gui.widgets.file_dialogs import ask, ask_where_to_save

Then = Callable[[], None]


class _ChangedOnDisk(UserError):
    pass


class Saving:
    def __init__(self, window: QWidget, document: Document, shelf: SetUpStore) -> None:
        self._window, self._document, self._shelf = window, document, shelf
        # Each file's version stamp when this window last read or wrote it, to detect changes by
        # others.
        self.seen: dict[Path, Stamp | None] = {}

    def leave(self, then: Then) -> None:
        """Call `then` once all work on the open file is saved or given up."""
        table = self._document.source_table
        others = join_names(self._shelf.unsaved_beside(table)) if table else ""
        if not others:
            self.offer_to_save(then)
            return
        warning = f"Your set-up for {others} will be lost. To keep it, go back there and save."
        if self._document.modified:
            self.offer_to_save(then, f" A project holds only the table on screen. {warning}")
        elif ask(self._window, "Some of your work is not saved.", warning, "Don't save"):
            then()

    def offer_to_save(self, then: Then, warning: str = "") -> None:
        """Call `then` once the work on screen is saved or given up."""
        answer: str | None = "Don't save"
        if self._document.modified:
            detail = f"Your settings, names and pinned runs will be lost otherwise.{warning}"
            answer = ask(self._window, "Save your work as a project?", detail, "Save", "Don't save")
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def save(self, then: Then | None = None) -> None:
        if path := self._document.project_path:
            self._save_to(path, then, may_replace=False)
        else:
            self.save_as(then)

    def save_as(self, then: Then | None = None) -> None:
        formats = {"K-Means Studio project": PROJECT_SUFFIX}
        if target := ask_where_to_save(self._window, "Save project", self._document.stem, formats):
            # Allow overwriting, since the file dialog has already asked the user about it.
            self._save_to(target.path, then, may_replace=True)

    def _save_to(self, path: Path, then: Then | None, *, may_replace: bool) -> None:
        document = self._document

        def start() -> None:
            project, state = document.as_project(), document.state

            # Check and update the file's version stamp on the worker. It runs one write at a time,
            # so this window's previous save is never mistaken for a change by another program.
            def work(job: Job) -> None:
                if not may_replace and stamp_of(path) not in (None, self.seen.get(path)):
                    raise _ChangedOnDisk(f"{path.name} was changed by another window or program.")
                save_project(project, path, job)
                self.seen[path] = stamp_of(path)

            def saved(_: None) -> None:
                remember(path)
                document.messages.confirm("saved", f"Saved {path.name}.")
                if document.source_table is project.table:
                    document.project_path = path
                # Mark the work as saved only if the user changed nothing during the save.
                if document.state is state:
                    document.mark_saved(project.view)
                    if then and not document.modified:
                        then()

            def failed(error: UserError) -> None:
                if isinstance(error, _ChangedOnDisk) and document.source_table is project.table:
                    self._ask_which_to_keep(str(error), path, then)
                else:
                    document.messages.tell_error("event", error)

            document.jobs.start(f"write {path}", "file", work, saved, title="Saving", failed=failed)

        document.when_settled(start)

    def _ask_which_to_keep(self, problem: str, path: Path, then: Then | None) -> None:
        detail = "If you replace it, those changes are lost. Save as keeps both."
        answer = ask(self._window, problem, detail, "Save as…", "Replace it")
        if answer == "Replace it":
            self._save_to(path, then, may_replace=True)
        elif answer:
            self.save_as(then)
