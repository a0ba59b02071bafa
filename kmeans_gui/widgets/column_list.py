"""The list of columns, each with its tick, name, count of gaps, transform and small histogram."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QItemSelectionModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from kmeans_core.base.wording import percent, plural
from kmeans_core.insight.profiles.short_labels import labels_of_long_names
from kmeans_core.prepare.step_formats import formats_of
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.present.column_summaries import BARS, ColumnSummary, summarise_columns, summary_key
from kmeans_core.recipe.choices import TRANSFORMS
from kmeans_core.recipe.recipe import ColumnChoice
from kmeans_core.tables.values.display import format_title
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.grid_view import CELL_LEFT, CELL_RIGHT, DISPLAY, TOOLTIP

COLUMNS_AT_A_GLANCE = 12  # with more columns than this, a list or table gets a search box
_TICK = Qt.ItemDataRole.CheckStateRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsUserCheckable
_TRANSFORM_TAGS = {"none": "", "log": "log", "sqrt": "root"}
_BAR_WIDTH, _NAME_STARTS = 3, 24


def in_brief(names: Sequence[str]) -> str:
    """Return the name of a single column, or a count such as "3 columns"."""
    return names[0] if len(names) == 1 else plural(len(names), "column")


class ColumnsModel(QAbstractListModel):
    def __init__(self, document: Document, parent: "ColumnList") -> None:
        super().__init__(parent)
        self._document, self._list = document, parent
        self.names: list[str] = []  # the names of the listed columns
        self._summaries: dict[ColumnChoice, ColumnSummary] = {}
        document.opened.connect(self._summaries.clear)
        document.edited.connect(self._update)

    def choice(self, line: int) -> ColumnChoice:
        return self._document.recipe.choice(self.names[line])

    def title(self, name: str) -> str:
        """Return the user's label for a column, or else its name, shortened if it is long."""
        table, title = self._document.table, self._document.recipe.title(name)
        return labels_of_long_names(table).get(name, name) if table and title == name else title

    def summary(self, choice: ColumnChoice) -> ColumnSummary | None:
        return self._summaries.get(summary_key(choice))

    def show_names(self, names: list[str]) -> None:
        self.beginResetModel()
        self.names = names
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.names)

    def flags(self, index: Any) -> Qt.ItemFlag:
        return _FLAGS

    def data(self, index: Any, role: int = DISPLAY) -> Any:
        choice = self.choice(index.row())
        if role == _TICK:
            return Qt.CheckState.Checked if choice.used else Qt.CheckState.Unchecked
        if role == TOOLTIP:
            return text.tip(*self._explanation(choice))
        return self.title(choice.name) if role == DISPLAY else None

    def setData(self, index: Any, value: Any, role: int = _TICK) -> bool:
        name, used = self.choice(index.row()).name, Qt.CheckState(value) == Qt.CheckState.Checked
        names = self._list.selected if name in self._list.selected else [name]
        recipe = self._document.recipe.with_columns(*names, used=used)
        self._document.edit(f"{'Use' if used else 'Leave out'} {in_brief(names)}", recipe=recipe)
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
        if (summary := self.summary(choice)) and summary.form != "none":
            lines.append(f"Transform now: {FORMS[summary.form].label}.")
        lines.append(self._document.auto_reason(choice.name))
        if chosen := formats_of(self._document.recipe).get(choice.name):
            lines.append(f"Format: {format_title(chosen)}. Right-click to change it.")
        if table and summary and summary.missing:
            share = percent(summary.missing / table.n_rows)
            lines.append(f"Missing in {summary.missing:,} of {table.n_rows:,} rows ({share}).")
        return lines

    def _update(self) -> None:
        table, recipe = self._document.table, self._document.recipe
        keys = (summary_key(recipe.choice(name)) for name in self._document.advice)
        if table and (wanted := [key for key in keys if key not in self._summaries]):
            self._document.jobs.start(
                "summaries", "view", lambda job: summarise_columns(table, wanted, job), self._learn
            )
        self._learn({})

    def _learn(self, summaries: dict[ColumnChoice, ColumnSummary]) -> None:
        self._summaries.update(summaries)
        if self.names:
            self.dataChanged.emit(self.index(0), self.index(len(self.names) - 1))


class _ColumnLine(QStyledItemDelegate):
    def __init__(self, document: Document, parent: QListView) -> None:
        super().__init__(parent)
        self._document = document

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
        name = " ".join(index.data().split())
        # Drop the count of missing values if a long name needs the room. The tooltip still has it.
        needs = option.fontMetrics.horizontalAdvance(f"{name} 00 gaps")
        is_long = needs > room.width() - BARS * _BAR_WIDTH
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
            gaps = plural(summary.missing, "gap") if summary.missing else ""
            recipe = self._document.recipe
            roles = {recipe.row_weight: "row weight", recipe.strata: "strata", recipe.psu: "units"}
            for words, color in (
                (roles.get(choice.name, ""), colors.link),
                (
                    _TRANSFORM_TAGS[choice.transform] * (summary.form != "none"),
                    colors.link if choice.used else colors.faint,
                ),
                (weight, colors.link if choice.used else colors.faint),
                (gaps * (not is_long), colors.muted),
            ):
                if words:
                    painter.setPen(QColor(color))
                    painter.drawText(room, CELL_RIGHT, words)
                    room.setRight(room.right() - QFontMetrics(small).horizontalAdvance(words) - 6)
        painter.restore()
        painter.setPen(QColor(colors.text if choice.used else colors.muted))
        beside = (index.siblingAtRow(index.row() + step) for step in (-1, 1))
        neighbours = [each.data() for each in beside if each.isValid()]
        painter.drawText(
            room, CELL_LEFT, text.elided(name, neighbours, option.fontMetrics, room.width())
        )

    def _paint_bars(
        self, painter: QPainter, box: QRect, summary: ColumnSummary, used: bool
    ) -> None:
        colors = theme.colors()
        if not summary.bars:
            painter.setPen(QColor(colors.faint))
            painter.drawText(box, CELL_RIGHT, "text" if summary.kind == "text" else "empty")
            return
        color = QColor(colors.accent if used else colors.faint)
        step, gap = _BAR_WIDTH, 0.5
        if len(summary.bars) < BARS:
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
        self.setItemDelegate(_ColumnLine(document, self))
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(70)

    @property
    def selected(self) -> list[str]:
        """Return the names of the selected columns, in the list's order."""
        lines = sorted(index.row() for index in self.selectionModel().selectedIndexes())
        return [self.columns.names[line] for line in lines]

    def select(self, names: Sequence[str]) -> None:
        wanted = set(names)
        lines = [line for line, name in enumerate(self.columns.names) if name in wanted]
        for line in reversed(lines):
            self.selectionModel().setCurrentIndex(
                self.columns.index(line), QItemSelectionModel.SelectionFlag.Select
            )
        for line in lines[-1:] + lines[:1]:
            self.scrollTo(self.columns.index(line))
