"""The curved band that joins two bars in a flow (Sankey) diagram."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath


def band(left: QPointF, right: QPointF, height: float) -> QPainterPath:
    """Return an S-shaped band of the given height, whose top edge runs from `left` to `right`."""
    middle, down = (left.x() + right.x()) / 2, QPointF(0, height)
    bends = QPointF(middle, left.y()), QPointF(middle, right.y())
    path = QPainterPath(left)
    path.cubicTo(*bends, right)
    path.lineTo(right + down)
    path.cubicTo(bends[1] + down, bends[0] + down, left + down)
    path.closeSubpath()
    return path
