"""The Summary page's profile table, with controls for its style and its rows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QMenu, QScrollBar, QToolButton

from kmeans_core.present.grid import Grid
from kmeans_core.present.summary.content import Summary
from kmeans_core.present.summary.table import STYLES
from kmeans_gui.dialogs.dialog import Button
from kmeans_gui.summary.rows_dialog import RowsDialog
from kmeans_gui.widgets.controls import STRETCH, Choice, column, label, row, tool_button
from kmeans_gui.widgets.grid_view import GridView


class _Table(GridView):
    """The profile table. The wheel scrolls it only after the page has scrolled to its end."""

    def __init__(self, page_bar: QScrollBar) -> None:
        super().__init__("Profile table", least_width=70, most_lines=6, wraps_labels=True)
        self._page_bar = page_bar

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.angleDelta().y() and self._page_bar.value() < self._page_bar.maximum():
            event.ignore()
        else:
            super().wheelEvent(event)


class TableCard(QFrame):
    def __init__(self, page_bar: QScrollBar, change_view: Callable[..., None]) -> None:
        super().__init__()
        self.setProperty("card", True)
        self._change_view = change_view
        self._summary: Summary | None = None
        self._room = QSize(800, 400)
        self.view, self.notes = _Table(page_bar), label(role="muted", wrap=True)
        self.form = Choice("Form", lambda key: change_view(table_style=key), STYLES, width=26)
        self.rows = tool_button("Choose rows…", self._ask_rows, role="link")
        self.copy = tool_button("Copy the table", None, icon="copy")
        menu = QMenu(self.copy)
        menu.addAction("Copy for a spreadsheet", partial(self._copy, as_shown=False))
        menu.addAction("Copy for a document", partial(self._copy, as_shown=True))
        self.copy.setMenu(menu)
        self.copy.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        head = row(label("Profile table", "heading"), STRETCH, self.rows, self.form, self.copy)
        self.notes.setContentsMargins(6, 0, 0, 0)
        head.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column(head, self.view, self.notes, margin=10))
        self.view.laid_out.connect(self._fit)

    def show_summary(self, summary: Summary | None) -> None:
        self._summary = summary
        self.notes.setText(" ".join(summary.table.notes) if summary else "")
        self.view.show_grid(summary.table.grid if summary else Grid())

    def fit_into(self, room: QSize) -> None:
        self._room = room
        self._fit()

    def _fit(self) -> None:
        notes = self.notes.heightForWidth(self._room.width() - 22)
        tallest = self._room.height() - self.form.sizeHint().height() - notes - 36
        self.view.setFixedHeight(min(self.view.whole_height(), max(200, tallest)))

    def _copy(self, *, as_shown: bool) -> None:
        if self._summary:
            self.view.copy(as_shown=as_shown, notes=self._summary.table.notes)

    def _ask_rows(self) -> None:
        if self._summary is None:
            return
        dialog = RowsDialog(self, self._summary)

        def reset() -> None:
            dialog.reject()
            self._change_view(table_columns=None)

        dialog.buttons.button(Button.Reset).clicked.connect(reset)
        dialog.accepted.connect(lambda: self._change_view(table_columns=dialog.chosen))
        dialog.open()
