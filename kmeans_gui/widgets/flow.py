"""A layout that places widgets from left to right, and wraps to a new line when out of room."""

from PySide6.QtCore import QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem


class FlowLayout(QLayout):
    def __init__(self, spacing: int) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setSpacing(spacing)
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def sizeHint(self) -> QSize:
        return QSize(200, self._line_height())

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((box.bottom() + 1 for box in self._boxes(width)), default=0)

    def setGeometry(self, room: QRect) -> None:
        super().setGeometry(room)
        for item, box in zip(self._items, self._boxes(room.width()), strict=True):
            item.setGeometry(box.translated(room.topLeft()))

    def _line_height(self) -> int:
        return max((item.sizeHint().height() for item in self._items), default=0)

    def _boxes(self, width: int) -> list[QRect]:
        boxes, left, top, height = [], 0, 0, self._line_height()
        for item in self._items:
            wanted = item.sizeHint().width()
            if left and left + wanted > width:
                left, top = 0, top + height + self.spacing()
            boxes.append(QRect(left, top, wanted, height))
            left += wanted + self.spacing()
        return boxes
