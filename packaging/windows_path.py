"""Adds the app's folder to the user's PATH on Windows, or takes it off, for the installer.

NSIS cannot do this safely: it cuts a text at 1,024 characters, and many a PATH is longer.
"""

import ntpath
import sys

ADD, REMOVE = "--add-to-path", "--remove-from-path"


def changed_path(path: str, folder: str, *, add: bool) -> str:
    """Return `path` without `folder`, or with it once at the end. Other entries stay as written."""

    def key(entry: str) -> str:
        return ntpath.normcase(ntpath.normpath(entry))

    others = [entry for entry in path.split(";") if key(entry) != key(folder)] if path else []
    return ";".join([*others, folder] if add else others)


def change_user_path(folder: str, *, add: bool) -> None:
    if sys.platform != "win32":
        raise OSError("Only Windows keeps the PATH in its registry")
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, changed_path(path, folder, add=add))
