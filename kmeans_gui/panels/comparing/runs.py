"""The panels that list runs stored for comparison, and that refit with other preprocessing."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from kmeans_core.base.wording import number, percent
from kmeans_core.present.comparison_grids import differences_in_brief, survival_grid
from kmeans_core.present.grid import Grid
from kmeans_core.present.sentences import pin_title
from kmeans_core.run.compare.figures import RunFigures, run_figures
from kmeans_core.run.compare.preparations import (
    PreparationTrial,
    survivors_in_words,
    try_preparations,
)
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.drawing import CENTER
from kmeans_gui.widgets.controls import Choice, OneLine, column, row, tool_button
from kmeans_gui.widgets.grid_view import CELL_LEFT, GridView
from kmeans_gui.widgets.panel import Panel

_COLUMNS = {
    "Run": "Double-click a pinned run to name it.",
    "Clusters": "k",
    "Smallest": "The smallest cluster's share of the rows.",
    "Separation": "The silhouette, from -1 to 1.",
    "Stability": "How fully the clusters come back when the rows are resampled, from 0 to 1.",
    "Outcome": "The share of the outcome's variation that lies between the clusters.",
    "Agreement": "With this run: 1 is identical and 0 is chance (the adjusted Rand index).",
    "Differs from this run in": "The settings that the pinned run has in place of those on screen.",
}
_NAME, _OUTCOME, _DIFFERENCES = 0, 5, 7
_FIRST_FIGURE = 3


class RunsPanel(Panel):
    """Lists the current run on the first line, and a pinned run on each further line."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._pinned: tuple[Result, ...] = ()
        self.list = _run_list()
        self.outcome = Choice("Outcome", self._choose_outcome, tip=_COLUMNS["Outcome"], width=18)
        self.rename = tool_button("Rename", self._rename, role="link")
        self.restore = tool_button(
            "Restore", self._restore, role="link", tip="Go back to this run."
        )
        self.remove = tool_button("Remove", self._remove, role="link")
        self.tools.setLayout(row(self.rename, self.restore, self.remove, self.outcome, spacing=10))
        self.setLayout(column(self.list))
        self.list.itemChanged.connect(self._take_name)
        self.list.itemSelectionChanged.connect(self._offer_buttons)
        self.list.cellClicked.connect(self._compare_with)
        document.edited.connect(self._follow_pins)

    def reset(self) -> None:
        self._pinned = ()
        self.list.setRowCount(0)

    def show_result(self, result: Result, findings: Findings) -> None:
        self._pinned, outcome = self.document.state.pinned, self.document.view.outcome
        names = {c.name: f"Outcome: {c.title}" for c in result.table.columns if c.kind != "text"}
        self.outcome.offer({None: "No outcome"} | names)
        self.outcome.show_key(outcome)
        self.list.setColumnHidden(_OUTCOME, self.outcome.key is None)
        self.list.setRowCount(1 + len(self._pinned))
        for line, run in enumerate([result, *self._pinned]):
            title = pin_title(run, line - 1) if line else "This run"
            differences = differences_in_brief(run, result) if line else ""
            pending = ["…"] * (_DIFFERENCES - _FIRST_FIGURE)
            self._write(line, 0, title, str(run.k), percent(min(run.shares)), *pending, differences)
        self._offer_buttons()
        all_findings = [findings, *map(Findings, self._pinned)]

        def score(job: Job) -> None:
            for line, each in enumerate(all_findings):
                job.post(partial(self._show_figures, line), run_figures(each, result, outcome, job))

        self.ask("figures", score, lambda _: None, slow="Scoring the runs")

    @property
    def _chosen(self) -> int | None:
        """Return the index of the stored run that is selected in the list, or None."""
        lines = [index.row() for index in self.list.selectedIndexes()]
        return lines[0] - 1 if lines and 0 < lines[0] <= len(self._pinned) else None

    def _show_figures(self, line: int, found: RunFigures) -> None:
        firmness = number(found.separation, 2), number(found.stability, 2)
        agreement = number(found.agreement, 2) if line else ""
        self._write(line, _FIRST_FIGURE, *firmness, percent(found.outcome), agreement)

    def _write(self, line: int, first: int, *cells: str) -> None:
        self.list.blockSignals(True)
        for place, words in enumerate(cells, first):
            item, is_text = QTableWidgetItem(words), place in (_NAME, _DIFFERENCES)
            item.setTextAlignment(CELL_LEFT if is_text else CENTER)
            item.setToolTip(text.tip(words[:2_000]) if is_text else "")
            if not (line and place == _NAME):
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
            self.list.setItem(line, place, item)
        self.list.blockSignals(False)

    def _offer_buttons(self) -> None:
        for button in (self.rename, self.restore, self.remove):
            button.setVisible(self._chosen is not None)

    def _follow_pins(self) -> None:
        if self.document.state.pinned is not self._pinned:
            self.refresh()

    def _choose_outcome(self, name: str | None) -> None:
        self.document.change_view(outcome=name)
        self.refresh()

    def _compare_with(self, line: int, _: int) -> None:
        if line:
            self.document.compare_with(line - 1)

    def _rename(self) -> None:
        if (place := self._chosen) is not None:
            self.list.edit(self.list.model().index(place + 1, _NAME))

    def _take_name(self, item: QTableWidgetItem) -> None:
        pins, place = [*self._pinned], item.row() - 1
        pins[place] = replace(pins[place], title=" ".join(item.text().split()))
        self.document.edit("Rename run", pinned=tuple(pins))

    def _restore(self) -> None:
        if (place := self._chosen) is not None:
            self.document.reshaper.restore("Restore run", self._pinned[place])

    def _remove(self) -> None:
        if (place := self._chosen) is not None:
            self.document.edit("Unpin", pinned=self._pinned[:place] + self._pinned[place + 1 :])


def _run_list() -> QTableWidget:
    table = QTableWidget(0, len(_COLUMNS))
    table.setAccessibleName("Runs")
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 9)
    header = table.horizontalHeader()
    header.setHighlightSections(False)
    for place, (words, tip) in enumerate(_COLUMNS.items()):
        item = QTableWidgetItem(words)
        item.setToolTip(text.tip(tip))
        item.setTextAlignment(CELL_LEFT if place in (_NAME, _DIFFERENCES) else CENTER)
        table.setHorizontalHeaderItem(place, item)
        header.setSectionResizeMode(place, QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Interactive)
    header.setSectionResizeMode(_DIFFERENCES, QHeaderView.ResizeMode.Stretch)
    table.setColumnWidth(_NAME, 170)
    return table


class PreparationsPanel(Panel):
    """Refits with other scalings, logs and distances, and shows which clusters survive."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.summary, self.view = OneLine(role="heading"), GridView("Other preparations")
        self.summary.setContentsMargins(6, 0, 0, 0)
        self.tools.setLayout(row(tool_button("Copy as a table", self.view.copy, icon="copy")))
        self.setLayout(column(self.summary, (self.view, 1), spacing=2))

    def reset(self) -> None:
        self.summary.say("")
        self.view.show_grid(Grid())

    def show_result(self, result: Result, findings: Findings) -> None:
        tried: list[PreparationTrial] = []

        def add(found: PreparationTrial) -> None:
            tried.append(found)
            self.view.show_grid(survival_grid(result, tried))

        def work(job: Job) -> None:
            for found in try_preparations(result, job):
                job.post(add, found)

        def done(_: None) -> None:
            self.summary.say(survivors_in_words(tried))

        self.reset()
        self.summary.say("Trying other preparations…")
        self.ask("preparations", work, done, slow="Trying other preparations")
