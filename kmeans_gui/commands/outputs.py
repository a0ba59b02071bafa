"""The commands that write output: export, report, model file, applying, SQL and command line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QWidget

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import plural
from kmeans_core.present.command_line import (
    command_for,
    command_needs_project,
    project_with_clusters,
)
from kmeans_core.present.shell_quoting import with_findable_program
from kmeans_core.run.result import Result
from kmeans_core.store.apply import Applied, apply_to_file
from kmeans_core.store.export.write import Exported, WouldOverwriteLists, write_export
from kmeans_core.store.model_file import (
    MODEL_SUFFIX,
    SavedModel,
    joined_tables_of,
    load_model,
    notices_of_moves,
    save_model,
)
from kmeans_core.store.needed_joins import needed_tables
from kmeans_core.store.project import PROJECT_SUFFIX
from kmeans_core.tables.formats.catalog import CSV, READ_SUFFIXES, WRITABLE, XLSX, format_named
from kmeans_core.tables.stacking.labels import stack_name
from kmeans_core.tables.table import Table
from kmeans_core.tables.write import WouldOverwriteSource
from kmeans_gui.dialogs.applied import AppliedDialog
from kmeans_gui.dialogs.export import ExportDialog, rows_in_view
from kmeans_gui.dialogs.joined_files import JoinedFilesDialog
from kmeans_gui.dialogs.sql import SqlDialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.document.sources import stem_of
from kmeans_gui.widgets.file_dialogs import (
    SaveTarget,
    ask,
    ask_for_files,
    ask_where_to_save,
    ask_which_to_open,
)

if TYPE_CHECKING:
    from kmeans_core.present.report.blocks import Report
    from kmeans_gui.plots.map.picture import MapPicture

_Answer = TypeVar("_Answer")

_OPEN = Fix("Open it", "action", {"name": "open-written"})
_OPEN_FOLDER = Fix("Open its folder", "action", {"name": "open-folder"})
_UNGUARDED = "CSV with formulas left as they are"
_TABLE_FORMATS = {form.title: form.suffix for form in WRITABLE} | {_UNGUARDED: CSV.suffix}


def _format_offered_first(source: Path | None) -> str:
    """Return the title of the source's format or, if that cannot be written, of a similar one."""
    form = (format_named(source) if source else None) or CSV
    return (form if form.write else XLSX if form.has_sheets else CSV).title


