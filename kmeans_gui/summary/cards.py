"""The Summary page's cards, one for each cluster, in a grid that adapts to the width."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from kmeans_core.base.wording import percent
from kmeans_core.present.summary.cards import Card, Fact
from kmeans_core.present.summary.content import Summary
from kmeans_core.present.summary.highlights import in_a_sentence
from kmeans_gui.base import theme
from kmeans_gui.widgets.controls import STRETCH, column, draw_chip, label, row, tool_button
from kmeans_gui.widgets.grid_headings import name_lines

_CHIP, _BAND = 22, 4
# Least card widths in pixels. The wider one applies if a label is over _LONG_LABEL characters.
_NARROW, _WIDE, _LONG_LABEL = 262, 300, 24
_TOP = Qt.AlignmentFlag.AlignTop


def _wrapped(words: str, role: str = "", tip: str = "") -> QLabel:
    """Return a wrapping label that never asks for more width, even for a very long word."""
    widget = label(words, role, wrap=True, tip=tip)
    widget.setAlignment(_TOP)
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    widget.setSizePolicy(policy)
    return widget


class _Chip(QWidget):
    def __init__(self, cluster: int) -> None:
        super().__init__()
        self._cluster = cluster
        self.setFixedSize(_CHIP, _CHIP)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(self.font())
            draw_chip(painter, QRectF(self.rect()), self._cluster, self._cluster)


class ClusterCard(QFrame):
    menu_requested = Signal(int, QPoint)
    rename_requested = Signal(int)

    def __init__(self, card: Card, summary: Summary) -> None:
        super().__init__()
        self.card = card
        self.setProperty("card", True)
        self.setAccessibleName(f"Cluster {card.cluster + 1}: {card.name}")
        self.more = tool_button(f"Edit cluster {card.cluster + 1}", self._ask_menu, icon="more")
        self._name = name = _wrapped(card.name, "heading", f"{card.name}\nDouble-click to rename.")
        name.setContentsMargins(0, 3, 0, 0)
        head = row(_Chip(card.cluster), (name, 1), self.more, spacing=8)
        for place in (0, 2):
            head.itemAt(place).setAlignment(_TOP)  # type: ignore[union-attr]
        self.head = QWidget()
        self.head.setLayout(head)
        parts = [
            self.head,
            row(*((figure, 1) for figure in _key_figures(card, summary)), spacing=10),
            _facts(card.facts),
        ]
        words = [_wrapped(card.sentence, "muted")] if card.sentence else []
        words += [_wrapped(card.note, "note")] if card.note else []
        layout = column(*parts, *words, STRETCH, spacing=10)
        layout.setContentsMargins(14, 10 + _BAND, 12, 12)
        self.setLayout(layout)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipRect(0, 0, self.width(), _BAND)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.cluster_color(self.card.cluster))
            painter.drawRoundedRect(self.rect(), 8, 8)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_requested.emit(self.card.cluster, event.globalPos())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.head.geometry().contains(event.position().toPoint()):
            self.rename_requested.emit(self.card.cluster)

    def break_name(self, head_width: int) -> None:
        """Wrap the cluster's name between its traits ("High spend, Low age"), not inside one."""
        self._name.ensurePolished()
        room = head_width - _CHIP - self.more.sizeHint().width() - 20
        lines = name_lines(self.card.name, room, self._name.fontMetrics(), 0)
        self._name.setText("\n".join(filter(None, lines)))

    def _ask_menu(self) -> None:
        corner = self.more.mapToGlobal(self.more.rect().bottomLeft())
        self.menu_requested.emit(self.card.cluster, corner)


