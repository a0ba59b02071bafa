"""Builds the double-click app in dist/kmeans-gui, and the archive or installer for this system."""

import platform
import shutil
import subprocess
import sys
import tomllib

from bootstrap import ROOT, prepare, run

DIST = ROOT / "dist"
FOLDER = DIST / "kmeans-gui"
ASSETS = ROOT / "build" / "assets"  # the icons and licence texts; the spec takes them from here


def main() -> None:
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    prepare("bundle")
    for command in (
        ["python", "packaging/bundle_assets.py", str(ASSETS)],
        ["pyinstaller", "--noconfirm", "--log-level=WARN", "packaging/kmeans-gui.spec"],
    ):
        if status := run(command):
            sys.exit(status)
    shutil.copytree(ASSETS / "licenses", FOLDER / "licenses", dirs_exist_ok=True)
    name = f"kmeans-studio-{version}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "win32":
        compiler = shutil.which("iscc") or sys.exit("Install Inno Setup to make the installer.")
        script = ROOT / "packaging" / "windows" / "installer.iss"
        subprocess.run([compiler, f"/DVersion={version}", f"/F{name}", script], check=True)
    elif sys.platform == "darwin":  # ditto keeps the links inside an .app, which zipfile does not
        app, archive = DIST / "K-Means Studio.app", DIST / f"{name}.zip"
        subprocess.run(["ditto", "-c", "-k", "--keepParent", app, archive], check=True)
    else:
        shutil.copytree(ROOT / "packaging" / "linux", FOLDER, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources" / "icon.svg", FOLDER / "kmeans-studio.svg")
        shutil.make_archive(str(DIST / name), "gztar", DIST, FOLDER.name)
    size = sum(file.lstat().st_size for file in FOLDER.rglob("*"))
    print(f"Built {FOLDER} ({size / 1e6:.0f} MB).")


if __name__ == "__main__":
    main()
