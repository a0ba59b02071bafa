"""Draws the report's pictures with the same figures that the window uses."""

from typing import assert_never

from PySide6.QtCore import QSize, Qt

from kmeans_core.insight.rules.explain import RuleNode
from kmeans_core.present.report.blocks import (
    AnswersPlot,
    CurvesPlot,
    DendrogramPlot,
    DriversPlot,
    MapPlot,
    Picture,
    Pictures,
    Report,
    ScoresPlot,
)
from kmeans_gui.base import theme
from kmeans_gui.plots.drivers import DriversDrawing
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.hierarchy.dendrogram import DendrogramDrawing
from kmeans_gui.plots.k_plot import KPlot
from kmeans_gui.plots.map.picture import MapPicture, map_picture
from kmeans_gui.plots.map.scatter import Scatter
from kmeans_gui.plots.saving.page import MM_AN_INCH, PIXELS_AN_INCH, Captions, FigurePage
from kmeans_gui.plots.summary.answers import AnswersDrawing
from kmeans_gui.plots.summary.curves import CurvesDrawing
from kmeans_gui.plots.tree import TreeDrawing
from kmeans_gui.report.ink import SHARPNESS

_DPI = SHARPNESS * PIXELS_AN_INCH


def prepare_map(report: Report) -> MapPicture | None:
    """Return the data of the report's map, if it has one. This reads all rows, so use a worker."""
    for plot in (picture.plot for picture in report.pictures):
        if isinstance(plot, MapPlot):
            method = plot.result.recipe.algorithm
            return map_picture(
                plot.axes,
                plot.result.labels,
                outlined=method.draws_ellipses,
                curved=method.follows_curves,
                names=plot.result.names,
            )
    return None


def draw_pictures(
    report: Report, dots: MapPicture | None, size: tuple[int, int] | None
) -> Pictures:
    """Return each of a report's pictures as PNG bytes. Call it on the GUI thread.

    The decision tree and the chart of column importance may exceed `size` if they need to.
    """
    if size is None:
        return {}
    with theme.print_colors(), theme.clusters_colored(report.colors):
        return {picture: _drawn(picture, dots, *size) for picture in report.pictures}


def _drawn(picture: Picture, dots: MapPicture | None, width: int, height: int) -> bytes:
    match plot := picture.plot:
        case MapPlot():
            assert dots is not None
            dots.draw_on(scatter := Scatter("Map"))
            return _render_png(scatter, width, height)
        case ScoresPlot():
            return _render_png(_k_plot(plot), width, round(0.85 * height))
        case DriversPlot():
            (drivers := DriversDrawing()).show_drivers(plot.drivers, plot.other_title)
            return _render_png(drivers, width, 0)
        case CurvesPlot():
            (curves := CurvesDrawing()).show_curves(plot.curves, plot.names)
            return _render_png(curves, width, round(0.85 * height))
        case DendrogramPlot():
            drawing = DendrogramDrawing()
            drawing.branches, drawing.names = plot.branches, plot.result.names
            drawing.current = plot.result.fitted_k
            return _render_png(drawing, width, round(0.85 * height))
        case AnswersPlot():
            # Set the drawing's size first, since its layout depends on its width.
            (answers := AnswersDrawing()).resize(width, height)
            answers.show_answers(plot.panels, plot.names)
            return _render_png(answers, width, round(0.85 * height))
        case RuleNode():
            (tree := TreeDrawing()).show_tree(plot)
            return _render_png(tree, 0, 0)
        case _:
            assert_never(plot)


def _k_plot(scores: ScoresPlot) -> KPlot:
    plot = KPlot()
    plot.start_over(scores.result.recipe)
    plot.curve, plot.suggested = scores.curve, scores.suggested_k
    plot.current = scores.result.fitted_k
    plot.scores = {"Separation": scores.separation, "Stability": scores.stability}
    plot.restyle()
    return plot


def _render_png(figure: Figure, width: int, height: int) -> bytes:
    """Return the figure as PNG bytes, and delete it. The legend adds to `height`."""
    figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    size = QSize(width, height).expandedTo(figure.minimumSize())
    figure.resize(size)
    figure.show()
    legend = Captions(figure.font(), size.width(), "", figure.legend()).below
    millimetres = MM_AN_INCH / PIXELS_AN_INCH
    page = FigurePage(size.width() * millimetres, (size.height() + legend) * millimetres, _DPI)
    picture = figure.encoded(".png", page)
    figure.hide()
    figure.deleteLater()
    return picture
