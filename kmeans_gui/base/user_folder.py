"""Where the app keeps its crash backups and its log."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths


def _data_folder() -> Path:
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(place))


def private_folder() -> Path:
    """The app's own folder, which only this user can enter: it holds copies of their tables."""
    folder = _data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder
