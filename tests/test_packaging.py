"""What can be tested of the other systems' builds on any system."""

import runpy
from pathlib import Path

PACKAGING = Path(__file__).parents[1] / "packaging"
APP = r"C:\Users\A\K-Means Studio"


def test_the_macos_app_gets_each_licence_as_a_file():
    entries = runpy.run_path(PACKAGING / "system_licences.py")["licence_entries"]
    sources = {name: Path(source) for name, source, _ in entries(PACKAGING / "licenses")}
    assert all(source.is_file() for source in sources.values())
    assert {"licenses/native/FreeType.txt", "licenses/LGPL-3.txt"} <= set(sources)


def test_the_installer_changes_only_its_own_entry_of_the_path():
    changed = runpy.run_path(PACKAGING / "windows_path.py")["changed_path"]
    before = r"%USERPROFILE%\bin;;C:\K-Means Studio 2;"
    installed = changed(before, APP, add=True)
    assert installed == changed(installed, APP, add=True) == f"{before};{APP}"
    assert changed(installed, APP.lower() + "\\", add=False) == before
    assert changed("", APP, add=True) == APP
