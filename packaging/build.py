"""Builds the double-click app in dist/kmeans-gui, and the archive or installer for this system.

With --folder-only it stops at the folder.
"""

import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from bootstrap import ROOT, prepare, run

DIST = ROOT / "dist"
FOLDER = DIST / "kmeans-gui"
ASSETS = ROOT / "build" / "assets"  # icons and licence texts, which kmeans-gui.spec bundles
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


def build_folder() -> None:
    """Build the app's folder with PyInstaller, and add the licences."""
    prepare("bundle")
    for command in (
        ["python", "packaging/bundle_assets.py", str(ASSETS)],
        ["pyinstaller", "--noconfirm", "--log-level=WARN", "packaging/kmeans-gui.spec"],
    ):
        if status := run(command):
            sys.exit(status)
    if sys.platform == "linux":
        strip_debug_symbols()
    shutil.copytree(ASSETS / "licenses", FOLDER / "licenses", dirs_exist_ok=True)
    size = sum(file.lstat().st_size for file in FOLDER.rglob("*"))
    print(f"Built {FOLDER} ({size / 1e6:.0f} MB).")


def strip_debug_symbols() -> None:
    """Remove the debugging symbols that some libraries come with, which take about 45 MB.

    The `.libs` folders of wheels are left alone, since `strip` breaks their patched libraries.
    """
    for library in FOLDER.rglob("*.so*"):
        if library.is_symlink() or library.parent.suffix == ".libs":
            continue
        sections = subprocess.run(["readelf", "--section-headers", library], capture_output=True)
        if b".debug_info" in sections.stdout:
            subprocess.run(["strip", "--strip-debug", library], check=True)


def build_installer(checkout: Path) -> Path:
    """Make the Windows installer from the app built in `checkout`. NSIS runs on any system."""
    compiler = shutil.which("makensis") or sys.exit("Install NSIS to make the installer.")
    installer = DIST / f"kmeans-studio-{VERSION}-windows-setup.exe"
    names = {
        "VERSION": VERSION,
        "FOLDER": checkout / FOLDER.relative_to(ROOT),
        "ICON": checkout / ASSETS.relative_to(ROOT) / "icon.ico",
        "OUTPUT": installer,
    }
    DIST.mkdir(exist_ok=True)
    defined = [f"-D{name}={value}" for name, value in names.items()]
    script = ROOT / "packaging" / "windows" / "installer.nsi"
    subprocess.run([compiler, "-V2", *defined, script], check=True)
    return installer


def main() -> None:
    build_folder()
    if sys.argv[1:] == ["--folder-only"]:
        return
    name = f"kmeans-studio-{VERSION}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "win32":
        build_installer(ROOT)
    elif sys.platform == "darwin":  # ditto keeps an .app's symbolic links, and zipfile does not
        app, archive = DIST / "K-Means Studio.app", DIST / f"{name}.zip"
        subprocess.run(["ditto", "-c", "-k", "--keepParent", app, archive], check=True)
    else:
        shutil.copytree(ROOT / "packaging" / "linux", FOLDER, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources" / "icon.svg", FOLDER / "kmeans-studio.svg")
        shutil.make_archive(str(DIST / name), "gztar", DIST, FOLDER.name)


if __name__ == "__main__":
    main()
