"""A scatter plot of a table's rows, with pan, zoom, hover and selection."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.wording import plural, shortened
from kmeans_core.present.best_view import Range, whole_range
from kmeans_core.present.map_axes import Axis, are_geographic
from kmeans_gui.base import text
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.map.case_labels import CaseLabels
from kmeans_gui.plots.map.cloud import Cloud
from kmeans_gui.plots.map.coloring import Coloring
from kmeans_gui.plots.map.marks import Marks
from kmeans_gui.plots.map.piles import Piles
from kmeans_gui.plots.saving.page import LegendEntry
from kmeans_gui.plots.ticks import UnitAxis

_NOTHING = np.empty(0)
_KEY_PANS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_KEY_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class _View(pg.ViewBox):
    """A view in which dragging pans, or draws a selection box with Shift or while `selecting`."""

    boxed = Signal(QRectF)
    # Emitted with a click's position, and whether it was a double click.
    clicked = Signal(QPointF, bool)
    selecting = False

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.button() != Qt.MouseButton.LeftButton or not (self.selecting or shift):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized())

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(self.mapToView(event.pos()), event.double())


class Scatter(Figure):
    # Emitted with the rows that were clicked or boxed; empty for a click on no point.
    picked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.describe_row: Callable[[int], str] | None = None
        self.axes: tuple[Axis, Axis] | None = None
        self.names: Sequence[str] = ()  # the clusters' names, for the legend
        self.beyond = 0  # the number of outlying rows that start out of view
        self.view = _View(enableMenu=False)
        self.view.disableAutoRange()
        self._sides = {side: UnitAxis(side) for side in ("bottom", "left")}
        self._plot = self.add_plot(viewBox=self.view, axisItems=self._sides)
        self._legend = self.addLabel("", row=1, col=0)
        self._beyond_note = pg.LabelItem("", self.view)
        self.cloud, self._rings, self._chosen, self.marks = Cloud(), Cloud(4), Cloud(0.5), Marks()
        self.cases = CaseLabels(self.marks, self.font())
        for item in (self.cloud, self._rings, self._chosen, self.cases, self.marks):
            self.view.addItem(item, ignoreBounds=True)
        self.coloring = Coloring(np.empty(0, np.intp), 0)
        self.selection: Ints = np.empty(0, np.intp)
        self.view.boxed.connect(self._pick_box)
        self.view.clicked.connect(self._pick_point)
        self.restyle()

    @property
    def places(self) -> tuple[Floats, Floats]:
        return (self.axes[0].values, self.axes[1].values) if self.axes else (_NOTHING, _NOTHING)

    def show_axes(
        self,
        axes: tuple[Axis, Axis] | None,
        coloring: Coloring | None = None,
        piles: Piles | None = None,
    ) -> None:
        """Show the rows on `axes`.

        New axes zoom to all but the outliers; the same axes keep the zoom.
        """
        moved, self.axes, self.cloud.piles = axes is not self.axes, axes, piles
        if moved:
            self.cases.show_names((), *self.places)
            for side, axis in zip(self._sides.values(), axes or (None, None), strict=True):
                side.show_axis(axis)
            self.view.setAspectLocked(axes is not None and are_geographic(*axes))
            self._zoom_to_usual_range()
        if axes is None:
            self.selection = self.selection[:0]
            self.marks.show_centers(np.empty((0, 2)))
            self.marks.show_lines([])
        self.show_coloring(
            coloring or Coloring(np.full(len(self.places[0]), -1, np.int8), 0), piles
        )

    def show_coloring(self, coloring: Coloring, piles: Piles | None = None) -> None:
        self.coloring, self.cloud.piles = coloring, piles
        self.restyle()

    def show_selection(self, rows: Ints) -> None:
        self.selection = rows
        if self.axes is None or len(rows) == len(self.places[0]):
            rows = rows[:0]  # highlight nothing if every row is selected
        x, y = (values[rows] for values in self.places)
        self._rings.show_points(x, y, np.zeros(len(rows), np.int8), [QColor(self.colors.text)])
        self._chosen.show_points(
            x, y, self.coloring.codes[rows], self.coloring.palette, self.coloring.markers
        )
        self.cloud.setOpacity(0.4 if len(rows) > 1 else 1.0)

    @property
    def hides_rows(self) -> bool:
        """Return whether the view is zoomed or panned so that a part of the map is out of it."""
        (left, right), (low, high) = self.view.viewRange()
        (x0, x1), (y0, y1) = (
            (axis.usual_range for axis in self.axes) if self.axes else ((0, 1),) * 2
        )
        return self.beyond > 0 or left > x0 or right < x1 or low > y0 or high < y1

    def fit_view(self) -> None:
        """Zoom out to show all rows, including outliers."""
        x, y = self.places
        self._show_ranges(whole_range(x), whole_range(y), 0)

    def legend(self) -> list[LegendEntry]:
        palette, markers = self.coloring.palette, self.coloring.markers
        if self.coloring.legend:
            levels = [*map(LegendEntry, self.coloring.legend, palette, markers)]
            return levels + [LegendEntry(name, cluster=i) for i, name in enumerate(self.names)]
        has_shapes = any(markers)
        return [
            LegendEntry(name, marker=marker if has_shapes else None, cluster=cluster)
            for cluster, (name, marker) in enumerate(zip(self.names, markers, strict=False))
        ]

    def _zoom_to_usual_range(self) -> None:
        across, up = (axis.usual_range for axis in self.axes) if self.axes else ((0, 1), (0, 1))
        x, y = self.places
        beyond = (x < across[0]) | (x > across[1]) | (y < up[0]) | (y > up[1])
        self._show_ranges(across, up, int(np.count_nonzero(beyond & ~np.isnan(x + y))))

    def _show_ranges(self, across: Range, up: Range, beyond: int) -> None:
        self.beyond = beyond
        # Piles need a wider margin than dots, or those at the edge are cut.
        self.view.setRange(xRange=across, yRange=up, padding=0.14 if self.cloud.piles else 0.05)
        self._say_beyond()

    def _say_beyond(self) -> None:
        how = "" if self.is_printing else " Double-click to see all."
        words = f"{plural(self.beyond, 'far row')} not in view.{how}" if self.beyond else ""
        self._beyond_note.setText(words, color=self.colors.muted)
        self._beyond_note.resize(0, 0)
        self._beyond_note.anchor((1, 0), (1, 0))

    def restyle(self) -> None:
        coloring = self.coloring
        self.cloud.show_points(*self.places, coloring.codes, coloring.palette, coloring.markers)
        self._say_beyond()
        entries = [
            f'<span style="color:{color.name()}">●</span>&nbsp;' + text.literal(shortened(name, 18))
            for name, color in zip(self.coloring.legend, self.coloring.palette, strict=False)
            if not self.is_printing  # leave this legend out of a saved picture, which has its own
        ]
        if piles := self.cloud.piles:
            entries.append(f"Larger dots hold more rows, up to {piles.sizes[0]:,}.")
        self._legend.setText(" &nbsp; ".join(entries), color=self.colors.muted)
        self._legend.setMinimumSize(0, 0)
        self._legend.setMaximumHeight(self.fontMetrics().height() + 8 if entries else 0)
        accent = QColor(self.colors.accent)
        self.view.rbScaleBox.setPen(pg.mkPen(accent))
        accent.setAlpha(40)
        self.view.rbScaleBox.setBrush(accent)
        self.show_selection(self.selection)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rect = Qt.Key(event.key()), self.view.viewRect()
        if key in _KEY_PANS:
            across, up = _KEY_PANS[key]
            self.view.translateBy(x=across * rect.width() / 10, y=up * rect.height() / 10)
        elif key in _KEY_ZOOMS:
            self.view.scaleBy((_KEY_ZOOMS[key],) * 2)
        elif key == Qt.Key.Key_Home:
            self.fit_view()
        else:
            event.ignore()

    def _pick_box(self, box: QRectF) -> None:
        x, y = self.places
        inside = (x >= box.left()) & (x <= box.right()) & (y >= box.top()) & (y <= box.bottom())
        self.picked.emit(np.flatnonzero(inside))

    def _pick_point(self, point: QPointF, twice: bool) -> None:
        if twice:
            self.fit_view()
            return
        row = self.cloud.row_near(point)
        self.picked.emit(np.empty(0, np.intp) if row is None else self._pile_of(row))

    def tip_at(self, place: QPointF) -> str:
        if self.describe_row is None or not self.view.sceneBoundingRect().contains(place):
            return ""
        row = self.cloud.row_near(self.view.mapSceneToView(place))
        if row is None:
            return ""
        size = len(self._pile_of(row))
        return f"{size:,} rows lie here. The first:\n" * (size > 1) + self.describe_row(row)

    def _pile_of(self, row: int) -> Ints:
        """Return the rows that are drawn as one dot with this row."""
        x, y = self.places
        return (
            np.flatnonzero((x == x[row]) & (y == y[row])) if self.cloud.piles else np.array([row])
        )
