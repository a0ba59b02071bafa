"""The table's columns: a tick, a name, the gaps, the transform and a small histogram."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from kmeans_core.base.wording import counted, percent
from kmeans_core.present.column_summaries import BARS, Summary, summarize, summary_key
from kmeans_core.recipe.choices import TRANSFORMS
from kmeans_core.recipe.recipe import ColumnChoice
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.grid_view import DISPLAY, LEFT, RIGHT, TOOLTIP

_TICK = Qt.ItemDataRole.CheckStateRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
_BAR_WIDTH, _NAME_STARTS = 3, 24


class ColumnsModel(QAbstractListModel):
    def __init__(self, document: Document, parent: QListView) -> None:
        super().__init__(parent)
        self._document = document
        self._shown: list[int] = []  # places in the recipe
        self._summaries: dict[ColumnChoice, Summary] = {}
        document.opened.connect(self._summaries.clear)
        document.edited.connect(self._update)

    @property
    def names(self) -> list[str]:
        return [self.choice(line).name for line in range(len(self._shown))]

    def choice(self, line: int) -> ColumnChoice:
        return self._document.recipe.columns[self._shown[line]]

    def summary(self, choice: ColumnChoice) -> Summary | None:
        return self._summaries.get(summary_key(choice))

    def search(self, words: str) -> None:
        self.beginResetModel()
        wanted, columns = words.strip().casefold(), self._document.recipe.columns
        self._shown = [i for i, choice in enumerate(columns) if wanted in choice.name.casefold()]
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self._shown)

    def flags(self, index: Any) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Any, role: int = DISPLAY) -> Any:
        choice = self.choice(index.row())
        if role == _TICK:
            return Qt.CheckState.Checked if choice.used else Qt.CheckState.Unchecked
        if role == TOOLTIP:
            return text.tip(*self._explanation(choice))
        return choice.name if role == DISPLAY else None

    def setData(self, index: Any, value: Any, role: int = _TICK) -> bool:
        name, used = self.choice(index.row()).name, Qt.CheckState(value) == Qt.CheckState.Checked
        recipe = self._document.recipe.with_columns(name, used=used)
        self._document.edit(f"{'Use' if used else 'Leave out'} {name}", recipe=recipe)
        return True

    def _explanation(self, choice: ColumnChoice) -> list[str]:
        advice, table = self._document.advice[choice.name], self._document.table
        lines = [
            choice.name,
            f"{'Used' if advice.use else 'Not used'} at first. {advice.use_reason}",
        ]
        if advice.transform_reason:
            transform = TRANSFORMS[advice.transform].lower()
            lines.append(f"Transform at first: {transform}. {advice.transform_reason}")
        if table and (summary := self.summary(choice)) and summary.missing:
            share = percent(summary.missing / table.n_rows)
            lines.append(f"Missing in {summary.missing:,} of {table.n_rows:,} rows ({share}).")
        return lines

    def _update(self) -> None:
        table, keys = self._document.table, map(summary_key, self._document.recipe.columns)
        if table and (wanted := [key for key in keys if key not in self._summaries]):
            self._document.jobs.start(
                "summaries", "view", lambda job: summarize(table, wanted, job), self._learn
            )
        self._learn({})

    def _learn(self, summaries: dict[ColumnChoice, Summary]) -> None:
        self._summaries.update(summaries)
        if self._shown:
            self.dataChanged.emit(self.index(0), self.index(len(self._shown) - 1))


class _ColumnLine(QStyledItemDelegate):
    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def sizeHint(self, option: QStyleOptionViewItem, index: Any) -> QSize:
        return QSize(100, option.fontMetrics.height() + 9)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        super().paint(painter, option, index)
        choice, colors = index.model().choice(index.row()), theme.colors()
        summary = index.model().summary(choice)
        room = option.rect.adjusted(_NAME_STARTS, 0, -4, 0)
        painter.save()
        small = option.font
        small.setPointSizeF(small.pointSizeF() * 0.86)
        painter.setFont(small)
        thumbnail = QRect(room)
        thumbnail.setLeft(room.right() - BARS * _BAR_WIDTH)
        room.setRight(thumbnail.left() - 6)
        if summary:
            self._paint_bars(painter, thumbnail, summary, choice.used)
            weight = f"×{choice.weight:g}" if choice.weight != 1 else ""
            for words, color in (
                (summary.form, colors.link if choice.used else colors.faint),
                (weight, colors.link if choice.used else colors.faint),
                (counted(summary.missing, "gap") if summary.missing else "", colors.muted),
            ):
                if words:
                    painter.setPen(QColor(color))
                    painter.drawText(room, RIGHT, words)
                    room.setRight(room.right() - QFontMetrics(small).horizontalAdvance(words) - 6)
        painter.restore()
        painter.setPen(QColor(colors.text if choice.used else colors.muted))
        name = " ".join(choice.name.split())
        shown = option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room.width())
        painter.drawText(room, LEFT, shown)

    def _paint_bars(self, painter: QPainter, box: QRect, summary: Summary, used: bool) -> None:
        colors = theme.colors()
        if not summary.bars:
            painter.setPen(QColor(colors.faint))
            painter.drawText(box, RIGHT, "text" if summary.kind == "text" else "empty")
            return
        color = QColor(colors.accent if used else colors.faint)
        step, gap = _BAR_WIDTH, 0.5
        if summary.kind == "category":
            step, gap = max(step, min(8, BARS * _BAR_WIDTH // len(summary.bars))), 1.5
        for place, share in enumerate(summary.bars):
            height = max(1.0, share * (box.height() - 10)) if share else 0
            left = box.left() + place * step
            painter.fillRect(QRectF(left, box.bottom() - 4, step - gap, -height), color)


class ColumnList(QListView):
    def __init__(self, document: Document) -> None:
        super().__init__(uniformItemSizes=True)
        self.setAccessibleName("Columns")
        self.columns = ColumnsModel(document, self)
        self.setModel(self.columns)
        self.setItemDelegate(_ColumnLine(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(70)

    @property
    def current(self) -> ColumnChoice | None:
        index = self.currentIndex()
        return self.columns.choice(index.row()) if index.isValid() else None
