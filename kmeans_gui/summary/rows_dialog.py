"""The dialog that chooses the rows of the profile table, and their order."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from kmeans_core.base.wording import shortened
from kmeans_core.present.summary.content import Summary
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.widgets.controls import STRETCH, column, label, row, tool_button
from kmeans_gui.widgets.tick_list import TickList

_NAME = Qt.ItemDataRole.UserRole


class RowsDialog(Dialog):
    """Lists every column with a check box, and beside them the ticked ones in the table's order."""

    def __init__(self, parent: QWidget, summary: Summary) -> None:
        super().__init__(parent, "Rows of the table", Button.Ok | Button.Cancel | Button.Reset)
        self.columns, self.order = TickList("columns"), QListWidget()
        self.columns.offer(dict.fromkeys(summary.columns, ""), set(summary.table.columns))
        self.order.setAccessibleName("Order of the rows")
        self.order.setProperty("role", "boxed")
        self.order.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.order.setSpacing(2)
        self.up = tool_button("Move up", partial(self._move, -1), role="link")
        self.down = tool_button("Move down", partial(self._move, 1), role="link")
        for name in summary.table.columns:
            self._append(name)
        self.columns.changed.connect(self._follow_ticks)
        head = row(label("In this order"), STRETCH, self.up, self.down)
        head.addStrut(self.columns.search.sizeHint().height())
        both = row((self.columns, 1), (column(head, (self.order, 1)), 1), spacing=16)
        about = label("Tick columns in the order that you want, or drag them into it.")
        self.lay_out(700, 480, about, (both, 1))

    @property
    def chosen(self) -> tuple[str, ...]:
        return tuple(self.order.item(place).data(_NAME) for place in range(self.order.count()))

    def _append(self, name: str) -> None:
        QListWidgetItem(shortened(name, 120), self.order).setData(_NAME, name)

    def _follow_ticks(self) -> None:
        ticked, listed = self.columns.ticked, self.chosen
        for place in reversed(range(len(listed))):
            if listed[place] not in ticked:
                self.order.takeItem(place)
        for name in ticked:
            if name is not None and name not in listed:
                self._append(name)

    def _move(self, step: int) -> None:
        place = self.order.currentRow()
        if place >= 0 and 0 <= place + step < self.order.count():
            self.order.insertItem(place + step, self.order.takeItem(place))
            self.order.setCurrentRow(place + step)
