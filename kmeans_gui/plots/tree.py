"""Draws the decision tree, from its first question on the left to the clusters on the right."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.base.wording import percent, plural
from kmeans_core.insight.rules.explain import RuleNode
from kmeans_gui.plots.drawing import CENTER, Drawing
from kmeans_gui.widgets.controls import draw_chip

_GAP, _WIDEST_QUESTION, _CHIP = 30, 240, 18


class TreeDrawing(Drawing):
    """Draws a tree in which "yes" goes right and "no" goes down, so that each leaf has its own
    line.
    """

    def __init__(self) -> None:
        super().__init__("Decision tree")
        self._boxes: list[tuple[RuleNode, QRectF]] = []
        self._links: list[tuple[str, QRectF, QRectF]] = []

    def show_tree(self, root: RuleNode | None) -> None:
        self._boxes, self._links = [], []
        if root:
            self._lay_out(root, 0, 0)
        right = max((box.right() for _, box in self._boxes), default=0)
        bottom = max((box.bottom() for _, box in self._boxes), default=0)
        self.need(QSizeF(right + 16, bottom + 12))

    def draw(self, painter: QPainter, room: QRectF) -> None:
        colors = self.colors
        for answer, parent, child in self._links:
            end = QPointF(child.left() - 2, child.center().y())
            painter.setPen(QPen(QColor(colors.faint), 1))
            if answer == "yes":
                painter.drawLine(QPointF(parent.right(), end.y()), end)
            else:
                corner = QPointF(parent.left() + 10, end.y())
                painter.drawPolyline([QPointF(corner.x(), parent.bottom()), corner, end])
            above = QRectF(child.left() - _GAP, end.y() - self.line_height, _GAP, self.line_height)
            self.write(painter, above, answer, CENTER, colors.muted)
        for node, box in self._boxes:
            if node.question is None:
                chip = QRectF(box.left(), box.center().y() - _CHIP / 2, _CHIP, _CHIP)
                draw_chip(painter, chip, node.cluster, node.cluster)
                self.write(
                    painter, box.adjusted(_CHIP + 5, 0, 0, 0), self._words(node), color=colors.muted
                )
            else:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colors.tint))
                painter.drawRoundedRect(box, 5, 5)
                self.write(painter, box.adjusted(4, 0, -4, 0), self._words(node), CENTER)

    def _words(self, node: RuleNode) -> str:
        if node.question is not None:
            return f"{node.question.text}?"
        return f"{percent(node.purity)} of {plural(node.rows, 'row')}"

    def _lay_out(self, node: RuleNode, left: float, line: int) -> tuple[QRectF, int]:
        """Place a node and its subtree.

        Return the node's box and the first free line below the subtree.
        """
        width = min(_WIDEST_QUESTION, self.fontMetrics().horizontalAdvance(self._words(node)) + 16)
        height = self.line_height + 6
        box = QRectF(
            left, 6 + line * (height + 7), width + (_CHIP if node.question is None else 0), height
        )
        self._boxes.append((node, box))
        if node.yes is None or node.no is None:
            return box, line + 1
        yes, line = self._lay_out(node.yes, box.right() + _GAP, line)
        no, line = self._lay_out(node.no, left + 10 + _GAP, line)
        self._links += [("yes", box, yes), ("no", box, no)]
        return box, line
