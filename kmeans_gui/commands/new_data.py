"""The New data command: applies the open settings and clusters to a corrected or later file.

If the new file does not suit them, nothing changes.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.new_data.ids import possible_ids, suggested_id
from kmeans_core.run.result import Result
from kmeans_core.store.joined_tables import read_joined_again
from kmeans_core.store.model_file import joined_tables_of
from kmeans_core.store.project import Project
from kmeans_core.store.refresh import follows_on, read_like, refresh_result, with_earlier_rows
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.formats.catalog import READ_SUFFIXES
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.table import Table
from kmeans_gui.commands.opening import OpenCommands
from kmeans_gui.commands.saving import Saving
from kmeans_gui.dialogs.import_options import sheet_options
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.document.sources import Loaded, stamps_of
from kmeans_gui.widgets.file_dialogs import ask_for_files

# The Open command uses this job name too, so starting either command cancels the other's read.
_JOB = "open"
_OVERTAKEN = "The clusters changed while the file was read. Choose New data again."


class NewData:
    def __init__(
        self, window: QWidget, document: Document, opening: OpenCommands, saving: Saving
    ) -> None:
        self._window, self._document = window, document
        self._opening, self._saving = opening, saving

    def browse(self) -> None:
        """Ask for the new rows: in the open table's database if it has one, or else in files."""
        document = self._document
        if not (document.input and (server := document.input.database)):
            self._browse_files()
            return
        # The dialog is imported late because it loads sqlglot.
        from kmeans_gui.dialogs.database import DatabaseDialog

        DatabaseDialog(
            self._window,
            document.jobs,
            lambda input: document.when_settled(partial(self._read, input)),
            server,
            title="New data",
            verb="Read again",
            use_file=self._browse_files,
        ).open()

    def _browse_files(self) -> None:
        if paths := ask_for_files(self._window, "New data", "Tables", READ_SUFFIXES):
            self._document.when_settled(partial(self._read, paths))

    def _read(self, given: Input | list[Path]) -> None:
        if (before := self._document.result) is None:
            return

        def work(job: Job) -> tuple[Table, list[str], str | None]:
            table = read_like(before, input_of(given), job)
            ids = possible_ids(before, table)
            return table, ids, suggested_id(before, table, ids)

        def ask(found: tuple[Table, list[str], str | None]) -> None:
            table, earlier = found[0], before.source

            def chosen(id_column: str | None, refit: bool) -> None:
                append = dialog.append.isChecked()
                self._bring_in(table, id_column, refit, append, dialog.joined.files)

            held = before.working_tables.joined_by(replace(before.recipe, locked_on=None))
            # List the joined tables that may need a new file. Those in a database are read again
            # from it.
            joined = [
                n for n, old in held.items() if not (old.input.database and table.input.database)
            ]
            dialog = NewDataDialog(
                self._window,
                *found,
                chosen,
                joined,
                earlier_rows=earlier.source_rows or earlier.n_rows,
                rows_are=before.rows_are,
                lines_are="rows" if before.working.shaping.summarises else before.rows_are,
                follows_on=follows_on(before, table),
            )
            dialog.sheet_chosen.connect(
                lambda sheet: self._read(table.input.with_options(**sheet_options(sheet)))
            )
            dialog.open()

        self._document.jobs.start(_JOB, "fit", work, ask, title="Opening")

    def _bring_in(
        self, table: Table, id_column: str | None, refit: bool, append: bool, files: dict[str, Path]
    ) -> None:
        document = self._document
        before, state = document.result, document.history.last_entered
        if before is None:
            return

        def work(job: Job) -> tuple[Result, Baseline]:
            saved, held = SavedModel.of(before, job), joined_tables_of(before)
            joined = read_joined_again(saved, held, table.input, files, job)
            rows = with_earlier_rows(before, table, job) if append else table
            result = refresh_result(
                before, rows, id_column, refit=refit, joined=joined, progress=job
            )
            return result, Baseline.of(result.working, job).without_auto()

        def done(found: tuple[Result, Baseline]) -> None:
            if document.history.last_entered is state:
                self._saving.leave(partial(self._adopt, *found))
            else:
                document.messages.tell_error("event", UserError(_OVERTAKEN))

        document.jobs.start(_JOB, "fit", work, done, title="Placing the new rows")

    def _adopt(self, result: Result, baseline: Baseline) -> None:
        document, earlier = self._document, result.earlier
        assert earlier is not None
        if not (document.modified or document.outdated):
            earlier = replace(earlier, project=document.project_path)
        view = replace(document.view, compare=None, tabs=("Changes", "Drift"), page="Explore")
        project = Project(result.source, result.recipe, result, view=view, earlier=earlier)
        input = result.source.input
        self._opening.adopt_unsaved(Loaded(input, stamps_of(input), project, baseline))
