"""The Rows panel: the table's rows with their clusters, with sorting, filtering and search."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.row_scores import scores_of_rows
from kmeans_core.tables.search import rows_containing
from kmeans_core.tables.table import Table
from kmeans_gui.base import theme
from kmeans_gui.document.document import Document
from kmeans_gui.document.focus import NO_SELECTION
from kmeans_gui.document.jobs import Job
from kmeans_gui.document.listing import BORDERLINE, Listing
from kmeans_gui.shaping.step_editor import StepEditor
from kmeans_gui.shaping.table_menus import TableMenus
from kmeans_gui.widgets.controls import Choice, column, label, row, search_box, tool_button
from kmeans_gui.widgets.panel import Panel
from kmeans_gui.widgets.rows.model import CLUSTER_COLUMN
from kmeans_gui.widgets.rows.view import RowsView

# The keys of the row filter's entries, besides the clusters, whose key is their index.
ALL_ROWS, REQUESTED, LEFT_OUT = "all", "requested", -1
_FILE_ORDER = -1
_SELECTION_TIP = "Filters the table by the selected rows, as a step on the Data page."


class DataPanel(Panel):
    def __init__(self, document: Document, *, is_page: bool = False) -> None:
        """Build the table of rows. As a full page, it has a search box and no score columns."""
        super().__init__(document)
        self._is_page = is_page
        self._requested: tuple[Ints, str] | None = None
        self._found: Ints | None = None  # the rows that match the search, if there is one
        self.view = RowsView("Rows", is_steady=is_page)
        self.filter = Choice("Show rows", lambda _: self._list_rows(), width=20)
        self.count = label(role="muted")
        self.search = search_box("Find a row")
        self.search.setFixedWidth(22 * self.fontMetrics().averageCharWidth() + 40)
        on_selection = StepEditor(self, document).filter_selection
        self.leave_out, self.keep_only = (
            tool_button(name, partial(on_selection, keep=keep), role="link", tip=_SELECTION_TIP)
            for name, keep in (("Leave these out", False), ("Keep only these", True))
        )
        tools = self.leave_out, self.keep_only, self.count, self.search, self.filter
        self.tools.setLayout(row(*tools, spacing=10))
        self.search.setVisible(is_page)
        self.search.textChanged.connect(self._list_rows)
        TableMenus(self.view, document)
        self.setLayout(column(self.view))
        header = self.view.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._list_rows)
        self.view.selectionModel().selectionChanged.connect(
            lambda: document.focus.select(self.view.selected_rows())
        )
        too_much = UserError(
            "That is too much for the clipboard. Use Export, or select fewer rows."
        )
        self.view.too_much_to_copy.connect(lambda: document.messages.tell_error("event", too_much))
        document.focus.rows_requested.connect(self._show_requested)
        document.focus.selection_changed.connect(self._offer_selection)

    def reset(self) -> None:
        self._requested = None
        self._found = None
        self.view.show_rows(None, None, NO_SELECTION)
        self.view.rows.computed = {n for s in self.document.recipe.steps for n in s.new_columns()}
        self.search.clear()
        self._offer_selection()
        self.filter.offer({ALL_ROWS: "All rows"})
        self.view.horizontalHeader().setSortIndicator(_FILE_ORDER, Qt.SortOrder.AscendingOrder)
        self._list_rows()

    def show_result(self, result: Result, findings: Findings) -> None:
        self._list_rows()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.document.result is None:  # list the rows even if the table cannot be clustered
            self._list_rows()
        self._share_listing()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.document.focus.listing = None

    @property
    def _listing(self) -> Listing | None:
        if self.filter.key == REQUESTED and self._requested:
            return Listing(self._requested[0])
        return Listing(self.filter.key) if isinstance(self.filter.key, int) else None

    def _share_listing(self) -> None:
        if self.isVisible():
            self.document.focus.listing = (
                self._listing if self._found is None else Listing(self._found)
            )

    def _offer_selection(self) -> None:
        selected = len(self.document.focus.selection)
        self.leave_out.setVisible(selected > 0)
        self.keep_only.setVisible(selected > 1)

    def _show_requested(self, rows: Ints, title: str) -> None:
        self._requested = (rows, title) if len(rows) else None
        self._offer_filters()
        self.filter.show_key(REQUESTED if self._requested else ALL_ROWS)
        self._list_rows()

    def _offer_filters(self) -> None:
        result = self.document.result
        names = {i: f"{i + 1} {name}" for i, name in enumerate(result.names if result else ())}
        options: dict[str | int, str] = {ALL_ROWS: "All rows"}
        if self._requested:
            options[REQUESTED] = self._requested[1]
        if result and result.k > 1:
            options[BORDERLINE] = "Borderline rows"
        if result and result.rows_used < result.table.n_rows:
            names[LEFT_OUT] = "Rows left out"
        self.filter.offer(options | names)
        for place, cluster in enumerate(names, start=len(options)):
            self.filter.setItemIcon(place, theme.swatch(theme.cluster_color(cluster)))

    def _list_rows(self) -> None:
        result = self.document.result
        table = result.table if result else self.document.table
        if table is None or not (self.isVisible() or self._requested):
            return
        self._offer_filters()
        self._share_listing()
        header, listing = self.view.horizontalHeader(), self._listing
        section = header.sortIndicatorSection()
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

        words = self.search.text().strip()

        def work(job: Job) -> Ints:
            order = _listed(table, result, listing, section, descending)
            return order[rows_containing(table, words, job)[order]] if words else order

        def done(order: Ints) -> None:
            self._found = order if words else None
            self._share_listing()
            self.view.show_rows(table, result, order)
            self.count.setText(plural(len(order), "row") if len(order) < table.n_rows else "")
            if self._is_page and self.filter.key != BORDERLINE:
                for section in range(len(table.columns) + 1, self.view.rows.columnCount()):
                    self.view.hideColumn(section)
            elif result and self.view.rows.scores is None:
                self.ask("scores", partial(scores_of_rows, result), self.view.show_scores)

        self.ask("rows", work, done)


def _listed(
    table: Table, result: Result | None, listing: Listing | None, section: int, descending: bool
) -> Ints:
    """Return the numbers of the rows to show, after the chosen filter and sorting."""
    order: Ints = np.arange(table.n_rows)
    if section == CLUSTER_COLUMN and result:
        ranks = np.where(
            result.labels < 0, result.k, -result.labels if descending else result.labels
        )
        order = np.argsort(ranks.astype(np.int16), kind="stable")
    elif section > len(table.columns):
        if result:
            scores = scores_of_rows(result)
            keys = scores.separation if section == len(table.columns) + 1 else scores.second
            keys = np.where(scores.second < 0, np.nan, keys)
            order = np.argsort(-keys if descending else keys, kind="stable")
    elif section > CLUSTER_COLUMN:
        order = table.columns[section - 1].sort_order(descending)
    return order[listing.holds(table.n_rows, result)[order]] if listing else order
