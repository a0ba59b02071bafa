"""Draws the report's plots with the window's own figures. GUI thread only."""

from PySide6.QtCore import QSize, Qt

from kmeans_gui.base import theme
from kmeans_gui.plots.drivers import DriversDrawing
from kmeans_gui.plots.figure import Figure
from kmeans_gui.plots.k_plot import KPlot
from kmeans_gui.plots.scatter import Scatter
from kmeans_gui.plots.tree import TreeDrawing
from kmeans_gui.report.content import Content

PAGE_WIDTH = 680


def draw_pictures(content: Content) -> dict[str, bytes]:
    """PNG files, each to be shown `PAGE_WIDTH` wide."""
    result = content.result
    with theme.on_paper():
        scatter, k_plot, tree = Scatter("Map"), KPlot(), TreeDrawing()
        content.map.draw_on(scatter)
        k_plot.start_over(result.recipe)
        k_plot.curve, k_plot.current, k_plot.suggested = (
            content.curve,
            result.k,
            content.suggestion.k,
        )
        k_plot.scores = {
            "Separation": content.suggestion.silhouettes,
            "Stability": content.stability_by_k,
        }
        k_plot.restyle()
        tree.show_tree(content.explanation.tree)
        pictures = {"map": _shoot(scatter, 350), "k": _shoot(k_plot, 320), "tree": _shoot(tree)}
        if content.comparison:
            drivers = DriversDrawing()
            drivers.show_drivers(content.comparison.drivers, content.other_title)
            pictures["drivers"] = _shoot(drivers)
    return pictures


def _shoot(figure: Figure, height: int = 0) -> bytes:
    figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    figure.resize(QSize(PAGE_WIDTH, height).expandedTo(figure.minimumSize()))
    figure.show()
    for _ in range(2):  # axes learn the room that their ticks and titles need by being painted
        figure.grab()
        figure.ci.layout.activate()
    picture = figure.encoded(".png")
    figure.hide()
    figure.deleteLater()
    return picture
