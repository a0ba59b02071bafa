"""The base class of the dendrogram and the flow diagram, in which the mouse or keys choose k."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import percent, shortened
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import Drawing
from kmeans_gui.widgets.controls import draw_chip

_CHIP_SIZE = 18
_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_NAMES_IN_TIP = 4


class KPicker(Drawing):
    """A drawing that tracks the k under the pointer in `pointed`, and picks it on release."""

    k_picked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.current = 0
        self.names: tuple[str, ...] = ()
        self.pointed: int | None = None
        self.dragging = False

    def k_at(self, place: QPointF) -> int | None:
        """Return the number of clusters that a canvas position stands for, or None."""
        raise NotImplementedError

    def color_of(self, cluster: int) -> QColor:
        """Return the cluster's colour. An index past the last cluster means no cluster: grey."""
        return QColor(theme.cluster_color(cluster if cluster < len(self.names) else None))

    def draw_number(self, painter: QPainter, center: QPointF, cluster: int) -> None:
        if cluster < len(self.names):
            box = QRectF(
                center.x() - _CHIP_SIZE / 2, center.y() - _CHIP_SIZE / 2, _CHIP_SIZE, _CHIP_SIZE
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self.colors.surface))
            painter.drawEllipse(box.adjusted(-1.5, -1.5, 1.5, 1.5))
            draw_chip(painter, box, cluster, cluster)

    def composition_tip(self, shares: Floats) -> str:
        """Return a tooltip with a group's size and the current clusters that its rows are in."""
        titles = [f"{i} {shortened(name)}" for i, name in enumerate(self.names, 1)] + ["no cluster"]
        largest = [i for i in shares.argsort()[::-1][:_NAMES_IN_TIP] if shares[i]]
        lines = (f"{percent(shares[i] / shares.sum())} now in {titles[i]}" for i in largest)
        return "\n".join([f"{percent(shares.sum())} of the rows", *lines])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dragging = event.button() == Qt.MouseButton.LeftButton
        self._point(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(event)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._point(event)
        was_dragging, self.dragging = self.dragging, False
        if was_dragging and self.pointed:
            self._pick(self.pointed)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed = None
        self.restyle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (step := _KEY_STEPS.get(Qt.Key(event.key()))) and self.current:
            self._pick(max(1, self.current + step))
        else:
            event.ignore()

    def _pick(self, k: int) -> None:
        if k != self.current:
            self.k_picked.emit(k)
        self.restyle()

    def _point(self, event: QMouseEvent) -> None:
        pointed = self.k_at(self.on_canvas(self.mapToScene(event.position().toPoint())))
        if pointed != self.pointed or self.dragging:
            self.pointed = pointed
            self.restyle()
