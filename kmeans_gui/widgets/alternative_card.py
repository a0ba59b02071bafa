"""A button for an alternative clustering: its title, sizes and the columns that separate it."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from kmeans_core.base.wording import join_names, percent, shortened
from kmeans_core.run.alternatives.find import Alternative
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import OneLine, column, row

_MOST_LINES_IN_TIP = 12
_BAR_HEIGHT = 7


class AlternativeCard(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        self.alternative: Alternative | None = None
        self.setCheckable(True)
        self.setProperty("role", "tile")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.title, self.parted_by = OneLine(role="heading"), OneLine(role="muted")
        self.sizes = _SizeBar()
        for part in (self.title, self.parted_by, self.sizes):
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = column(row((self.title, 1), (self.sizes, 1)), self.parted_by, spacing=2)
        layout.setContentsMargins(8, 4, 6, 3)
        self.setLayout(layout)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 12)

    def show_alternative(self, alternative: Alternative | None) -> None:
        """Show an alternative clustering on the card, or hide the card for None."""
        self.alternative = alternative
        self.setVisible(alternative is not None)
        if alternative is None:
            return
        self.title.say(alternative.title)
        self.parted_by.say(self._line_that_fits(alternative))
        self.sizes.show_shares(alternative.shares)
        clusters = zip(alternative.names, alternative.sizes, alternative.shares, strict=True)
        lines = [
            f"{shortened(name, 70)}: {size:,} ({percent(share)})" for name, size, share in clusters
        ]
        if (more := len(lines) - _MOST_LINES_IN_TIP) > 0:
            lines[_MOST_LINES_IN_TIP:] = [f"and {more} more"]
        self.setToolTip(text.tip(alternative.reason, *lines))
        self.setAccessibleName(alternative.title)
        self.setAccessibleDescription(" ".join([alternative.reason, *lines]))

    def _line_that_fits(self, alternative: Alternative) -> str:
        """Return "By a, b and c" with as many whole labels as fit on the line, and at least one."""
        labels, left_out = alternative.parted_by, alternative.left_out
        start = f"{percent(left_out)} left out. By" if left_out else "By"
        panel = self.parentWidget() or self
        room, advance = panel.width() - 30, self.fontMetrics().horizontalAdvance
        lines = [f"{start} {join_names(labels[:count])}" for count in range(len(labels), 0, -1)]
        return next((line for line in lines if advance(line) <= room or line is lines[-1]), "")


class _SizeBar(QWidget):
    """Draws a bar divided by cluster sizes, in grey, as colours stand for the current clusters."""

    def __init__(self) -> None:
        super().__init__()
        self.shares: Sequence[float] = ()

    def show_shares(self, shares: Sequence[float]) -> None:
        self.shares = shares
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        left, top = 0.0, (self.height() - _BAR_HEIGHT) / 2
        gap = 2 if len(self.shares) <= 12 else 0.5
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.colors().edge))
            for share in self.shares:
                step = share * (self.width() + gap)
                painter.drawRoundedRect(QRectF(left, top, max(step - gap, 1), _BAR_HEIGHT), 2, 2)
                left += step
