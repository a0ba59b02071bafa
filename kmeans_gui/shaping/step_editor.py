"""Adds, changes and removes the document's steps, directly or through a dialog."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar, assert_never

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.prepare.fitting import apply_column_choices
from kmeans_core.run.joined_files import read_to_join
from kmeans_core.shape.assist.conditions import selected
from kmeans_core.shape.assist.editing import replaced
from kmeans_core.shape.assist.recoding import bands_in, suggested_limits
from kmeans_core.shape.assist.recognising import clicks_of
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.join_keys import likely_keys
from kmeans_core.shape.steps import Compute, Filter, Join, ScaleScore, Step, Summarise, Ticks
from kmeans_core.shape.suggest import likely_person
from kmeans_core.shape.ticks import TickedOptions, options_by_separator
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.table import Table
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.shaping.column_dialog import FORMULA, ColumnDialog
from kmeans_gui.shaping.filter_dialog import FilterDialog, first_category
from kmeans_gui.shaping.join_dialog import JoinDialog, TableToJoin
from kmeans_gui.shaping.recode_dialogs import BandsDialog, CombineDialog, TicksDialog
from kmeans_gui.shaping.recodings import Recode
from kmeans_gui.shaping.scale_dialog import ScaleDialog
from kmeans_gui.shaping.step_dialog import StepPosition
from kmeans_gui.shaping.summarise_dialog import SummariseDialog
from kmeans_gui.widgets.file_dialogs import ask_for_table

_Start = TypeVar("_Start")


class StepEditor:
    """Edits the steps. A new step goes at the end, or at the index `before` if given."""

    def __init__(self, widget: QWidget, document: Document) -> None:
        self._widget, self._document = widget, document

    def add(self, *steps: Step) -> None:
        text = steps[0].label() if len(steps) == 1 else "Add columns"
        self._document.edit_recipe(text, steps=(*self._document.reshaper.steps_wanted, *steps))

    def filter_selection(self, *, keep: bool) -> None:
        working, rows = self._document.working, self._document.focus.selection
        if working and len(rows):
            self.add(selected(working, rows, keep=keep))

    def remove(self, index: int) -> None:
        document = self._document
        try:
            steps = replaced(document.recipe.steps, index, None)
        except UserError as error:
            document.messages.tell_error("event", error)
            return
        document.edit_recipe("Remove step", steps=steps)

    def change(self, index: int) -> None:
        step = self._document.recipe.steps[index]
        match step:
            case Summarise():
                self._open(SummariseDialog, lambda _: step.per, index, step)
            case Compute():
                if bands := bands_in(step.formula):
                    name, limits = bands
                    self._open(BandsDialog, lambda t: (find_column(t, name), limits), index, step)
                else:
                    self._open(ColumnDialog, lambda _: (), index, step)
            case Ticks():
                self._open(TicksDialog, partial(_options_of, step.column), index, step)
            case ScaleScore():
                self._open(ScaleDialog, lambda _: step.items, index, step)
            case Filter():
                if not step.selection:
                    self._open(FilterDialog, partial(clicks_of, step), index, step)
            case Join():
                if tables := self._document.reshaper.tables:
                    self._open_join(step.table, tables.joined[step.table], index, step)
            case _:
                assert_never(step)

    def new_filter(self, column: str | None = None, before: int | None = None) -> None:
        self._open(FilterDialog, lambda _: column, before)

    def new_column(
        self, ticked: Sequence[str] = (), way: str = FORMULA, before: int | None = None
    ) -> None:
        dialog = partial(ColumnDialog, way=way, recode=partial(self.recode, before=before))
        self._open(dialog, lambda _: ticked, before)

    def recode(self, way: Recode, names: Sequence[str], before: int | None = None) -> None:
        """Open the chosen recoding dialog, such as bands or a scale score, for these columns."""
        name = names[0]
        match way:
            case Recode.BANDS:
                self._open(BandsDialog, lambda t: (name, suggested_limits(t.column(name))), before)
            case Recode.COMBINE:
                self._open(CombineDialog, lambda _: name, before)
            case Recode.TICKS:
                self._open(TicksDialog, partial(_options_of, name), before)
            case Recode.SCORE:
                self._open(ScaleDialog, lambda _: names, before)
            case _:
                assert_never(way)

    def new_summary(self, per: str | None = None) -> None:
        self._open(SummariseDialog, lambda table: per or _likely_id(table), None)

    def change_summary(self) -> None:
        """Open the first step that groups rows, if there is one."""
        steps = self._document.recipe.steps
        if places := [place for place, step in enumerate(steps) if step.group_key]:
            self.change(places[0])

    def new_table(self, before: int | None = None) -> None:
        """Ask for a table to join: in the open table's database if it has one, or else a file."""
        document = self._document
        if not (document.input and (server := document.input.database)):
            self._new_file(before)
            return
        # The dialog is imported late because it loads sqlglot.
        from kmeans_gui.dialogs.database import DatabaseDialog

        DatabaseDialog(
            self._widget.window(),
            document.jobs,
            partial(self._read_to_join, before, None),
            server,
            title="Table to add",
            verb="Add",
            use_file=partial(self._new_file, before),
            only_its_tables=True,
        ).open()

    def _new_file(self, before: int | None) -> None:
        if path := ask_for_table(self._widget.window(), "Table to add"):
            self._read_to_join(before, None, input_of(path))

    def _read_to_join(self, index: int | None, old: Join | None, input: Input) -> None:
        document = self._document
        tables, recipe = document.reshaper.tables, document.recipe
        if tables is None:
            return

        def work(job: Job) -> Table:
            table, source = read_to_join(input, job), tables.source
            others = [sheet for sheet in table.sheets if sheet != source.reading.sheet]
            # If the user picked the workbook that is already open, join one of its other sheets.
            if others and input.options.sheet is None and input.files == source.input.files:
                return read_to_join(input.with_options(sheet=others[0]), job)
            return table

        def done(table: Table) -> None:
            if document.reshaper.tables is tables and document.recipe.steps == recipe.steps:
                self._open_join(tables.add_joined(table), table, index, old)

        document.jobs.start("step dialog", "view", work, done, title="Opening")

    def _open_join(self, name: str, theirs: Table, index: int | None, old: Join | None) -> None:
        def start_of(table: Table) -> TableToJoin:
            names = {column.name for column in theirs.columns}
            keys = old.on if old and all(key.theirs in names for key in old.on) else ()
            choices = [keys] if keys else likely_keys(Frame.of(table.columns), theirs)
            return TableToJoin(name, theirs, choices, partial(self._read_to_join, index, old))

        self._open(JoinDialog, start_of, index, old)

    def _open(
        self,
        dialog: Callable[[QWidget, Document, StepPosition, _Start], QDialog],
        start_of: Callable[[Table], _Start],
        index: int | None,
        old: Step | None = None,
    ) -> None:
        """Open a step's dialog, once a worker has computed its input table and starting values."""
        document = self._document
        tables, working, recipe = document.reshaper.tables, document.working, document.recipe
        if tables is None or working is None:
            return
        # Open no dialog while steps are running, since the working table is about to be replaced.
        if document.reshaper.running:
            if index is None:
                again = partial(self._open, dialog, start_of, None)
                document.reshaping_changed.connect(again, Qt.ConnectionType.SingleShotConnection)
            return

        def work(job: Job) -> tuple[StepPosition, _Start]:
            earlier = replace(recipe, steps=recipe.steps[:index])
            reached = working if index is None else tables.get(earlier, job)
            table = apply_column_choices(reached.table, recipe)
            return StepPosition(len(earlier.steps), table, old), start_of(table)

        def show(found: tuple[StepPosition, _Start]) -> None:
            if document.working is working:
                dialog(self._widget.window(), document, *found).open()

        document.jobs.start("step dialog", "view", work, show)


def _options_of(name: str, table: Table) -> tuple[str, dict[str, TickedOptions]]:
    column = table.column(find_column(table, name))
    return column.name, options_by_separator(column)


def _likely_id(table: Table) -> str:
    return likely_person(table) or first_category(table)
