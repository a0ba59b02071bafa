"""Colours, icons and the style sheet, light or dark as the system is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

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

# The first seven are Okabe and Ito's, which people with any common colour blindness tell apart.
# No larger set is that safe, so every cluster also shows its number.
_CLUSTER_COLORS = (
    "#1f7fc1", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#c9bd1f", "#7e62d9", "#96693f", "#b8324f",
)  # fmt: skip
_LATER_ROUNDS = (100, 145, 68)  # percent lightness for clusters 1-10, 11-20, 21-30, and again
# For the levels of a category, in other hues than the clusters that they would be taken for.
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
RAMP = ("#482878", "#31688e", "#1f9e89", "#6ece58", "#e5d419")  # viridis, low to high

_forced: Colors | None = None


def colors() -> Colors:
    if _forced:
        return _forced
    return (
        DARK if QApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128 else LIGHT
    )


@contextmanager
def on_paper() -> Iterator[None]:
    """Draw in the light colours whatever the system uses, as a report must."""
    global _forced
    _forced = LIGHT
    try:
        yield
    finally:
        _forced = None


@cache
def style_sheet(scheme: Colors) -> str:
    size = QApplication.font().pointSizeF()
    template = Template(resource("style/window.qss").read_text(encoding="utf-8"))
    images = resource("style").as_posix()
    return template.substitute(asdict(scheme), images=images, large=size + 3, huge=size + 13)


@cache
def cluster_color(cluster: int | None) -> QColor:
    """Grey for None, and for the -1 of a row left out."""
    if cluster is None or cluster < 0:
        return QColor("#8f98a5")
    later_round, index = divmod(cluster, len(_CLUSTER_COLORS))
    return QColor(_CLUSTER_COLORS[index]).lighter(_LATER_ROUNDS[later_round % len(_LATER_ROUNDS)])


def ink_on(color: QColor) -> QColor:
    """Black or white, whichever reads better on `color`."""
    brightness = 0.299 * color.red() + 0.587 * color.green() + 0.114 * color.blue()
    return QColor("#10151c" if brightness > 140 else "#ffffff")


def shade_color(shade: float, scheme: Colors | None = None) -> QColor:
    """The opaque fill of a cell that stands `shade` (-1 to 1) from the whole."""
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
    """Drawn in a grey that reads on both themes."""
    return QIcon(str(resource(f"icons/{name}.svg")))


def swatch(color: QColor) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(QColor(0, 0, 0, 0))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(0, 0, 0, 0))
        painter.setBrush(color)
        painter.drawEllipse(5, 5, 22, 22)
    return QIcon(pixmap)
