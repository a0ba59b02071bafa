"""Provides the colours, icons and style sheet of the light and the dark theme."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from kmeans_core.run.looks import COLOR_ORDER, Look, colors_of
from kmeans_gui.base.assets import resource


@dataclass(frozen=True)
class Colors:
    window: str
    surface: str
    hover: str
    line: str
    edge: str
    faint: str
    muted: str
    text: str
    accent: str
    link: str
    tint: str
    error: str
    error_tint: str
    done_tint: str
    above: str
    below: str


LIGHT = Colors(
    window="#f2f4f7", surface="#ffffff", hover="#f4f6f9", line="#e1e5ea", edge="#c9cfd8",
    faint="#9aa3af", muted="#5b6573", text="#1b222c", accent="#1f6fd6", link="#1a62c0",
    tint="#e1edfc", error="#b3261e", error_tint="#fde7e5", done_tint="#def3e6",
    above="#f08c3a", below="#4f9be8",
)  # fmt: skip
DARK = Colors(
    window="#15181d", surface="#1f232a", hover="#292e37", line="#30363f", edge="#434b57",
    faint="#6b7482", muted="#a3acb9", text="#e7eaee", accent="#3080e8", link="#7db5fb",
    tint="#213652", error="#ff9b93", error_tint="#4a2424", done_tint="#1d3d2c",
    above="#d9731f", below="#2f7fd6",
)  # fmt: skip
GREY = Colors(
    window="#f4f4f4", surface="#ffffff", hover="#f5f5f5", line="#e4e4e4", edge="#cecece",
    faint="#a2a2a2", muted="#555555", text="#111111", accent="#333333", link="#333333",
    tint="#ebebeb", error="#111111", error_tint="#ebebeb", done_tint="#ebebeb",
    above="#707070", below="#b8b8b8",
)  # fmt: skip

# The clusters' colours. Projects store a colour's index here, and `COLOR_ORDER` says which cluster
# takes which. The first seven are Okabe and Ito's. The last ten were picked in turn to lie far, in
# Oklab, from all before them, at a lightness that shows on both backgrounds.
CLUSTER_COLORS = {
    "Blue": "#1f7fc1", "Orange": "#e69f00", "Green": "#009e73", "Pink": "#cc79a7",
    "Sky": "#56b4e9", "Rust": "#d55e00", "Yellow": "#c9bd1f", "Violet": "#7e62d9",
    "Brown": "#96693f", "Crimson": "#b8324f", "Mint": "#00e8b8", "Forest": "#127c12",
    "Lilac": "#e0b0f8", "Plum": "#685080", "Lime": "#50c048", "Magenta": "#a838a0",
    "Teal": "#087070", "Salmon": "#f8a098", "Navy": "#2050c0", "Olive": "#909000",
}  # fmt: skip
_COLORS_A_MARKER, MARKERS = 10, 5
# In greyscale, these four greys and the five marker shapes tell 20 clusters apart.
GREYS = ("#1a1a1a", "#a6a6a6", "#5c5c5c", "#828282")
# Colours for a category's levels. They differ from the clusters' colours, to avoid confusion.
LEVELS = (
    "#8d86d9",
    "#e5484d",
    "#2ab7b0",
    "#a08a1e",
    "#e879d0",
    "#5c9e31",
    "#3457d5",
    "#f2a07b",
    "#7a5c58",
)
# The viridis colour scale, low to high.
RAMP = ("#482878", "#31688e", "#1f9e89", "#6ece58", "#e5d419")

_forced: Colors | None = None
_cluster_colors: Sequence[int] = ()


def colors() -> Colors:
    """Return the colours in effect: those forced for printing, or else the window's theme."""
    if _forced:
        return _forced
    return (
        DARK if QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128 else LIGHT
    )


@contextmanager
def print_colors(*, grey: bool = False) -> Iterator[None]:
    """Use the light colours, or greys, inside the `with` block, whatever the window's theme."""
    global _forced
    earlier, _forced = _forced, GREY if grey else LIGHT
    try:
        yield
    finally:
        _forced = earlier


