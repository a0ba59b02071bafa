"""The Data page: the steps that shape the table, and the table at full height."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from kmeans_core.base.wording import plural
from kmeans_gui.document.document import Document
from kmeans_gui.panels.data import DataPanel
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.shaping.step_bar import StepBar
from kmeans_gui.widgets.controls import STRETCH, OneLine, boxed, column, row, rule


class DataPage(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.steps, self.notices = StepBar(document), NoticeBar(document)
        self.rows = DataPanel(document, is_page=True)
        tools = row(*self.steps.buttons.values(), STRETCH, self.rows.tools)
        parts = self.steps, tools, rule(), (self.rows, 1)
        self._document, self.size_of_table = document, OneLine(role="headline")
        self.size_of_table.setFixedWidth(36 * self.fontMetrics().averageCharWidth() + 60)
        document.opened.connect(self._show_size)
        top = row(self.size_of_table, (self.notices, 1), spacing=10)
        top.setContentsMargins(4, 0, 0, 0)
        self.setLayout(column(top, (boxed(column(*parts, margin=8), card=True), 1)))
        self.setContentsMargins(8, 2, 8, 0)

    def _show_size(self) -> None:
        if table := self._document.table:
            rows, columns = plural(table.n_rows, "row"), plural(len(table.columns), "column")
            self.size_of_table.say(f"{rows}, {columns}")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.rows.view.setFocus()
