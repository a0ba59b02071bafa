"""Opens tables and projects, and rereads the open file. It asks before unsaved work is lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.run.segments.losses import names_dropped
from kmeans_core.store.project import PROJECT_SUFFIX
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.formats.databases.access import (
    CONNECT,
    NotConnected,
    is_approved,
    not_connected,
)
from kmeans_core.tables.given_input import in_name_order, input_of
from kmeans_core.tables.inputs import DatabaseInput, FileInput, Input, PastedInput
from kmeans_core.tables.options import ReadOptions
from kmeans_gui.commands.recent import remember
from kmeans_gui.commands.saving import Saving
from kmeans_gui.commands.shelf import SetUp, SetUpStore, layout_of, same_rows
from kmeans_gui.dialogs.import_options import ImportDialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.sources import Loaded, load_input, project_file, stamps_of
from kmeans_gui.widgets.file_dialogs import ask, ask_for_files, dropped_files


class OpenCommands:
    def __init__(
        self, window: QWidget, document: Document, saving: Saving, shelf: SetUpStore
    ) -> None:
        self._window, self._document, self._saving, self._shelf = window, document, saving, shelf
        self._loaded: Loaded | None = None  # the open table as it was read, before any edit
        # The document's revision just after a sheet got its settings from the previous sheet. While
        # the revision is unchanged, the user has done no work on this sheet.
        self._inherited: object = None

    def browse(self) -> None:
        suffixes = (*READ_SUFFIXES, PROJECT_SUFFIX)
        if paths := ask_for_files(self._window, "Open", "Tables and projects", suffixes):
            self.open_file(*paths)

    def open_file(self, *paths: Path) -> None:
        """Open a table or a project, or stack several files or those in a folder."""
        try:
            input = input_of(in_name_order(path.absolute() for path in paths))
            if input.is_stack and (project := project_file(input)):
                raise UserError(f"{project.name} is a project, not a table. Open it alone.")
        except UserError as error:
            self._document.messages.tell_error("event", error)
        else:
            self._open(input)

    def browse_database(self) -> None:
        # The dialog is imported late because it loads sqlglot.
        from kmeans_gui.dialogs.database import DatabaseDialog

        DatabaseDialog(self._window, self._document.jobs, self._open).open()

    def connect_database(self, input: Input | None = None) -> None:
        """Show the dialog that connects to a database: the given one, or the open table's."""
        document = self._document
        wanted = input or document.input

        def chosen(found: DatabaseInput) -> None:
            rows = document.input
            if not (rows and found == rows.with_options(ReadOptions(sheet=rows.options.sheet))):
                self._open(found)
            else:
                document.messages.tell("work")
                document.messages.confirm(
                    "connected", "Connected. Steps can now run in the database."
                )

        self._ask_to_connect(wanted.database if wanted else None, chosen)

    def _ask_to_connect(
        self, start: DatabaseInput | None, chosen: Callable[[DatabaseInput], None]
    ) -> None:
        from kmeans_gui.dialogs.database import DatabaseDialog

        jobs = self._document.jobs
        DatabaseDialog(self._window, jobs, chosen, start, title="Connect", verb="OK").open()

    def paste(self) -> None:
        clipboard = QApplication.clipboard()
        if paths := dropped_files(clipboard.mimeData()):
            self.open_file(*paths)
        else:
            self._open(PastedInput(clipboard.text()))

    def recover(self, backup: Path, then: Callable[[], None]) -> None:
        """Open a crash backup as unsaved work, and call `then` if that succeeds."""

        def adopt(loaded: Loaded) -> None:
            self.adopt_unsaved(loaded)
            then()

        self._open(FileInput(backup), adopt)

    def adopt_unsaved(self, loaded: Loaded) -> None:
        """Replace the open work with `loaded`, and mark it as not saved."""
        self._shelf.clear()
        self._adopt(loaded, unsaved=True)

    def reread(self, input: Input | None, **changes: Any) -> None:
        """Read the given file, or else the open one, again with changed import options."""
        if input := self._readable(input):
            self._read_again(input.with_options(**changes))

    def correct_reading(self, input: Input | None = None) -> None:
        def accepted(options: ReadOptions) -> None:
            assert input is not None
            self._read_again(input.with_options(options))

        if input := self._readable(input):
            ImportDialog(self._window, self._document.jobs, input, accepted).open()

    def _open(self, input: Input, adopt: Callable[[Loaded], None] | None = None) -> None:
        """Load `input` in place of the open work, after offering to save that."""

        def start() -> None:
            given_up = self._document.revision

            def done(loaded: Loaded) -> None:
                finish = partial(adopt or self._adopt_new, loaded)
                if self._document.revision == given_up:
                    finish()
                else:  # the user made changes while the file was being read, so offer to save again
                    self._saving.offer_to_save(finish)

            self._load(input, done)

        self._saving.leave(start)

    def _read_again(self, input: Input) -> None:
        current, last = self._document.input, self._loaded
        if current is None or last is None or not current.has_same_origin(input):
            self._open(input)
        elif input != last.input or stamps_of(input) != last.stamps:
            self._load(input, self._adopt_again)

    def _load(self, input: Input, done: Callable[[Loaded], None]) -> None:
        def failed(error: UserError) -> None:
            # The project's steps still have to run in its database, so ask to connect and load it
            # again.
            if isinstance(error, NotConnected):
                self._ask_to_connect(error.input, lambda _: self._load(input, done))
            else:
                self._document.messages.tell_error("event", error, input)

        work = partial(load_input, input)
        self._document.jobs.start("open", "fit", work, done, title="Opening", failed=failed)

    def _adopt_new(self, loaded: Loaded) -> None:
        self._shelf.clear()
        self._adopt(loaded, unsaved=False)
        self._saving.seen.update(loaded.stamps)
        # Add only a single file to the recent files, since many stacked ones would crowd out all
        # others.
        if len(files := loaded.input.files) == 1:
            remember(files[0])
        if (server := loaded.project.table.input.database) and not is_approved(server):
            notice = Notice("not-connected", not_connected(server), (CONNECT,))
            self._document.messages.add("work", [notice])

    def _adopt_again(self, loaded: Loaded) -> None:
        """Show a table that was read again, with its sheet's last settings or the current ones."""
        document, fresh = self._document, loaded.project
        assert document.source_table is not None
        if loaded.input == document.input and same_rows(document.source_table, fresh.table):
            return
        layout, current = layout_of(fresh.table), SetUp.of(document)
        earlier = current if current.layout == layout else self._shelf.find(layout)
        set_up = earlier or current
        carried, whole = set_up.apply_to(loaded)
        project, was_inherited = carried.project, document.revision == self._inherited

        def adopt() -> None:
            if earlier is not current and not was_inherited:
                self._shelf.put(current)
            self._shelf.remove(layout)
            has_work = project.recipe != fresh.recipe or bool(project.names or project.pinned)
            has_work |= project.view.authored != fresh.view.authored
            self._adopt(carried, unsaved=has_work)
            self._inherited = None if earlier else document.revision
            if earlier and not whole:
                lost = names_dropped(given.look.name for given in earlier.state.names)
                document.messages.add("work", lost)
            recipe = set_up.to_repeat_on(fresh.table)
            if recipe and recipe.steps != project.recipe.steps == fresh.recipe.steps:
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
        self._document.adopt(loaded.input, loaded.project, loaded.baseline)
        if unsaved:
            self._document.project_path = None
            self._document.undo_stack.resetClean()

    def _readable(self, input: Input | None) -> Input | None:
        input = input or self._document.input
        if input is None or project_file(input):
            error = UserError("This table came from a project and has no file to read again.")
            self._document.messages.tell_error("event", error)
            return None
        return input
