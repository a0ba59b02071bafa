"""The notice bar, which shows the most pressing notice and opens the list of all."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy, QWidget

from kmeans_core.base.notices import Fix
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.document.messages import Message, Topic
from kmeans_gui.widgets.controls import STRETCH, boxed, column, label, row, scrolled, tool_button

_LINES = 2  # the lines of text that the notice bar has room for


class NoticeLine(QFrame):
    """Shows one notice with its buttons."""

    acted = Signal()  # emitted just before one of the notice's own buttons takes effect

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setAccessibleName("Notice")
        self._document = document
        self.message: Message | None = None
        self.buttons: list[QPushButton] = []
        self._icon, self.words = QLabel(), label(wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.dismiss = tool_button("Dismiss", self._dismiss, icon="close")
        self._button_row, self._end = row(spacing=4), row(self.dismiss, spacing=0)
        layout = row(self._icon, (self.words, 1), self._button_row, self._end)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)

    def show_message(self, message: Message | None) -> None:
        self.message = message
        while self.buttons:
            self.buttons[-1].hide()
            self.buttons.pop().deleteLater()
        if message is None:
            return
        notice = message.notice
        self.setProperty("level", message.level)
        self.style().polish(self)
        self._icon.setPixmap(theme.icon(message.level).pixmap(18))
        self.words.setText(notice.text)
        actions = [(fix.label, partial(self._apply, fix, message)) for fix in notice.fixes]
        if len(notice.rows):
            actions.append(("Show rows", partial(self._show_rows, message)))
        for name, act in actions:
            # With `autoDefault`, Enter presses the button.
            button = QPushButton(text.caption(name, 26), autoDefault=True)
            # Give the button focus only by Tab, since a click would leave the focus on a button
            # that then disappears.
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setAccessibleName(name)
            button.clicked.connect(self.acted)
            button.clicked.connect(act)
            self._button_row.addWidget(button)
            button.show()
            self.buttons.append(button)
        for first, second in pairwise([self.words, *self.buttons, self.dismiss]):
            self.setTabOrder(first, second)

    def _apply(self, fix: Fix, message: Message) -> None:
        if fix.target == "recipe":
            self._document.edit_recipe(fix.label, **fix.changes)
        else:
            self._document.fix_requested.emit(fix, message.input)

    def _show_rows(self, message: Message) -> None:
        self._document.focus.rows_requested.emit(
            np.asarray(message.notice.rows), "Rows of the notice"
        )

    def _dismiss(self) -> None:
        if self.message:
            self._document.messages.dismiss(self.message)


class NoticeList(QFrame):
    """A pop-up that lists notices in full. One that arrives while it is open goes to its end."""

    def __init__(
        self, bar: QWidget, document: Document, waiting: Callable[[], list[Message]]
    ) -> None:
        super().__init__(bar, Qt.WindowType.Popup)
        self.setAccessibleName("All notices")
        self.setProperty("role", "popup")
        self._bar, self._document, self._waiting = bar, document, waiting
        self.lines: list[NoticeLine] = []
        self._column = column(spacing=4)
        self._body = boxed(column(self._column, STRETCH, spacing=0))
        self._body.setAccessibleName("Notices")
        self.setLayout(column(scrolled(self._body), margin=5))
        document.messages.changed.connect(self._follow)

    def open(self) -> None:
        """Show the list over the bar, or as near to it as the window allows."""
        self._keep_only([])
        self.show()
        self._follow()

    def _keep_only(self, messages: list[Message]) -> None:
        for line in [each for each in self.lines if not _is_among(each.message, messages)]:
            self.lines.remove(line)
            line.hide()
            line.deleteLater()

    def _follow(self) -> None:
        if self.isHidden():
            return
        self._keep_only(waiting := self._waiting())
        for message in waiting:
            if not _is_among(message, [line.message for line in self.lines]):
                line = NoticeLine(self._document)
                self._column.addWidget(line)
                line.show_message(message)
                line.show()
                line.acted.connect(self.close)
                self.lines.append(line)
        window, width = self._bar.window().geometry(), self._bar.width()
        height = min(self._body.heightForWidth(width - 12) + 12, window.height() * 3 // 4)
        corner = self._bar.mapToGlobal(QPoint())
        self.setGeometry(corner.x(), min(corner.y(), window.bottom() - height), width, height)
        self.setVisible(bool(self.lines))


class NoticeBar(NoticeLine):
    """Shows the first notice at a fixed height, so that nothing moves when one arrives."""

    def __init__(
        self, document: Document, topics: tuple[Topic, ...] = (), *, keeps_room: bool = True
    ) -> None:
        """Build a bar for notices on `topics`, or all. `keeps_room` reserves its space."""
        super().__init__(document)
        self._topics = topics
        self.list = NoticeList(self, document, self._waiting)
        self.more = tool_button("All notices", self.list.open, role="link", tip="List all notices.")
        self.more.setFixedWidth(self.fontMetrics().horizontalAdvance("00 more") + 16)
        self._end.insertWidget(0, self.more)
        self.words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFixedHeight(_LINES * self.fontMetrics().lineSpacing() + 10)
        for widget, keeps in ((self, keeps_room), (self.more, True)):
            policy = widget.sizePolicy()
            policy.setRetainSizeWhenHidden(keeps)
            widget.setSizePolicy(policy)
        document.messages.changed.connect(self._show_first)
        self._show_first()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._show_first()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_words()

    def _waiting(self) -> list[Message]:
        messages = self._document.messages
        return messages.on(self._topics) if self._topics else messages.all

    def _show_first(self) -> None:
        waiting = self._waiting()
        message = waiting[0] if waiting else None
        # Do not replace the notice by mere advice while the pointer is over it, or a click could
        # land on the new notice's button.
        is_advice = message is not None and message.level == "info"
        if is_advice and self.underMouse() and _is_among(self.message, waiting):
            message = self.message
        if message is not self.message:
            self.show_message(message)
        # Show the bar only once it has a parent, or it would flash up as a separate window.
        if message is None or self.parentWidget():
            self.setHidden(message is None)
        self._fit_words()

    def _fit_words(self) -> None:
        """Shorten the notice to fit the bar, and show a link if it was cut or others wait."""
        if self.message is None or (layout := self.layout()) is None:
            return
        layout.activate()
        whole = " ".join(self.message.notice.text.split())
        lines = text.fitted_lines(whole, self.fontMetrics(), self.words.width() - 2, _LINES)
        is_cut, others = " ".join(lines) != whole, len(self._waiting()) - 1
        self.words.setText("\n".join(lines) if is_cut else whole)
        self.words.setToolTip(text.tip(whole) if is_cut else "")
        self.more.setText(f"{others} more" if others else "Read all")
        self.more.setVisible(others > 0 or is_cut)


def _is_among(message: Message | None, messages: list[Message] | list[Message | None]) -> bool:
    """Return whether a message is in the list, by identity, since it may hold an array."""
    return any(message is other for other in messages)
