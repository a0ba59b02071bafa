"""Keeps the list of recently opened and saved files."""

from pathlib import Path

from PySide6.QtCore import QSettings

from kmeans_gui.base.assets import SAMPLES
from kmeans_gui.widgets.file_dialogs import remember_folder

MOST_RECENT = 8
_RECENT = "files/recent"


def recent_files() -> list[Path]:
    names = QSettings().value(_RECENT, [], type=list)
    return [Path(name) for name in names] if isinstance(names, list) else []


def remember(path: Path) -> None:
    """Put `path` first among the recent files, unless it is a bundled sample."""
    if all(path != sample.path for sample in SAMPLES):
        recent = dict.fromkeys([path, *recent_files()])
        QSettings().setValue(_RECENT, [str(file) for file in recent][:MOST_RECENT])
        remember_folder(path)
