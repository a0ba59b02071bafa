"""Opening tables and projects, and reading the open file again, without losing work in silence."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.store.project import PROJECT_SUFFIX
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.options import ReadOptions
from kmeans_gui.commands.recent import remember
from kmeans_gui.commands.saving import Saving
from kmeans_gui.commands.shelf import SetUp, Shelf, layout_of, same_rows
from kmeans_gui.dialogs.import_options import ImportDialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.sources import Loaded, Source, stamp_of
from kmeans_gui.widgets.file_dialogs import ask, ask_which_to_open, dropped_file


class Opening:
    def __init__(self, window: QWidget, document: Document, saving: Saving, shelf: Shelf) -> None:
        self._window, self._document, self._saving, self._shelf = window, document, saving, shelf
        self._loaded: Loaded | None = None  # the open table, as it came from its file
        self._inherited: object = None  # the revision that a new sheet took over from the last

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

    def recover(self, backup: Path, then: Callable[[], None]) -> None:
        """Open a crash backup as unsaved work, and call `then` if that succeeds."""

        def adopt(loaded: Loaded) -> None:
            self.adopt_unsaved(loaded)
            then()

        self._open(Source(backup), adopt)

    def adopt_unsaved(self, loaded: Loaded) -> None:
        """Replace all that is open with work that no project holds yet."""
        self._shelf.clear()
        self._adopt(loaded, unsaved=True)

    def reread(self, source: Source | None, **changes: Any) -> None:
        """Read `source`, or else the open table's, with other options."""
        if source := self._readable(source):
            self._read_again(replace(source, options=replace(source.options, **changes)))

    def correct_reading(self, source: Source | None = None) -> None:
        def accepted(options: ReadOptions) -> None:
            assert source is not None
            self._read_again(replace(source, options=options))

        if source := self._readable(source):
            ImportDialog(self._window, self._document.jobs, source, accepted).open()

    def _open(self, source: Source, adopt: Callable[[Loaded], None] | None = None) -> None:
        """Replace all that is open."""

        def start() -> None:
            given_up = self._document.revision

            def done(loaded: Loaded) -> None:
                finish = partial(adopt or self._adopt_new, loaded)
                if self._document.revision == given_up:
                    finish()
                else:  # the user went on working while the file was read
                    self._saving.offer_to_save(finish)

            self._load(source, done)

        self._saving.leave(start)

    def _read_again(self, source: Source) -> None:
        current, last = self._document.source, self._loaded
        if current is None or last is None or current.origin != source.origin:
            self._open(source)
        elif source != last.source or (source.path and stamp_of(source.path) != last.stamp):
            self._load(source, self._adopt_again)

    def _load(self, source: Source, done: Callable[[Loaded], None]) -> None:
        def failed(error: UserError) -> None:
            self._document.messages.tell_error("event", error, source)

        self._document.jobs.start("open", "fit", source.load, done, title="Opening", failed=failed)

    def _adopt_new(self, loaded: Loaded) -> None:
        self._shelf.clear()
        self._adopt(loaded, unsaved=False)
        if path := loaded.source.path:
            self._saving.seen[path] = loaded.stamp
            remember(path)

    def _adopt_again(self, loaded: Loaded) -> None:
        """The table gets the set-up that it last had, or else starts from the one on screen."""
        document, fresh = self._document, loaded.project
        assert document.source_table is not None
        if loaded.source == document.source and same_rows(document.source_table, fresh.table):
            return
        layout, current = layout_of(fresh.table), SetUp.of(document)
        earlier = current if current.layout == layout else self._shelf.find(layout)
        set_up = earlier or current
        carried, whole = set_up.put_on(loaded)
        project, was_inherited = carried.project, document.revision == self._inherited

        def adopt() -> None:
            if earlier is not current and not was_inherited:
                self._shelf.put(current)
            self._shelf.remove(layout)
            has_work = project.recipe != fresh.recipe or bool(project.names or project.pinned)
            has_work |= project.view.authored != fresh.view.authored
            self._adopt(carried, unsaved=has_work)
            self._inherited = None if earlier else document.revision
            if not project.recipe.steps and (recipe := set_up.to_repeat_on(fresh.table)):
                document.reshaper.reshape("Repeat the steps", recipe, set_up.state.baseline)

        detail = "Your names, pinned runs and rows set aside no longer fit them, and will be lost."
        if whole or earlier is None or not earlier.unsaved:
            adopt()
        elif earlier is current:
            self._saving.offer_to_save(adopt)
        elif ask(self._window, "The rows of this table have changed.", detail, "Open it anyway"):
            adopt()

    def _adopt(self, loaded: Loaded, *, unsaved: bool) -> None:
        self._loaded = loaded
        self._document.adopt(loaded.source, loaded.project, loaded.baseline)
        if unsaved:
            self._document.project_path = None
            self._document.undo_stack.resetClean()

    def _readable(self, source: Source | None) -> Source | None:
        source = source or self._document.source
        if source is None or source.is_project:
            error = UserError("This table came from a project and has no file to read again.")
            self._document.messages.tell_error("event", error)
            return None
        return source