def _key_figures(card: Card, summary: Summary) -> list[QVBoxLayout]:
    """Return the cluster's size, share of the total and outcome, each a number over a caption."""
    figures = [
        (percent(card.share), "weighted share, " * summary.is_weighted + card.count, card.size)
    ]
    if summary.totals and card.amount:
        share = percent(summary.totals.shares[card.cluster].value)
        if summary.totals.are_held_equal:
            share = summary.totals.totals[card.cluster].text
        figures.append((share, f"of {in_a_sentence(summary.totals.label)}", card.amount))
    if summary.outcome and card.outcome:
        value = summary.outcome.values[card.cluster].text
        figures.append((value, summary.outcome.label, card.outcome))
    return [
        column(label(large, "figure", tip=tip), _wrapped(small, "muted", tip), STRETCH, spacing=0)
        for large, small, tip in figures
    ]


def _facts(facts: Sequence[Fact]) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(6)
    grid.setVerticalSpacing(5)
    grid.setColumnStretch(1, 1)
    right = _TOP | Qt.AlignmentFlag.AlignRight
    has_answers = any(fact.answer for fact in facts)
    for line, fact in enumerate(facts):
        tip = f"{fact.label}: {fact.text} here, and {fact.whole.text} overall."
        arrow = label("▲", "above") if fact.effect > 0 else label("▼", "below")
        if not fact.stands_out:
            arrow.setText("≈")
            arrow.setProperty("role", "muted")
        grid.addWidget(arrow, line, 0, _TOP)
        name = _wrapped(fact.label, tip=fact.column)
        large, small = fact.value.text, f"vs {fact.whole.text}"
        if fact.answer:
            large, small = fact.short_answer, f"{large} {small}"
        value, whole = label(large, "heading", tip=tip), label(small, "muted", tip=tip)
        for part in (value, whole):
            part.setAlignment(right)
        # Ratings in words are long, so give each fact its own layout in place of shared columns.
        if has_answers:
            figures = column(value, whole, STRETCH, spacing=0) if fact.answer else row(value, whole)
            grid.addLayout(row((name, 1), figures), line, 1)
        else:
            grid.addWidget(name, line, 1)
            grid.addWidget(value, line, 2, right)
            grid.addWidget(whole, line, 3, _TOP | Qt.AlignmentFlag.AlignLeft)
    return grid


class CardGrid(QWidget):
    menu_requested = Signal(int, QPoint)
    rename_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cards: list[ClusterCard] = []
        self._across, self._narrowest = 0, _WIDE
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(10)
        # Ignore the cards' widths. They adapt to this widget's, so counting them would stop the
        # window from shrinking.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_cards(self, summary: Summary | None) -> None:
        while self.cards:
            self._grid.removeWidget(card := self.cards.pop())
            card.hide()
            card.deleteLater()
        if summary:
            self.cards = [ClusterCard(card, summary) for card in summary.cards]
            labels = [len(fact.label) for card in summary.cards for fact in card.facts]
            is_full = max(labels, default=0) > _LONG_LABEL or (summary.totals and summary.outcome)
            self._narrowest = _WIDE if is_full else _NARROW
        for card in self.cards:
            card.menu_requested.connect(self.menu_requested)
            card.rename_requested.connect(self.rename_requested)
        self._across = 0
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if not self.cards:
            return
        lines = -(-len(self.cards) // max(1, (self.width() + 10) // self._narrowest))
        across = -(-len(self.cards) // lines)
        if across != self._across:
            self._across = across
            for place, card in enumerate(self.cards):
                self._grid.removeWidget(card)
                self._grid.addWidget(card, *divmod(place, across))
                card.show()
            for place in range(self._grid.columnCount()):
                self._grid.setColumnStretch(place, int(place < across))
        # Give all names in a row of cards the same height, so that the figures below line up.
        inner = (self.width() + 10) // across - 38
        for card in self.cards:
            card.break_name(inner)
        for start in range(0, len(self.cards), across):
            heads = [card.head for card in self.cards[start : start + across]]
            for head in heads:
                head.setMinimumHeight(0)
            height = max(head.heightForWidth(inner) for head in heads)
            for head in heads:
                head.setMinimumHeight(height)
