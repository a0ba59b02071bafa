"""A text box for a formula, which completes names and underlines an error."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QStandardItem,
    QStandardItemModel,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QCompleter, QPlainTextEdit, QTextEdit

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.shape.assist.editing import Completion, completions
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_gui.base import text, theme

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_MOST_COMPLETIONS = 100


class FormulaEdit(QPlainTextEdit):
    def __init__(
        self, title: str, names: Sequence[str], *, lines: int = 2, in_summary: bool = False
    ) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName(title)
        self.names, self._in_summary = names, in_summary
        self.document().setDocumentMargin(1)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 11)
        if lines == 1:
            self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
            self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.offered: list[Completion] = []
        self._labels = QStandardItemModel(self)
        self.completer = QCompleter(self._labels, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.activated[QModelIndex].connect(self._complete)  # type: ignore[index]
        self.textChanged.connect(self.mark)

    @property
    def formula(self) -> str:
        """Return the text as typed. `toPlainText` would turn no-break spaces into spaces."""
        return self.document().toRawText().replace("\u2029", "\n")

    def setPlainText(self, formula: str) -> None:
        super().setPlainText(formula)
        # Move the cursor to the end, except in a one-line box, which should show the formula's
        # start.
        if self.lineWrapMode() != QPlainTextEdit.LineWrapMode.NoWrap:
            self.moveCursor(QTextCursor.MoveOperation.End)

    def mark(self, error: UserError | None = None) -> bool:
        """Underline the error if it lies in this formula, and return whether it does."""
        self.setExtraSelections([])
        if not isinstance(error, FormulaError) or error.formula != self.formula:
            return False
        start = max(0, min(error.start, len(error.formula) - 1))
        marked = QTextEdit.ExtraSelection()
        look = QTextCharFormat()
        look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        look.setUnderlineColor(QColor(theme.colors().error))
        look.setBackground(QColor(theme.colors().error_tint))
        marked.cursor, marked.format = self._stretch(start, error.end), look
        self.setExtraSelections([marked])
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        assert popup is not None
        choosing = popup.isVisible() and event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Escape)
        if choosing or event.key() in _ENTER:
            event.ignore()  # leave the key to the list of completions, or to the dialog
            return
        super().keyPressEvent(event)
        typed = self._before_cursor() if event.text() else ""
        found = completions(typed, self.names, in_summary=self._in_summary)
        # Show no completions for a name that is typed in full, since their list would swallow the
        # next Enter.
        done = any(each.text.casefold() == typed[each.start :].casefold() for each in found)
        self.offered = [] if done else found[:_MOST_COMPLETIONS]
        self._labels.clear()
        for completion in self.offered:
            item = QStandardItem(shortened(completion.label, 70))
            item.setToolTip(text.tip(completion.tip))
            self._labels.appendRow(item)
        if not self.offered:
            popup.hide()
            return
        place = self.cursorRect().adjusted(0, 0, 0, 6)
        place.setWidth(popup.sizeHintForColumn(0) + 30)
        self.completer.complete(place)
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, index: QModelIndex) -> None:
        completion = self.offered[index.row()]
        cursor = self._stretch(completion.start, len(self._before_cursor()))
        cursor.insertText(completion.text)
        self.setTextCursor(cursor)

    def _before_cursor(self) -> str:
        units = _utf_16(self.formula)[: 2 * self.textCursor().position()]
        return units.decode("utf-16-le", "surrogatepass")

    def _stretch(self, start: int, end: int) -> QTextCursor:
        """Return a cursor that selects these characters. Qt counts them in UTF-16 units."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(len(_utf_16(self.formula[:start])) // 2)
        cursor.setPosition(len(_utf_16(self.formula[:end])) // 2, QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _utf_16(words: str) -> bytes:
    return words.encode("utf-16-le", "surrogatepass")
