"""Gathers licences for the bundle, with those of the libraries that it takes from this machine."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path


def copy_system_licences(libraries: Iterable[Path], folder: Path) -> None:
    """Copy the copyright file of each library's Debian package, and the licences they cite."""
    outside = [path for path in libraries if not path.is_relative_to(sys.prefix)]
    if sys.platform != "linux" or not outside:
        return
    if not shutil.which("dpkg-query"):
        sys.exit("Build on Debian or Ubuntu, whose packages say which licence each library has.")
    patterns = {f"*/{path.resolve().name}" for path in outside}
    # The exit status is ignored: dpkg-query returns 1 for files of no package, such as those of a
    # separately installed Python.
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    shutil.copytree("/usr/share/common-licenses", folder / "system" / "common-licenses")
    for package in {line.partition(":")[0] for line in found.stdout.splitlines()}:
        statement = Path("/usr/share/doc") / package / "copyright"
        if statement.exists():
            shutil.copy(statement, folder / "system" / f"{package}.txt")


def licence_entries(folder: Path) -> list[tuple[str, str, str]]:
    """Return PyInstaller's entry for each file under `folder`. It cannot copy a folder as one."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(f"licenses/{f.relative_to(folder).as_posix()}", str(f), "DATA") for f in files]
