"""Switches between the light, the dark and the system's colours, and remembers the choice."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from kmeans_gui.base import theme

APPEARANCES = ("As the system", "Light", "Dark")
_FORCED = {"Light": (Qt.ColorScheme.Light, theme.LIGHT), "Dark": (Qt.ColorScheme.Dark, theme.DARK)}
_SETTING = "window/appearance"


def chosen_appearance() -> str:
    kept = QSettings().value(_SETTING)
    return str(kept) if kept in APPEARANCES else APPEARANCES[0]


def choose_appearance(name: str) -> None:
    QSettings().setValue(_SETTING, name)
    show_appearance()


def show_appearance() -> None:
    """Apply the saved appearance to the whole application.

    Qt's colour scheme covers title bars and native dialogs, but some platforms ignore it. So the
    palette, from which the app takes its own colours, is set too.
    """
    scheme, colors = _FORCED.get(chosen_appearance(), (Qt.ColorScheme.Unknown, None))
    QApplication.styleHints().setColorScheme(scheme)
    QApplication.setPalette(_palette(colors) if colors else QPalette())


def _palette(colors: theme.Colors) -> QPalette:
    palette, role = QPalette(QColor(colors.window)), QPalette.ColorRole
    for part, color in (
        (role.Base, colors.surface),
        (role.Highlight, colors.accent),
        (role.HighlightedText, "white"),
        (role.Link, colors.link),
        (role.PlaceholderText, colors.faint),
    ):
        palette.setColor(part, QColor(color))
    return palette
