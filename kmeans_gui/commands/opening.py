"""Opening tables and projects, and saving projects, without ever losing work in silence."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.prepare.defaults.advice import Advice, carried_over
from kmeans_core.store.project import PROJECT_SUFFIX, Project, save_project
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.options import ReadOptions
from kmeans_gui.commands.recent import remember
from kmeans_gui.dialogs.import_options import ImportDialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.sources import Source
from kmeans_gui.widgets.file_dialogs import ask, ask_where_to_save, ask_which_to_open, dropped_file


class Opening:
    def __init__(self, window: QWidget, document: Document) -> None:
        self._window, self._document = window, document

    def browse(self) -> None:
        suffixes = (*READ_SUFFIXES, PROJECT_SUFFIX)
        if path := ask_which_to_open(self._window, "Open", "Tables and projects", suffixes):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        self._open(Source(path.absolute()))

    def paste(self) -> None:
        clipboard = QApplication.clipboard()
        if path := dropped_file(clipboard.mimeData()):
            self.open_file(path)
        else:
            self._open(Source(clipboard.text()))

    def reread(self, source: Source | None, **changes: Any) -> None:
        """Read `source`, or else the open table's, with other options."""
        if source := self._readable(source):
            self._open(replace(source, options=replace(source.options, **changes)))

    def correct_reading(self, source: Source | None = None) -> None:
        def accepted(options: ReadOptions) -> None:
            assert source is not None
            if (wanted := replace(source, options=options)) != self._document.source:
                self._open(wanted)

        if source := self._readable(source):
            ImportDialog(self._window, self._document.jobs, source, accepted).open()

    def recover(self, backup: Path) -> None:
        self._open(Source(backup), unsaved=True)

    def leave(self, then: Callable[[], None], *, needed: bool = True) -> None:
        """Call `then` once the open work is saved or given up."""
        answer: str | None = "Don't save"
        if needed and self._document.modified:
            detail = "Your settings, names and pinned runs will be lost otherwise."
            answer = ask(self._window, "Save your work as a project?", detail, "Save", "Don't save")
        if answer == "Save":
            self.save(then)
        elif answer:
            then()

    def save(self, then: Callable[[], None] | None = None) -> None:
        if path := self._document.project_path:
            self._save_to(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], None] | None = None) -> None:
        formats = {"K-Means Studio project": PROJECT_SUFFIX}
        if target := ask_where_to_save(self._window, "Save project", self._document.stem, formats):
            self._save_to(target.path, then)

    def _save_to(self, path: Path, then: Callable[[], None] | None) -> None:
        document = self._document

        def start() -> None:
            project, state = document.as_project(), document.state

            def saved(_: None) -> None:
                remember(path)
                document.messages.confirm("saved", f"Saved {path.name}.")
                if document.table is project.table:
                    document.project_path = path
                if document.state is state:  # otherwise there is newer work, still unsaved
                    document.undo_stack.setClean()
                    if then:
                        then()

            document.jobs.start(
                f"write {path}",
                "file",
                lambda job: save_project(project, path, job),
                saved,
                title="Saving",
            )

        document.when_settled(start)

    def _open(self, source: Source, *, unsaved: bool = False) -> None:
        """An `unsaved` project is a crash backup."""
        # Reading the same table another way keeps the set-up; names and pins belong to its rows.
        state = self._document.state
        about_rows = bool(state.names or state.pinned or state.recipe.excluded_rows)
        loses_work = about_rows or not self._is_read_again(source)
        self.leave(partial(self._load, source, unsaved), needed=loses_work)

    def _is_read_again(self, source: Source) -> bool:
        current = self._document.source
        return current is not None and current.origin == source.origin and current != source

    def _load(self, source: Source, unsaved: bool) -> None:
        document, given_up = self._document, self._document.state

        def loaded(answer: tuple[Project, dict[str, Advice]]) -> None:
            edited_meanwhile = document.state is not given_up
            self.leave(partial(self._adopt, source, *answer, unsaved), needed=edited_meanwhile)

        def failed(error: UserError) -> None:
            document.messages.tell_error("event", error, source)

        document.jobs.start("open", "fit", source.load, loaded, title="Opening", failed=failed)

    def _adopt(
        self, source: Source, project: Project, advice: dict[str, Advice], unsaved: bool
    ) -> None:
        document, recipe = self._document, project.recipe
        if self._is_read_again(source):
            recipe = carried_over(document.recipe, document.advice, recipe)
        document.adopt(source, replace(project, recipe=recipe), advice)
        if unsaved:
            document.project_path = None
            document.messages.tell("recovery")
        elif source.path:
            remember(source.path)
        if unsaved or recipe != project.recipe:
            document.undo_stack.resetClean()

    def _readable(self, source: Source | None) -> Source | None:
        source = source or self._document.source
        if source is None or source.is_project:
            error = UserError("This table came from a project and has no file to read again.")
            self._document.messages.tell_error("event", error)
            return None
        return source