class Outputs:
    """Runs the output commands. Each waits for a running fit, so that it writes what is shown."""

    def __init__(self, window: QWidget, document: Document) -> None:
        self._window, self._document = window, document
        self._written: list[Path] = []  # the files that the last command wrote

    def export(self, *, as_csv: bool = False) -> None:
        document = self._document
        if (shown := document.result) is None:
            return
        in_view = rows_in_view(shown, document.focus.listing, document.focus.selection)
        dialog = ExportDialog(self._window, shown, in_view)
        if not dialog.ask():
            return
        asked, stem = dialog.options(), f"{document.stem}_clusters"
        if asked.split_by_cluster:
            target = ask_where_to_save(self._window, "Export", stem, {XLSX.title: XLSX.suffix})
        else:
            source = None if as_csv else next(iter(shown.table.input.files), None)
            target = self._ask_for_table("Export", stem, source)
        if target is None:
            return

        def start(result: Result) -> None:
            is_narrowed = asked.only_cluster or asked.rows is not None
            if is_narrowed and result.assignment is not shown.assignment:
                error = UserError("The clusters changed while you chose. Export again.")
                document.messages.tell_error("event", error)
                return
            self._write_table(
                target,
                "Exporting",
                lambda more, job: write_export(result, target.path, replace(asked, **more), job),
                self._tell_exported,
            )

        self._with_result(start)

    def open_written(self, *, folder: bool = False) -> None:
        path = self._written[0].absolute()
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent if folder else path)):
            error = UserError(f"No program here opens it. It is in {path.parent}.")
            self._document.messages.tell_error("event", error)

    def apply(self) -> None:
        """Ask for a file, and label its rows with the clusters on screen."""
        if files := self._ask_what_to_label():
            self._with_result(lambda result: self._apply(result, *files))

    def apply_saved(self, path: Path | None = None) -> None:
        """Ask for a file, and label its rows with a saved model or project."""
        suffixes = MODEL_SUFFIX, PROJECT_SUFFIX
        model = path or ask_which_to_open(self._window, "Model to apply", "Models", suffixes)
        if model and (files := self._ask_what_to_label()):
            self._apply(model, *files)

    def save_model(self) -> None:
        """Save the model. The file dialog asks before any file is replaced."""

        def start(result: Result, path: Path) -> None:
            said = f"Saved {path.name}. It holds the preparation, centres and names, and no rows."
            self._write(
                path,
                "Saving the model",
                lambda _: save_model(result, path, overwrite_source=True),
                lambda _: self._tell(said, *notices_of_moves(result)),
            )

        self._save_as(
            "Save model", self._document.stem, {"K-Means Studio model": MODEL_SUFFIX}, start
        )

    def report(self) -> None:
        from kmeans_core.present.report.content import parts_on_offer
        from kmeans_gui.dialogs.report import ReportDialog
        from kmeans_gui.report.formats import REPORT_FORMATS, check_template

        document = self._document
        if document.result is None:
            return
        offered = parts_on_offer(document.result, document.view, document.state.pinned)
        titles = {form.suffix: form.title for form in REPORT_FORMATS}
        lacking = {form.suffix: form.lacks for form in REPORT_FORMATS}
        dialog = ReportDialog(self._window, document.view, titles, lacking, offered, check_template)
        if not dialog.ask():
            return
        title, suffix = dialog.title.text(), dialog.format.key
        document.change_view(report_title=title, report_sections=dialog.chosen_sections)
        formats = {titles[suffix]: suffix} | {form.title: form.suffix for form in REPORT_FORMATS}
        self._save_as("Report", f"{document.stem}_report", formats, self._write_report)

    def _write_report(self, result: Result, path: Path) -> None:
        from kmeans_gui.dialogs.report import last_template
        from kmeans_gui.report.formats import draft, format_of, write_draft
        from kmeans_gui.report.pictures import draw_pictures, prepare_map

        document, form = self._document, format_of(path)
        findings, view, pinned = document.findings, document.view, document.state.pinned
        assert findings is not None
        template = last_template() if form.is_deck else None

        def prepare(job: Job) -> "tuple[Report, MapPicture | None]":
            report = draft(path, result, findings, view, pinned, job, template)
            return report, prepare_map(report)

        def write(prepared: "tuple[Report, MapPicture | None]") -> None:
            report, pictures = prepared[0], draw_pictures(*prepared, form.picture_size)
            self._write(
                path,
                "Writing the report",
                lambda job: write_draft(report, pictures, path, job),
                lambda _: self._tell(f"Wrote {path.name}.", written=[path]),
            )

        self._write(path, "Making the report", prepare, write)

    def typing_tool(self) -> None:
        """Find the hit rates, ask how many questions to keep, and write the workbook."""
        from kmeans_core.present.typing_workbook import write_typing_tool
        from kmeans_core.store.typing_tool.versions import Versions, find_versions
        from kmeans_gui.dialogs.typing_tool import TypingToolDialog

        def choose(versions: Versions) -> None:
            if not (dialog := TypingToolDialog(self._window, versions)).ask():
                return
            version, stem = dialog.version, f"{self._document.stem}_typing_tool"
            if to := ask_where_to_save(
                self._window, "Typing tool", stem, {XLSX.title: XLSX.suffix}
            ):
                self._write(
                    to.path,
                    "Writing the typing tool",
                    lambda job: write_typing_tool(versions, version, to.path, job),
                    lambda _: self._tell(f"Wrote {to.path.name}.", written=[to.path]),
                )

        def start(result: Result) -> None:
            work, title = partial(find_versions, result), "Choosing the questions"
            self._document.jobs.start("typing tool", "file", work, choose, title=title)

        self._with_result(start)

    def show_sql(self) -> None:
        self._with_result(
            lambda result: SqlDialog(self._window, self._document.jobs, result).open()
        )

    def show_correlations(self) -> None:
        from kmeans_gui.dialogs.correlations import CorrelationsDialog

        if self._document.result:
            CorrelationsDialog(self._window, self._document.result).open()

    def copy_command(self) -> None:
        def copy(result: Result) -> None:
            if not result.table.input.is_external:
                error = UserError("A command needs a file. Export this table, and open the export.")
                self._document.messages.tell_error("event", error)
                return
            saved_as = self._document.project_path if self._document.undo_stack.isClean() else None
            if command_needs_project(result.recipe) and not (
                saved_as or project_with_clusters(result)
            ):
                error = UserError("A command reads these clusters from a project. Save this first.")
                self._document.messages.tell_error("event", error)
                return
            line = command_for(result, saved_as=saved_as)
            QApplication.clipboard().setText(with_findable_program(line))
            self._tell("Copied the kmeans-cli line that repeats this run.")

        self._with_result(copy)

    def _ask_what_to_label(self) -> tuple[list[Path], SaveTarget] | None:
        files = ask_for_files(self._window, "Table to label", "Tables", READ_SUFFIXES)
        if not files:
            return None
        target = self._ask_for_table(
            "Save the labelled table", f"{stem_of(stack_name(files))}_clusters", files[0]
        )
        return (files, target) if target else None

    def _apply(self, model: Result | Path, source: list[Path], target: SaveTarget) -> None:
        def done(applied: Applied) -> None:
            said = f"Wrote {plural(applied.rows, 'row')} to {target.path.name}."
            self._tell(said, written=[target.path])
            AppliedDialog(self._window, applied, target.path).open()

        def load(_: Job) -> tuple[SavedModel, dict[str, Table]]:
            saved = SavedModel.of(model) if isinstance(model, Result) else load_model(model)
            return saved, joined_tables_of(model)

        def start(loaded: tuple[SavedModel, dict[str, Table]]) -> None:
            (saved, held), files = loaded, {}
            if needed := needed_tables(saved):
                dialog = JoinedFilesDialog(self._window, needed, held)
                if not dialog.ask():
                    return
                files = dialog.tables.files

            def work(options: dict[str, Any], job: Job) -> Applied:
                applied = apply_to_file(
                    saved, source, target.path, **options, join=files, held=held, progress=job
                )
                return replace(applied, notices=(*notices_of_moves(model), *applied.notices))

            self._write_table(target, "Applying", work, done)

        self._write(target.path, "Applying", load, start)

    def _ask_for_table(self, title: str, stem: str, source: Path | None) -> SaveTarget | None:
        first = _format_offered_first(source)
        return ask_where_to_save(
            self._window, title, stem, {first: _TABLE_FORMATS[first]} | _TABLE_FORMATS
        )

    def _save_as(
        self,
        title: str,
        stem: str,
        formats: Mapping[str, str],
        start: Callable[[Result, Path], None],
    ) -> None:
        if target := ask_where_to_save(self._window, title, stem, formats):
            self._with_result(lambda result: start(result, target.path))

    def _with_result(self, then: Callable[[Result], None]) -> None:
        def settled() -> None:
            if self._document.result:
                then(self._document.result)

        self._document.when_settled(settled)

    def _write_table(
        self, target: SaveTarget, title: str, work: Callable[[dict[str, Any], Job], _Answer],
        done: Callable[[_Answer], None], **allowed: bool,
    ) -> None:  # fmt: skip
        """Export a table on a worker, asking before it replaces the source or per-cluster files.

        `work` is given the keywords `guard_formulas` and, once the user agrees, `overwrite_source`
        or `overwrite_lists`.
        """
        options = {"guard_formulas": target.format != _UNGUARDED, **allowed}

        def failed(error: UserError) -> None:
            if isinstance(error, WouldOverwriteSource):
                question, answer = f"Replace the source file, {target.path.name}?", "Replace it"
                detail = "Any other sheets, formatting and lines around its table will be lost."
                more = {"overwrite_source": True}
            elif isinstance(error, WouldOverwriteLists):
                question, detail, answer = "Replace the earlier lists?", str(error), "Replace them"
                more = {"overwrite_lists": True}
            else:
                self._document.messages.tell_error("event", error)
                return
            if ask(self._window, question, detail, answer):
                self._write_table(target, title, work, done, **allowed | more)

        self._write(target.path, title, lambda job: work(options, job), done, failed)

    def _write(
        self, path: Path, title: str, work: Callable[[Job], _Answer],
        done: Callable[[_Answer], None], failed: Callable[[UserError], None] | None = None,
    ) -> None:  # fmt: skip
        self._document.jobs.start(f"write {path}", "file", work, done, title=title, failed=failed)

    def _tell_exported(self, exported: Exported) -> None:
        files, rows = [*exported.rows], plural(sum(exported.rows.values()), "row")
        where = files[0].name if len(files) == 1 else f"{len(files)} files, one for each cluster"
        self._tell(f"Exported {rows} to {where}.", *exported.notices, written=files)

    def _tell(self, words: str, *more: Notice, written: Sequence[Path] = ()) -> None:
        """Confirm a finished command in a notice, with buttons that open any `written` files."""
        if self._document.outdated:
            words += " It is of the clusters on screen, which are from the earlier settings."
        said = " ".join([words, *(notice.text for notice in more)])
        self._written = [*written]
        offers = [_OPEN] * (len(written) == 1) + [_OPEN_FOLDER] * bool(written)
        self._document.messages.confirm("done", said, *offers)