def in_grey() -> bool:
    return _forced is GREY


@cache
def style_sheet(scheme: Colors) -> str:
    size = QApplication.font().pointSizeF()
    template = Template(resource("style/window.qss").read_text(encoding="utf-8"))
    images = resource("style").as_posix()
    sizes = {"large": size + 3, "larger": size + 7, "huge": size + 13}
    return template.substitute(asdict(scheme), images=images, **sizes)


def use_cluster_colors(places: Sequence[int]) -> None:
    """Set the clusters' colours: cluster i gets entry `places[i]` of `CLUSTER_COLORS`."""
    global _cluster_colors
    _cluster_colors = places


@contextmanager
def clusters_colored(places: Sequence[int]) -> Iterator[None]:
    """Use other cluster colours inside the `with` block, to draw a result that is not on screen."""
    earlier = _cluster_colors
    use_cluster_colors(places)
    try:
        yield
    finally:
        use_cluster_colors(earlier)


def _place_of(cluster: int) -> int:
    """Return the index of the cluster's colour in `CLUSTER_COLORS`.

    A running fit can have more clusters than the result on screen. The extra ones get unused
    colours.
    """
    if cluster < len(_cluster_colors):
        return _cluster_colors[cluster]
    looks = [Look(color=place) for place in _cluster_colors]
    return colors_of(looks + [Look()] * (cluster + 1 - len(looks)))[cluster]


@cache
def palette_color(place: int) -> QColor:
    return QColor([*CLUSTER_COLORS.values()][place % len(CLUSTER_COLORS)])


def cluster_marker(cluster: int) -> int:
    """Return the marker shape of the cluster's points, where 0 is a circle.

    Other shapes are used in greyscale and for over ten clusters, where colours alone fall short.
    """
    if cluster >= 0 and in_grey():
        return cluster % MARKERS
    if cluster < 0 or max(cluster + 1, len(_cluster_colors)) <= _COLORS_A_MARKER:
        return 0
    rounds, color = divmod(_place_of(cluster), len(COLOR_ORDER))
    return (rounds * len(COLOR_ORDER) + COLOR_ORDER.index(color)) // _COLORS_A_MARKER % MARKERS


def cluster_color(cluster: int | None) -> QColor:
    """Return the cluster's colour, or grey for None and for -1 (a row without a cluster)."""
    if cluster is None or cluster < 0:
        return QColor(GREY.edge if in_grey() else "#8f98a5")
    if in_grey():
        return QColor(GREYS[cluster % len(GREYS)])
    return palette_color(_place_of(cluster))


def ink_on(color: QColor) -> QColor:
    """Return black or white, whichever is easier to read on the background `color`."""
    brightness = 0.299 * color.red() + 0.587 * color.green() + 0.114 * color.blue()
    return QColor("#141414" if brightness > 140 else "#ffffff")


def shade_color(shade: float, scheme: Colors | None = None) -> QColor:
    """Return a cell's background: `shade` runs from -1 (far below all rows) to 1 (far above)."""
    scheme = scheme or colors()
    base, full = QColor(scheme.surface), QColor(scheme.above if shade > 0 else scheme.below)
    amount = 0.62 * max(0.0, abs(shade) - 0.06)
    return QColor.fromRgbF(
        *(a + amount * (b - a) for a, b in zip(_rgb(base), _rgb(full), strict=True))
    )


def _rgb(color: QColor) -> tuple[float, float, float]:
    return color.redF(), color.greenF(), color.blueF()


@cache
def icon(name: str) -> QIcon:
    """Return a bundled icon. Icons are a mid grey that shows on both themes."""
    return QIcon(str(resource(f"icons/{name}.svg")))


def swatch(color: QColor) -> QIcon:
    """Return an icon that is a dot of `color`."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(QColor(0, 0, 0, 0))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(0, 0, 0, 0))
        painter.setBrush(color)
        painter.drawEllipse(5, 5, 22, 22)
    return QIcon(pixmap)
