"""Locates the folder for the app's crash backups and error log."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths


def _data_folder() -> Path:
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(place))


def private_folder() -> Path:
    """Create and return the app's data folder.

    Only this user can enter it, since backups hold tables.
    """
    folder = _data_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder
