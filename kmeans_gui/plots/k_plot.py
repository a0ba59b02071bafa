"""The elbow plot, with the other scores for each k below it. A click picks a k."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QResizeEvent

from kmeans_core.base.wording import number, percent
from kmeans_core.recipe.recipe import Recipe
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.ticks import UnitAxis

# Each score's theme colour, pyqtgraph symbol and legend glyph. The colours are not those of any
# cluster.
_SCORES = {
    "Separation": ("text", "o", "●"),
    "Stability": ("faint", "s", "■"),
    "Outcome": ("above", "t1", "▲"),
}
# If the suggested k's point lies above this percentage, its label goes below it, or it would be cut
# off.
_HIGH = 78
# The elbow curve counts as steep where it falls by this many percentage points from one k to the
# next.
_STEEP = 12
_LINES_FOR_TWO_PLOTS = 14  # the least height, in lines of text, at which both plots can be read


class KPlot(Figure):
    k_picked = Signal(int)
    resized = Signal()
    view_requested = Signal(str)  # asks the window to open the tab with this title

    def __init__(self) -> None:
        super().__init__("Number of clusters")
        self._menu.addAction("Scores and silhouettes", lambda: self.view_requested.emit("Scores"))
        self._menu.addAction("Hierarchy", lambda: self.view_requested.emit("Hierarchy"))
        self.curve: dict[int, float] = {}
        self.scores: dict[str, Mapping[int, float]] = {}
        self.current: int | None = None
        self.suggested: int | None = None
        self._k_max, self._is_bic = 10, False
        self._awaits_scores = self._has_scores = True
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._titles = [self.addLabel("", row=row, col=0, justify="left") for row in (0, 2)]
        self.elbow, self._lower = (self._add_part(row) for row in (1, 3))
        self.ci.setSpacing(0)
        self.ci.setContentsMargins(2, 0, 4, 0)
        self.ci.layout.setRowStretchFactor(1, 3)
        self.ci.layout.setRowStretchFactor(3, 2)
        self._bands = [pg.InfiniteLine() for _ in range(2)]
        for plot, band in zip((self.elbow, self._lower), self._bands, strict=True):
            plot.addItem(band, ignoreBounds=True)
        self._line = self.elbow.plot()
        self._ring = self.elbow.plot()
        self._hint = pg.TextItem("suggested", anchor=(-0.05, 1.15))
        self.elbow.addItem(self._hint, ignoreBounds=True)
        self._score_lines = {name: self._lower.plot() for name in _SCORES}
        self.resized.connect(self._show_what_fits)
        self.scene().sigMouseClicked.connect(self._click)
        self.restyle()

    def start_over(self, recipe: Recipe) -> None:
        self._k_max, self._is_bic = recipe.k_max, not recipe.algorithm.curve_is_cost
        self._awaits_scores = recipe.algorithm.by_nearest_center
        self.curve, self.scores, self.suggested = {}, {}, None
        self.restyle()

    def restyle(self) -> None:
        """Redraw the plot with the values that have arrived so far."""
        colors = self.colors
        last = max(self._k_max, min(self.current or 0, 2 * self._k_max))
        for plot, band in zip((self.elbow, self._lower), self._bands, strict=True):
            plot.setXRange(0.5, last + 0.5, padding=0)
            band.setPen(self.pen(colors.tint, 16))
            band.setValue(self.current or -99)
        values = self._heights()
        self._draw(self._line, values, colors.accent, "o", 7)
        if self._is_bic:
            heights = values.values() or (0, 1)
            self.elbow.getAxis("left").setTicks([[]])
            self.elbow.setYRange(min(heights), max(heights), padding=0.15)
        else:
            self.elbow.getAxis("left").setTicks([[(0, "0"), (50, "50%"), (100, "100%")]])
            self.elbow.setYRange(0, 100, padding=0.08)
        ring = {k: value for k, value in values.items() if k == self.suggested}
        self._ring.setData(
            list(ring), list(ring.values()), pen=None, symbol="o", symbolSize=15,
            symbolPen=self.pen(colors.accent), symbolBrush=None,
        )  # fmt: skip
        self._hint.setVisible(bool(ring))
        for k, value in ring.items():
            self._hint.setColor(colors.link)
            beside = (
                1.0 if k > 0.7 * last else -0.08,
                -0.3 if value > _HIGH and not self._is_bic else 1.1,
            )
            if beside[1] < 0 and values.get(k + 1, value) < value - _STEEP:
                beside = 0.65, -0.8  # move the label aside, or the curve would run through it
            self._hint.setAnchor((0.5, 1.5) if self._is_bic and 1 < k < last else beside)
            self._hint.setPos(k, value)
        legend = self._draw_scores()
        self._has_scores = bool(legend) or self._awaits_scores
        self._show_what_fits()
        heading = "BIC (lower is better)" if self._is_bic else "Spread left inside the clusters"
        for title, words in zip(self._titles, (heading, " &nbsp;".join(legend)), strict=True):
            title.setText(words, color=colors.muted)
            title.setMinimumWidth(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()

    def _show_what_fits(self) -> None:
        """Show both plots if there is room. If not, show the outcome's scores or else the elbow."""
        has_room = self.height() >= _LINES_FOR_TWO_PLOTS * self.fontMetrics().lineSpacing()
        has_outcome = bool(self.scores.get("Outcome"))
        wanted = has_room or not has_outcome, self._has_scores and (has_room or has_outcome)
        for title, plot, shown in zip(self._titles, (self.elbow, self._lower), wanted, strict=True):
            for part in (title, plot):
                part.setVisible(shown)
                part.setMaximumHeight(10_000 * shown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if step and self.current and self.current + step >= 1:
            self.k_picked.emit(self.current + step)
        else:
            event.ignore()

    def _draw_scores(self) -> list[str]:
        """Draw the scores and return their legend entries.

        An outcome is drawn alone, on its own scale, since its values are much smaller.
        """
        outcome = self.scores.get("Outcome")
        scores = {"Outcome": outcome} if outcome else self.scores
        top = max(np.ceil(20 * max(outcome.values())) / 20, 0.05) if outcome else 1.0
        ticks = [(0, "0"), (top, percent(top))] if outcome else [(0, "0"), (0.5, "0.5"), (1, "1")]
        self._lower.getAxis("left").setTicks([ticks])
        self._lower.setYRange(0, top, padding=0.1)
        legend = []
        for name, (role, symbol, glyph) in _SCORES.items():
            color = getattr(self.colors, role)
            self._draw(self._score_lines[name], scores.get(name, {}), color, symbol, 5)
            if scores.get(name):
                words = "How much the outcome differs" if outcome else name
                legend.append(f'<span style="color:{color}">{glyph}</span>&nbsp;{words}')
        return legend

    def _heights(self) -> dict[int, float]:
        if self._is_bic:
            return self.curve
        return {k: 100 * cost / (self.curve[1] or 1) for k, cost in self.curve.items()}

    def _add_part(self, row: int) -> pg.PlotItem:
        bottom = UnitAxis("bottom")
        bottom.whole_numbers = True
        plot = self.add_plot(row, axisItems={"bottom": bottom})
        plot.setMouseEnabled(False, False)
        plot.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("100%") + 12)
        return plot

    def _draw(
        self, line: Any, values: Mapping[int, float], color: str, symbol: str, size: int
    ) -> None:
        line.setData(
            list(values), list(values.values()), pen=self.pen(color), antialias=True,
            symbol=symbol, symbolSize=size, symbolPen=None, symbolBrush=QColor(color),
        )  # fmt: skip

    def _k_at(self, place: QPointF) -> int | None:
        plot = self.elbow if self.elbow.isVisible() else self._lower
        k = round(plot.vb.mapSceneToView(place).x())
        return k if 1 <= k <= self._k_max else None

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (k := self._k_at(event.scenePos())):
            self.k_picked.emit(k)

    def tip_at(self, place: QPointF) -> str:
        if (k := self._k_at(place)) is None:
            return ""
        lines = [f"Click for k = {k}"]
        if k in self.curve:
            lines.append(f"{'BIC' if self._is_bic else 'Cost'} {number(self.curve[k])}")
        lines += [f"{name} {values[k]:.2f}" for name, values in self.scores.items() if k in values]
        return "\n".join(lines)
