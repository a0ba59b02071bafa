"""The Export dialog. By default it exports all rows and columns to one file."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import plural, shortened
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.result import Result
from kmeans_core.shape.steps import group_keys
from kmeans_core.store.export.write import ExportOptions
from kmeans_gui.base import theme
from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.document.listing import Listing
from kmeans_gui.widgets.controls import Choice
from kmeans_gui.widgets.tick_list import TickList

_EVERYTHING, CHOSEN, MOVED = "all", "chosen", "moved"
ONE_FILE, SHEETS, FILES = "one", "sheets", "files"
_LAYOUTS = {
    ONE_FILE: "One file",
    SHEETS: "One workbook, with a sheet for each cluster",
    FILES: "A file for each cluster",
}


def rows_in_view(result: Result, shown: Listing | None, selection: Ints) -> dict[str, Ints]:
    """Return the shown rows and the selected rows, each keyed by its label in the dialog."""
    found = {}
    in_view: Ints = np.arange(result.table.n_rows)
    if shown and 0 < len(rows := _rows_of(shown, result)) < len(in_view):
        found[f"The {plural(len(rows), 'row')} shown"] = in_view = rows
    # A single selected row is just the last click, so it is not offered for export.
    selected = _rows_of(Listing(selection), result)
    if len(selected) > 1 and not np.array_equal(selected, in_view):
        found[f"The {plural(len(selected), 'row')} selected"] = selected
    return found


def _rows_of(listing: Listing, result: Result) -> Ints:
    return np.flatnonzero(listing.holds(result.table.n_rows, result))


class ExportDialog(OptionsDialog):
    def __init__(self, parent: QWidget, result: Result, in_view: Mapping[str, Ints]) -> None:
        super().__init__(parent, "What to export", "Export…")
        # A closed dialog lives until the next full garbage collection. To free memory sooner, it
        # holds no reference to the result.
        self._in_view, self._is_sample = in_view, bool(result.table.source_rows)
        self._names = {
            of_source: [column.name for column in table.columns]
            for of_source, table in ((False, result.table), (True, result.source))
        }
        n_rows = result.table.source_rows or result.table.n_rows
        rows = {_EVERYTHING: f"All {plural(n_rows, 'row')}", **{words: words for words in in_view}}
        if (moves := moves_of(result)) and moves.moved:
            rows[MOVED] = f"The {result.counted(moves.moved)} that moved"
        self.rows = Choice("Rows", self._adapt, rows | {CHOSEN: "Chosen clusters"}, width=38)
        self.label_source = Choice("Lines", self._offer_columns, _line_choices(result))
        self.columns = Choice(
            "Columns", self._adapt, {_EVERYTHING: "All columns", CHOSEN: "Chosen columns"}
        )
        self.row_scores = QCheckBox("Add each row's separation and second-nearest cluster")
        self.files = Choice("Files", self._adapt, _LAYOUTS)
        self.clusters, self.kept = TickList("clusters"), TickList("columns")
        titles = [f"{number} {name}" for number, name in enumerate(result.names, 1)]
        self.clusters.offer(dict(zip(titles, map("{:,}".format, result.sizes), strict=True)), ())
        for color, item in zip(result.colors, self.clusters.items.values(), strict=True):
            item.setIcon(0, theme.swatch(theme.palette_color(color)))

        self._form = form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        form.addRow("&Rows", self.rows)
        form.addRow("", self.clusters)
        form.addRow("&Write", self.label_source)
        form.addRow("&Columns", self.columns)
        form.addRow("", self.kept)
        form.addRow("", self.row_scores)
        form.addRow("&Files", self.files)
        form.setRowVisible(self.label_source, bool(result.recipe.steps))
        self.lay_out(480, 0, form)
        for ticks in (self.clusters, self.kept):
            ticks.lines.setFixedHeight(6 * (self.fontMetrics().height() + 6))
            ticks.changed.connect(self._adapt)
        self._offer_columns()
        self.rows.setFocus()

    def options(self) -> ExportOptions:
        ticked = set(self.clusters.ticked) if self.rows.key == CHOSEN else ()
        kept = [*filter(None, self.kept.ticked)] if self.columns.key == CHOSEN else []
        return ExportOptions(
            rows=self._in_view.get(self.rows.key),
            only_moved=self.rows.key == MOVED,
            only_cluster=[n for n, title in enumerate(self.clusters.items, 1) if title in ticked],
            keep_columns=kept,
            split_by_cluster=self.files.key == SHEETS,
            separate_files=self.files.key == FILES,
            row_scores=self._offers_scores and self.row_scores.isChecked(),
            label_source=self.label_source.key,
        )

    @property
    def _offers_scores(self) -> bool:
        return self.columns.key == _EVERYTHING and not self._is_sample

    def _offer_columns(self, _: object = None) -> None:
        names = self._names[self.label_source.key]
        ticked = [name for name in self.kept.ticked if name in names]
        self.kept.offer(dict.fromkeys(names, ""), ticked or names[:1])
        self._adapt()

    def _adapt(self, _: object = None) -> None:
        lists = {self.clusters: self.rows.key == CHOSEN, self.kept: self.columns.key == CHOSEN}
        for ticks, shown in lists.items():
            self._form.setRowVisible(ticks, shown)
        self._form.setRowVisible(self.row_scores, self._offers_scores)
        self.go.setEnabled(all(ticks.ticked for ticks, shown in lists.items() if shown))
        self.fit_height()


def _line_choices(result: Result) -> dict[bool, str]:
    per = [key.column for key in group_keys(result.recipe.steps)]
    return {
        False: f"One row per {shortened(per[-1], 30)}" if per else "The rows after the steps",
        True: "The file's own lines, each with its cluster",
    }
