"""The notice bar, which shows one notice at a time with its buttons."""

from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from kmeans_core.base.notices import Fix
from kmeans_core.base.wording import shortened
from kmeans_gui.base import text, theme
from kmeans_gui.document.document import Document
from kmeans_gui.document.messages import Message, Topic
from kmeans_gui.widgets.controls import label, row, tool_button

_LONGEST = 330  # longer notices are cut to this many characters, and shown whole in a tooltip


class NoticeBar(QFrame):
    def __init__(self, document: Document, topics: tuple[Topic, ...] = ()) -> None:
        """If `topics` are given, show only the notices on those topics."""
        super().__init__()
        self.setAccessibleName("Notice")
        self._document, self._topics = document, topics
        self._turn = 0
        self.message: Message | None = None
        self.buttons: list[QPushButton] = []
        self._icon, self.words = QLabel(), label(wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.more = tool_button("Next notice", self._show_next, role="link")
        self.dismiss = tool_button("Dismiss", self._dismiss, icon="close")
        self._button_row = row(spacing=4)
        layout = row(self._icon, (self.words, 1), self._button_row, self.more, self.dismiss)
        layout.setContentsMargins(10, 3, 4, 3)
        self.setLayout(layout)
        document.messages.changed.connect(self._show_first)
        self._show_first()

    def _show_first(self) -> None:
        self._turn = 0
        self._show()

    def _show_next(self) -> None:
        self._turn += 1
        self._show()

    def _show(self) -> None:
        messages = self._document.messages
        waiting = messages.on(self._topics) if self._topics else messages.all
        message = waiting[self._turn % len(waiting)] if waiting else None
        self.more.setText(f"{len(waiting) - 1} more")
        self.more.setVisible(len(waiting) > 1)
        # Showing a widget that has no parent yet would flash it up as a separate window.
        if message is None or self.parentWidget():
            self.setHidden(message is None)
        if message is self.message:
            return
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
        self.words.setText(shortened(notice.text, _LONGEST))
        self.words.setToolTip(text.tip(notice.text) if len(notice.text) > _LONGEST else "")
        actions = [(fix.label, partial(self._apply, fix, message)) for fix in notice.fixes]
        if len(notice.rows):
            actions.append(("Show rows", partial(self._show_rows, message)))
        for name, act in actions:
            # With `autoDefault`, Enter presses the button.
            button = QPushButton(text.caption(name, 26), autoDefault=True)
            # A click must not move the focus to a button that then disappears.
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setAccessibleName(name)
            button.clicked.connect(act)
            self._button_row.addWidget(button)
            self.buttons.append(button)
        for first, second in pairwise([self.words, *self.buttons, self.more]):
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
