"""The Clusters table, which profiles the clusters side by side in the original units."""

from functools import partial

from PySide6.QtCore import QEvent, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from kmeans_core.insight.profiles.short_labels import labels_of_long_names
from kmeans_core.present.grid import Grid
from kmeans_core.present.result_grids import STATISTICS, firmness_rows, profile_grid
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import Statistic
from kmeans_gui.dialogs.cluster_menu import LONGEST_NAME, ClusterMenu
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.widgets.column_list import COLUMNS_AT_A_GLANCE
from kmeans_gui.widgets.controls import Choice, column, row, search_box, tool_button
from kmeans_gui.widgets.grid_view import GridView
from kmeans_gui.widgets.panel import Panel

_WHAT_IT_IS = {
    "mean": "The average of the cluster's rows, from the cells that hold a value.",
    "median": "The middle row's value, with the range that holds the middle half of the rows.",
    "center": "The point that k-means found, with scaling and transform undone. "
    "For a logged column it is a geometric mean, below the mean.",
    "z": "How many standard deviations the centre lies from the mean of all rows, after any "
    "transform. The sums of squares follow.",
}


_TAB_STEPS: dict[int, int] = {Qt.Key.Key_Tab: 1, Qt.Key.Key_Backtab: -1}


class _NameEditor(QLineEdit):
    tabbed = Signal(int)  # emitted with 1 to rename the next cluster, or -1 for the previous one

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            self.hide()
            event.accept()
            return True
        is_press = event.type() == QEvent.Type.KeyPress
        if isinstance(event, QKeyEvent) and is_press and event.key() in _TAB_STEPS:
            self.tabbed.emit(_TAB_STEPS[event.key()])
            return True
        return super().event(event)


class ClustersPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._renaming = 0
        self.view = GridView("Clusters")
        self.statistic = Choice("Show", self._choose_statistic, STATISTICS, width=17)
        self.statistic.explain(_WHAT_IT_IS)
        self.edit = tool_button(
            "Edit cluster", self._offer_for_chosen, icon="rename",
            tip="Rename, merge, split or lock. Or right-click a cluster's name.",
        )  # fmt: skip
        self.copy = tool_button("Copy as a table", self.view.copy, icon="copy")
        self.search = search_box("Find a column")
        self.search.setFixedWidth(170)
        self.search.textChanged.connect(self.refresh)
        self.tools.setLayout(row(self.search, self.statistic, self.edit, self.copy, spacing=4))
        self.setLayout(column(self.view))
        header = self.view.horizontalHeader()
        self.editor = _NameEditor(header, maxLength=LONGEST_NAME)
        self.editor.setAccessibleName("Cluster name")
        self.editor.setPlaceholderText("Automatic name")
        self.editor.hide()
        self.editor.editingFinished.connect(self._finish_renaming)
        self.editor.tabbed.connect(self._rename_neighbour)
        header.sectionClicked.connect(document.focus.choose_cluster)
        header.sectionDoubleClicked.connect(self.rename)
        self.view.selectionModel().currentColumnChanged.connect(self._follow_cursor)
        for part in (header, self.view):
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            part.customContextMenuRequested.connect(partial(self._offer_at, part.viewport()))

    def reset(self) -> None:
        self.view.show_grid(Grid())
        self.search.clear()
        self.search.setVisible(len(self.document.advice) > COLUMNS_AT_A_GLANCE)
        self.statistic.show_key(self.document.view.statistic)

    def show_result(self, result: Result, findings: Findings) -> None:
        self.editor.setModified(False)
        self.editor.hide()
        statistic, search = self.statistic.key, self.search.text().strip().casefold()

        def show(grid: Grid) -> None:
            self.view.show_grid(grid)
            self.ask(
                "firmness",
                lambda job: [*grid.rows, *firmness_rows(findings, job)],
                lambda rows: self.view.show_grid(Grid(grid.headings, rows)),
                slow="Testing how firm the clusters are",
            )

        def work(job: Job) -> Grid:
            if statistic == "median":
                parts = findings.with_quartiles(job)
            else:
                parts = findings.used_profiles(job), findings.other_profiles(job)
            used, others = (
                [p for p in part if search in f"{p.column.name}\n{p.column.title}".casefold()]
                for part in parts
            )
            centers = findings.centers_in_own_units(job) if statistic == "center" else None
            labels = labels_of_long_names(result.table)
            return profile_grid(result, used, others, statistic, centers, labels)

        self.ask("grid", work, show)

    def rename(self, cluster: int | None = None) -> None:
        result = self.document.result
        self._renaming = cluster = self.document.focus.cluster if cluster is None else cluster
        if result is None or cluster >= min(result.k, len(self.view.grid.headings)):
            return
        cell = self.view.model().index(max(0, self.view.rowAt(0)), cluster)
        self.view.selectionModel().setCurrentIndex(cell, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.view.scrollTo(cell)
        header = self.view.horizontalHeader()
        left, width = header.sectionViewportPosition(cluster), header.sectionSize(cluster)
        self.editor.setGeometry(QRect(left, 2, width, header.height() - 6))
        self.editor.setText(result.names[cluster])
        self.editor.selectAll()
        self.editor.show()
        self.editor.setFocus()

    def _offer_at(self, part: QWidget, place: QPoint) -> None:
        self._offer(self.view.columnAt(place.x()), part.mapToGlobal(place))

    def _offer_for_chosen(self) -> None:
        self._offer(
            self.document.focus.cluster, self.edit.mapToGlobal(self.edit.rect().bottomLeft())
        )

    def _offer(self, cluster: int, place: QPoint) -> None:
        if self.document.result and 0 <= cluster < self.document.result.k:
            ClusterMenu(self.document, cluster, self, rename=self.rename).popup(place)

    def _finish_renaming(self) -> None:
        changed = self.editor.isModified()
        self.editor.setModified(False)
        if self.editor.hasFocus():
            self.view.setFocus()
        self.editor.hide()
        if changed:
            self.document.rename(self._renaming, self.editor.text())

    def _rename_neighbour(self, step: int) -> None:
        self._finish_renaming()
        if self._renaming + step >= 0:
            self.rename(self._renaming + step)

    def _follow_cursor(self) -> None:
        if self.view.hasFocus():
            self.document.focus.choose_cluster(self.view.currentIndex().column())

    def _choose_statistic(self, statistic: Statistic) -> None:
        self.document.change_view(statistic=statistic)
        self.refresh()
