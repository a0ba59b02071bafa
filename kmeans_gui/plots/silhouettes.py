"""The silhouette plot (Rousseeuw 1987): each cluster's rows, sorted by falling silhouette."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import percent
from kmeans_core.numerics.silhouette import Silhouette
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.run.row_scores import scores_of_rows
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, LEFT, Drawing
from kmeans_gui.widgets.controls import draw_chip

_STEPS = 200  # the silhouette quantiles drawn for each cluster; more would not be visible
_CHIP, _GAP = 17.0, 4.0


@dataclass(frozen=True, eq=False)
class Outlines:
    shapes: list[Floats]  # each cluster's quantiles of the silhouette, from high to low
    means: Silhouette  # the clusters' mean silhouettes, the same figures as elsewhere in the app


def outlines(findings: Findings, progress: Progress) -> Outlines:
    """Return the plot's outlines, with each row counted by its weight. Call it on a worker."""
    separation = scores_of_rows(findings.result, progress).separation
    groups = findings.result.groups

    def shape(rows: Ints) -> Floats:
        rows = rows[~np.isnan(separation[rows])]
        weights = np.ones(len(rows)) if groups.weights is None else groups.weights[rows]
        if not weights.any():
            return np.empty(0)
        shares = np.linspace(1, 0, _STEPS)
        return np.quantile(separation[rows], shares, method="inverted_cdf", weights=weights)

    return Outlines([*map(shape, groups.members())], findings.silhouette(progress))


class SilhouetteDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("Silhouette plot")
        self.outlines: list[Floats] = []
        self.means = Silhouette(np.nan, (), 0)
        self._sizes = np.empty(0)
        self._tips: list[str] = []
        self._places: list[tuple[QRectF, int]] = []

    def show_outlines(self, result: Result, found: Outlines) -> None:
        self.outlines, self.means = found.shapes, found.means
        self._sizes = np.nan_to_num(result.shares) * [len(shape) > 0 for shape in found.shapes]
        self._tips = [f"{cluster + 1} {name}" for cluster, name in enumerate(result.names)]
        self.restyle()

    def draw(self, painter: QPainter, room: QRectF) -> None:
        shown, line, self._places = np.flatnonzero(self._sizes).tolist(), self.line_height, []
        if not shown:
            return
        area = room.adjusted(_CHIP + 10, line + 2, -12, -line - 6)
        low = min(-0.1, np.floor(10 * min(self.outlines[c][-1] for c in shown)) / 10)

        def x(value: float) -> float:
            return area.left() + area.width() * (value - low) / (1 - low)

        for tick in (tick for tick in np.arange(-1, 1.1, 0.25) if tick >= low):
            painter.setPen(QColor(self.colors.line if tick else self.colors.edge))
            painter.drawLine(QPointF(x(tick), area.top()), QPointF(x(tick), area.bottom() + 3))
            box = QRectF(x(tick) - 24, area.bottom() + 4, 48, line)
            self.write(painter, box, f"{tick:g}", CENTER, self.colors.muted)
        gap, top = min(_GAP, area.height() / (4 * len(shown))), area.top()
        scale, chip_free_from = (area.height() - gap * len(shown)) / self._sizes.sum(), 0.0
        for cluster in shown:
            height = max(1.0, self._sizes[cluster] * scale)
            places = zip(
                self.outlines[cluster], np.linspace(top, top + height, _STEPS), strict=True
            )
            corners = [QPointF(x(value), y) for value, y in places]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.cluster_color(cluster))
            painter.drawPolygon(
                QPolygonF([QPointF(x(0), top), *corners, QPointF(x(0), top + height)])
            )
            chip = QRectF(room.left(), top + (height - _CHIP) / 2, _CHIP, _CHIP)
            if chip.top() >= chip_free_from:
                draw_chip(painter, chip, cluster, cluster)
                chip_free_from = chip.bottom()
            self._places.append((QRectF(0, top, room.width(), height + gap), cluster))
            top += height + gap
        mean = self.means.overall
        painter.setPen(QPen(QColor(self.colors.text), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(x(mean), line), QPointF(x(mean), area.bottom()))
        box = QRectF(min(x(mean) - 16, room.right() - 90), 0, 90, line)
        self.write(painter, box, f"Mean {mean:z.2f}", LEFT, self.colors.muted)

    def tip_at(self, place: QPointF) -> str:
        place = self._canvas.mapFromScene(place)
        for cluster in (cluster for box, cluster in self._places if box.contains(place)):
            outline = self.outlines[cluster]
            nearer = percent(float((outline < 0).mean()))
            mean = self.means.per_cluster[cluster]
            about = f"Separation {mean:z.2f}; {nearer} lie nearer to another cluster."
            return f"{self._tips[cluster]}\n{about}"
        return ""
