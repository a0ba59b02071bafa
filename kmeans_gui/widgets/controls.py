"""Builds common labels, buttons and layouts. They have accessible names, and escape users' text."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from kmeans_core.base.wording import shortened
from kmeans_gui.base import text, theme

STRETCH = None


def label(words: str = "", role: str = "", *, wrap: bool = False, tip: str = "") -> QLabel:
    """Return a plain-text label. `role` selects its look in the style sheet."""
    widget = QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    widget.setToolTip(text.tip(tip))
    return widget


def set_role(widget: QWidget, role: str) -> None:
    """Set a widget's style-sheet role and restyle it, which Qt does not do by itself."""
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


class OneLine(QLabel):
    """A one-line label that is cut short with "…" if it lacks room.

    Its tooltip has the full text.
    """

    def __init__(self, words: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.say(words)

    def say(self, words: str, tip: str = "") -> None:
        self.setText(" ".join(words.split()))
        self.setToolTip(text.tip(tip or words))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), shown)


class Choice(QComboBox):
    """A drop-down list of keyed options.

    `picked` is called for the user's choices, not `show_key`.
    """

    def __init__(
        self,
        name: str,
        picked: Callable[[Any], None],
        options: Mapping[Any, str] | None = None,
        tip: str = "",
        width: int = 8,
    ) -> None:
        super().__init__(minimumContentsLength=width, maxVisibleItems=18)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setToolTip(text.tip(tip))
        # Use a styled item delegate, since the combo box's default one ignores the style sheet.
        self.setItemDelegate(QStyledItemDelegate(self))
        self.keys: list[Any] = []
        # True while the user steps through the options by keyboard, where each key press makes a
        # pick.
        self.is_stepping = False
        self.offer(options or {})
        self.activated.connect(lambda index: picked(self.keys[index]))

    @property
    def key(self) -> Any:
        return self.keys[self.currentIndex()] if self.keys else None

    def offer(self, options: Mapping[Any, str]) -> None:
        """Replace the options, keeping the current one if it is still among them."""
        current, self.keys = self.key, list(options)
        self.clear()
        self.addItems([shortened(words, 70) for words in options.values()])
        self.show_key(current)

    def show_key(self, key: Any) -> None:
        self.setCurrentIndex(self.keys.index(key) if key in self.keys else 0)

    def explain(self, tips: Mapping[Any, str]) -> None:
        """Set the tooltips of the options, by key."""
        for key, tip in tips.items():
            self.setItemData(self.keys.index(key), text.tip(tip), Qt.ItemDataRole.ToolTipRole)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint as QComboBox does, but cut a long option short with "…"."""
        self.initStyleOption(option := QStyleOptionComboBox())
        kind, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(kind, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(kind, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.is_stepping = True
        super().keyPressEvent(event)

    def showPopup(self) -> None:
        self.is_stepping = False
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()


class _UndoPasser(QObject):
    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return any(
            map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo))
        )


def leave_undo_to_the_window(field: QWidget) -> None:
    """Make Undo and Redo in this field act on the window's history, not on the typed letters."""
    field.installEventFilter(_UndoPasser(field))


def whole_number(
    name: str, least: int, most: int, changed: Callable[[int], None], tip: str = ""
) -> QSpinBox:
    """Return a spin box that calls `changed` when an edit is finished."""
    box = QSpinBox(minimum=least, maximum=most)
    leave_undo_to_the_window(box)
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    box.setToolTip(text.tip(tip))
    box.valueChanged.connect(changed)
    return box


def search_box(name: str) -> QLineEdit:
    box = QLineEdit(placeholderText=name, clearButtonEnabled=True)
    box.setAccessibleName(name)
    return box


def set_quietly(box: Any, value: float) -> None:
    """Set a spin box's value without emitting its change signal."""
    box.blockSignals(True)
    box.setValue(value)
    box.blockSignals(False)


def tool_button(
    name: str,
    clicked: Callable[[], object] | None,
    *,
    icon: str = "",
    role: str = "",
    tip: str = "",
) -> QToolButton:
    """Return a tool button that shows its icon if it has one, and otherwise its name."""
    button = QToolButton()
    button.setText(text.caption(name))
    button.setAccessibleName(name)
    button.setProperty("role", role)
    button.setToolTip(text.tip(tip or (name if icon else "")))
    if icon:
        button.setIcon(theme.icon(icon))
    if clicked:
        button.clicked.connect(lambda: clicked())
    return button


def fold_button(name: str, content: QWidget, tip: str) -> QToolButton:
    """Return a button that shows and hides `content`, which starts hidden."""
    button = tool_button(name, None, role="fold", tip=tip)
    button.setCheckable(True)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    # Let a long caption be cut short, so that it does not widen the panel.
    button.setMinimumWidth(1)

    def unfold(shown: bool) -> None:
        button.setIcon(theme.icon("unfolded" if shown else "folded"))
        content.setVisible(shown)

    button.toggled.connect(unfold)
    unfold(False)
    return button


def _fill(layout: QBoxLayout, parts: Iterable[Any], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for entry in parts:
        part, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)


def row(*parts: Any, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """Return a horizontal layout.

    A part is a widget, a layout, `STRETCH` or (part, stretch factor).
    """
    layout = QHBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def column(*parts: Any, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    """Return a vertical layout of the parts, which are as for `row`."""
    layout = QVBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def boxed(layout: QLayout, *, card: bool = False) -> QFrame:
    """Return a frame that holds `layout`, drawn as a card if `card` is true."""
    frame = QFrame()
    frame.setProperty("card", card)
    frame.setLayout(layout)
    return frame


def scrolled(widget: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setAccessibleName(widget.accessibleName())
    area.setWidget(widget)
    return area


def rule() -> QWidget:
    """Return a thin horizontal dividing line."""
    line = QFrame()
    line.setMaximumHeight(1)
    line.setMinimumHeight(1)
    line.setProperty("card", True)
    line.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return line


def draw_chip(painter: QPainter, box: QRectF, number: int, color: int | None) -> None:
    """Draw a cluster's round badge, showing `number + 1`, in the colour of cluster `color`."""
    fill = theme.cluster_color(color)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    font = painter.font()
    font.setWeight(QFont.Weight.Bold)
    font.setPixelSize(round(box.height() * (0.64 if number < 9 else 0.56 if number < 99 else 0.44)))
    painter.setFont(font)
    painter.setPen(theme.ink_on(fill))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(number + 1))
    painter.restore()


# The corners of markers 1 to 4: square, triangle, diamond and inverted triangle. Each has about the
# area of a circle of radius 1.
_MARKER_CORNERS = (
    ((-0.89, -0.89), (0.89, -0.89), (0.89, 0.89), (-0.89, 0.89)),
    ((0, -1.45), (1.3, 0.85), (-1.3, 0.85)),
    ((0, -1.3), (1.2, 0), (0, 1.3), (-1.2, 0)),
    ((0, 1.45), (1.3, -0.85), (-1.3, -0.85)),
)


def draw_marker(painter: QPainter, place: QPointF, radius: float, marker: int) -> None:
    """Draw one point's marker with the painter's brush. Marker 0 is a circle."""
    if marker:
        corners = _MARKER_CORNERS[marker - 1]
        painter.drawConvexPolygon([place + QPointF(x, y) * radius for x, y in corners])
    else:
        painter.drawEllipse(place, radius, radius)
