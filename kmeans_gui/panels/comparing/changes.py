"""The Changes and Drift panels: which rows changed cluster in a new file, and what shifted."""

from functools import partial

from kmeans_core.base.wording import shortened
from kmeans_core.insight.moves import ABSENT
from kmeans_core.present import change_grids
from kmeans_core.present.grid import Grid
from kmeans_core.run.findings import Findings
from kmeans_core.run.new_data.changes import FIND_AGAIN, Changes, changes_of
from kmeans_core.run.result import Result
from kmeans_gui.dialogs.gone_rows import GoneRowsDialog
from kmeans_gui.document.document import Document
from kmeans_gui.plots.moves import MovesDrawing
from kmeans_gui.widgets.controls import OneLine, column, label, row, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel

# The most columns of counts that fit beside the flow diagram in a window 1,366 pixels wide.
_MOST_BESIDE_THE_PICTURE = 9
_NO_ID = "To see who moved, bring the file in with a column to match the rows by."


class ChangesPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._changes: Changes | None = None
        self._table: change_grids.MovesTable | None = None
        self.summary, self.advice = OneLine(role="heading"), label(role="muted", wrap=True)
        self.moves, self.picture = GridView("Who moved", least_width=44), MovesDrawing()
        self._title = OneLine()
        find_again = partial(document.edit_recipe, FIND_AGAIN.label, **FIND_AGAIN.changes)
        self.find_again = tool_button(FIND_AGAIN.label, find_again, role="link")
        self.keep = tool_button("Lock the earlier clusters", self._keep, role="link")
        self._picture_menu = self.picture.menu_button()
        self.swap = tool_button("Picture", self._arrange, role="link", tip="Shows who moved.")
        self.swap.setCheckable(True)
        self.tools.setLayout(row(self.find_again, self.keep, self.swap, self._picture_menu))
        left = column(self.summary, self.advice, self._title, (self.moves, 1), spacing=4)
        layout = row((left, 7), (self.picture, 3), spacing=16)
        layout.setContentsMargins(8, 2, 2, 0)
        self.setLayout(layout)
        self.moves.cell_chosen.connect(self._choose_cell)
        self.picture.band_chosen.connect(self._show_rows)

    def reset(self) -> None:
        self._changes = self._table = None
        for line in (self.summary, self._title):
            line.say("")
        self.advice.clear()
        self.moves.show_grid(Grid())
        self.picture.show_moves(None)

    def show_result(self, result: Result, findings: Findings) -> None:
        # Ignore clicks until the new table arrives, or they would list the previous run's rows.
        self._changes = None
        self.find_again.setVisible(bool(result.recipe.kept_from))
        self.keep.setVisible(not result.recipe.kept_from or bool(result.recipe.locked_on))
        if result.earlier:
            self.ask("changes", partial(changes_of, result), self._show)

    def _show(self, changes: Changes) -> None:
        self._changes, moves, earlier = changes, changes.moves, changes.earlier
        self.summary.say(change_grids.changes_in_words(changes))
        self.advice.setText(change_grids.fit_in_words(changes))
        self._table = change_grids.moves_table(changes, moves) if moves else None
        self.moves.show_grid(self._table.grid if self._table else Grid())
        self.picture.show_moves(moves)
        self._arrange()
        where = f"From {shortened(earlier.table.name, 30)} (down) to now (across)."
        self._title.say(f"{where} Click a count to see its rows." if moves else _NO_ID)

    def _arrange(self) -> None:
        """Show the flow diagram beside the table or, with many clusters, only on request."""
        is_crowded = bool(self._table and len(self._table.ends) > _MOST_BESIDE_THE_PICTURE)
        self.swap.setVisible(is_crowded)
        for part in (self.picture, self._picture_menu):
            part.setVisible(bool(self._table) and (self.swap.isChecked() or not is_crowded))

    def _keep(self) -> None:
        if earlier := self.document.earlier:
            self.document.edit(
                "Lock the earlier clusters", recipe=earlier.recipe, lock=earlier.lock
            )

    def _choose_cell(self, line: int, place: int) -> None:
        if self._table:
            self._show_rows(self._table.starts[line], self._table.ends[place])

    def _show_rows(self, start: int, end: int | None) -> None:
        if not (self._changes and (moves := self._changes.moves)) or (end is None and start < 0):
            return
        rows = moves.leavers(start) if end is None else moves.rows(start, end)
        title = change_grids.move_in_words(start, end)
        if len(rows) and end == ABSENT:
            GoneRowsDialog(self, self._changes.earlier, rows, title).open()
        elif len(rows):
            self.document.focus.select(rows, in_comparison=True)
            self.document.focus.rows_requested.emit(rows, title)


class DriftPanel(Panel):
    """Compares the clusters' shares and the used columns between the earlier file and this one."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.shares, self.columns = GridView("Shares, before and now"), GridView("Drift")
        self.setLayout(row((self.shares, 1), (self.columns, 1), spacing=24))

    def reset(self) -> None:
        for view in (self.shares, self.columns):
            view.show_grid(Grid())

    def show_result(self, result: Result, findings: Findings) -> None:
        def show(changes: Changes) -> None:
            self.shares.show_grid(change_grids.shares_grid(changes))
            self.columns.show_grid(change_grids.drift_grid(changes))

        if result.earlier:
            self.ask("changes", partial(changes_of, result), show)
