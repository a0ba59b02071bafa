"""The Data page: the table at full height."""

from PySide6.QtWidgets import QFrame

from kmeans_gui.document.document import Document
from kmeans_gui.panels.data import DataPanel
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.widgets.controls import STRETCH, boxed, column, row


class DataPage(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.notices, self.rows = NoticeBar(document), DataPanel(document)
        card = boxed(column(row(STRETCH, self.rows.tools), (self.rows, 1), margin=6), card=True)
        self.setLayout(column(self.notices, (card, 1)))
        self.setContentsMargins(8, 2, 8, 0)
