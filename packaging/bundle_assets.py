"""Writes the bundle's icons and its third-party licence texts into the folder given."""

import re
import shutil
import sys
import sysconfig
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ROOT = Path(__file__).resolve().parents[1]
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


def write_icons(folder: Path) -> None:
    for name, size in (("icon.ico", 256), ("icon.icns", 512)):
        reader = QImageReader(str(ROOT / "resources" / "icon.svg"))
        reader.setScaledSize(QSize(size, size))
        if not reader.read().save(str(folder / name)):
            sys.exit(f"Qt could not write {name}.")


def needed_by(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """Add the package and its installed dependencies, recursively, to `found` and return it."""
    try:
        package = distribution(name)
    except PackageNotFoundError:
        return found
    if found.setdefault(package.name, package) is package:
        for requirement in package.requires or ():
            if "extra ==" not in requirement:
                needed_by(re.split(r"[^\w.-]", requirement)[0], found)
    return found


def write_licences(folder: Path) -> None:
    """Write the licence texts of Python and of every bundled package into `folder`."""
    shutil.copytree(ROOT / "packaging" / "licenses", folder)
    python_home = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    shutil.copy(Path(python_home) / "LICENSE.txt", folder / "Python.txt")
    for name, package in needed_by("kmeans-studio", {}).items():
        about = package.metadata
        terms = about.get_all("License-Expression") or about.get_all("License") or []
        texts = [
            file.read_text(encoding="utf-8")
            for file in package.files or ()
            if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".so")
        ]
        whole = "\n\n".join([f"{name} {package.version}", *terms, *texts])
        (folder / f"{name}.txt").write_text(whole, encoding="utf-8")


if __name__ == "__main__":
    assets = Path(sys.argv[1])
    shutil.rmtree(assets, ignore_errors=True)
    assets.mkdir(parents=True)
    write_icons(assets)
    write_licences(assets / "licenses")
