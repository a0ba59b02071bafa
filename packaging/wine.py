"""Tries the Windows build on Debian or Ubuntu, under Wine, with the pinned Windows wheels.

    smoke   clusters a sample with an export and a report, and shows the window
    test    runs the tests; further arguments go to pytest
    build   builds the app and its installer, then installs, upgrades and removes it

Each first installs what it lacks into build/wine. Windows' Python comes from conda-forge, so
micromamba must be on the path.
"""

import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

from bootstrap import ROOT, VERSIONS
from build import build_installer

HOME = ROOT / "build" / "wine"
PYTHON, WHEELS, PREFIX, CHECKOUT = (HOME / name for name in ("py", "wheels", "prefix", "src"))
WINE = "/usr/lib/wine/wine64"
SERVER = Path(WINE).with_name("wineserver")
ICU = 78

_FONTS = "/usr/share/fonts/truetype/dejavu"
_DEBIAN_PACKAGES = (
    "fonts-dejavu-core",
    "wine",
    "wine64",
    "binutils",
    "nsis",
    "xvfb",
    "xauth",
    "xdotool",
)
_PROGRAMS = (WINE, "ld", "makensis", "xvfb-run", "xdotool")
# Dependencies that only Windows needs. pip on Linux skips them, even when downloading for Windows.
_ONLY_ON_WINDOWS = ("colorama", "pefile", "pywin32-ctypes", "tzdata")
_WITHOUT_A_WHEEL = "odfpy"
_ENVIRONMENT = os.environ | {
    "LANG": "C.UTF-8",
    "PIP_FIND_LINKS": f"Z:{WHEELS}",
    "PIP_NO_INDEX": "1",
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin",
    "WINEPREFIX": str(PREFIX),
    # Give Qt some fonts, since Wine has none. Wine passes on QT_ variables only with the prefix
    # WINE.
    "WINEQT_QPA_FONTDIR": f"Z:{_FONTS}",
}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def start(*command: str | Path) -> "subprocess.Popen[bytes]":
    """Start a command under Wine. Its output goes through `cat`, as Windows' Python needs pipes."""
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    return subprocess.Popen(
        [WINE, *command],
        cwd=CHECKOUT,
        env=_ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=relay.stdin,
        stderr=subprocess.STDOUT,
    )


def wine(*command: str | Path) -> None:
    """Run a command under Wine, and exit if it fails."""
    if status := start(*command).wait():
        sys.exit(f"{' '.join(map(str, command))} ended with status {status}.")


def bootstrap(*arguments: str) -> list[str | Path]:
    return [PYTHON / "python.exe", "packaging/bootstrap.py", *arguments]


def install_debian_packages() -> None:
    if not all(map(shutil.which, _PROGRAMS)):
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        run(*apt, "update")
        run(*apt, "install", "-y", "--no-install-recommends", *_DEBIAN_PACKAGES)


def copy_checkout() -> None:
    """Copy the project into build/wine, keeping the copy's .venv and linking the reference data."""
    files = run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for entry in CHECKOUT.glob("*"):
        if entry.is_dir() and entry.name != ".venv" and entry.suffix != ".egg-info":
            shutil.rmtree(entry)
    for name in (name for name in files.split("\0") if (ROOT / name).is_file()):
        (CHECKOUT / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, CHECKOUT / name)
    if not (HOME / "shared").is_symlink():
        (HOME / "shared").symlink_to(ROOT.parent / "shared")


def download_wheels() -> None:
    """Download the pinned Windows wheels, so that pip under Wine needs no network."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = [*project["dependencies"], *extras["dev"], *extras["bundle"], *_ONLY_ON_WINDOWS]
    wanted.remove(_WITHOUT_A_WHEEL)
    pip, pinned = (sys.executable, "-m", "pip"), ("--quiet", "--constraint", VERSIONS)
    windows = "--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"
    run(*pip, "download", *pinned, *windows, "--dest", WHEELS, "setuptools", *wanted)
    run(*pip, "wheel", *pinned, "--wheel-dir", WHEELS, _WITHOUT_A_WHEEL)


def from_conda_forge(folder: Path, *what: str) -> None:
    micromamba = shutil.which("micromamba") or sys.exit("Install micromamba first.")
    run(micromamba, "create", "-qy", "-p", folder, "--platform=win-64", "-c", "conda-forge", *what)


def make_prefix() -> None:
    """Install Windows' Python, and create the Wine prefix that it runs in."""
    from_conda_forge(PYTHON, "python=3.11")
    # Remove the Linux-style folders, since Windows ignores case and would confuse lib with Lib.
    for linux_style in ("lib", "bin"):
        shutil.rmtree(PYTHON / linux_style, ignore_errors=True)
    # Give Python's licence file the name that it has in python.org's build.
    shutil.copy(PYTHON / "LICENSE_PYTHON.txt", PYTHON / "LICENSE.txt")
    wine("wineboot", "--init")
    wine("winecfg", "-v", "win10")
    fill_wines_gaps(PREFIX / "drive_c" / "windows" / "system32")


def fill_wines_gaps(system: Path) -> None:
    """Add what the app needs from Windows 10 and Wine 8 lacks."""

    def forwarding_library(name: str, exports: dict[str, str]) -> None:
        """Build a DLL whose exports only forward to the functions of other DLLs."""
        definition = HOME / f"{name}.def"
        lines = (f"{export} = {target}" for export, target in exports.items())
        definition.write_text("\n".join([f"LIBRARY {name}.dll", "EXPORTS", *lines, ""]))
        run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", system / f"{name}.dll", definition)

    # NumPy calls crealf, which only Microsoft's own C runtime has.
    (system / "ucrtbase.dll").unlink(missing_ok=True)
    shutil.copy(PYTHON / "ucrtbase.dll", system)

    # Qt calls Windows' ICU functions without version suffixes, so forward them to a normal ICU
    # build.
    from_conda_forge(HOME / "icu", "--no-deps", f"icu={ICU}")
    for part in ("uc", "dt"):
        shutil.copy(HOME / "icu" / "Library" / "bin" / f"icu{part}{ICU}.dll", system)
    with zipfile.ZipFile(next(WHEELS.glob("pyside6_essentials-*.whl"))) as wheel:
        imports = run("objdump", "-p", wheel.extract("PySide6/Qt6Core.dll", HOME))
    called = imports.partition("DLL Name: icuuc.dll")[2].partition("\n\n")[0]
    names = re.findall(r"\bu[a-z]*_\w+", called)
    forwarding_library("icuuc", {name: f"icuuc{ICU}.{name}_{ICU}" for name in names})

    # Libraries written in Rust call ProcessPrng for random numbers, and Wine lacks it.
    forwarding_library("bcryptprimitives", {"ProcessPrng": "advapi32.SystemFunction036"})

    # Delete the colour profiles. With one, Qt calls WcsCreateIccProfile, which crashes under Wine.
    for profile in (system / "spool" / "drivers" / "color").glob("*.icm"):
        profile.unlink()


def set_up() -> None:
    """Copy the project, download its wheels and, the first time, create the Wine prefix."""
    copy_checkout()
    download_wheels()
    if not (ready := PREFIX / "ready").exists():
        make_prefix()
        ready.touch()


def check(holds: object, what: str) -> None:
    """Print that the check `what` passed, or exit if it did not."""
    if not holds:
        sys.exit(f"Failed: {what}.")
    print(f"Passed: {what}.", flush=True)


def check_window(title: str, *command: str | Path) -> None:
    """Check that the command shows a window with this title, and that Ctrl+Q closes it."""
    app, search = start(*command), ["xdotool", "search", "--sync", "--onlyvisible", "--name", title]
    window = subprocess.run(search, capture_output=True, text=True, timeout=120).stdout.split()[0]
    time.sleep(10)  # let the app finish clustering and scoring
    # Send Ctrl+Q repeatedly, since a key is lost if it comes before a busy Wine has given the
    # window focus.
    for _ in range(24):
        subprocess.run(["xdotool", "windowfocus", window, "key", "ctrl+q"], capture_output=True)
        with suppress(subprocess.TimeoutExpired):
            app.wait(5)
            break
    check(app.poll() == 0, f"the window shows {title} and closes (status {app.poll()})")


def registry_text(key: str, *value: str) -> str:
    """Return a text from the user's registry, or "" if it is not there."""
    query = [WINE, "reg", "query", rf"HKCU\{key}", *value]
    answer = subprocess.run(query, env=_ENVIRONMENT, capture_output=True, text=True).stdout
    return answer.partition("_SZ")[2].strip()


def program_that_opens(ending: str) -> str:
    """Return the program that the registry associates with a file extension.

    The registry is read directly, because Wine 8 ignores per-user file types.
    """

    def entry(key: str) -> str:
        return registry_text(rf"Software\Classes\{key}", "/ve")

    return entry(rf"{entry(ending)}\shell\open\command").removesuffix(' "%1"').strip('"')


def smoke() -> None:
    """Cluster a sample on the command line, check its outputs, and open it in the window."""
    made = [f"../smoke.{ending}" for ending in ("xlsx", "kmeans", "pdf")]
    options = "-o", made[0], "--save", made[1], "--report", made[2]
    wine(*bootstrap("cli", "cluster", "resources/samples/penguins.csv", *options))
    check(all((CHECKOUT / name).stat().st_size for name in made), "export, project and report")
    check_window("smoke.kmeans", *bootstrap("app", made[1]))


def test(*arguments: str) -> None:
    wine(*bootstrap("test", *arguments))


def build() -> None:
    """Build the app and its installer, then test installing, upgrading and uninstalling."""
    wine(PYTHON / "python.exe", "packaging/build.py", "--folder-only")
    installer = build_installer(CHECKOUT)
    # Test the installer with a PATH that is too long for NSIS's strings.
    long_path = ";".join(rf"C:\tools\{number}" for number in range(150))
    wine("reg", "add", r"HKCU\Environment", "/v", "Path", "/d", long_path, "/f")
    wine(installer, "/S")
    (app,) = PREFIX.glob("drive_c/users/*/AppData/Local/Programs/K-Means Studio")
    (stale := app / "_internal" / "from-an-older-version.dll").touch()
    wine(installer, "/S")
    check(not stale.exists(), "an upgrade leaves no old file")
    others, _, last = registry_text("Environment", "/v", "Path").rpartition(";")
    check(others == long_path and last.endswith(app.name), "the app is on the path, once")

    sample = "resources/samples/penguins.csv"
    wine(app / "kmeans-cli.exe", "cluster", sample, "--save", "../installed.kmeans")
    check_window("installed.kmeans", program_that_opens(".kmeans"), "../installed.kmeans")

    # The uninstaller returns at once while a copy of it does the work, so wait for Wine to finish.
    wine(app / "uninstall.exe", "/S")
    subprocess.run([SERVER, "--wait"], env=_ENVIRONMENT, check=True)
    registry = (PREFIX / "user.reg").read_text(errors="replace")
    check(not app.exists() and "KMeansStudio" not in registry, "uninstalling leaves nothing")
    check(registry_text("Environment", "/v", "Path") == long_path, "the path is as it was")
    print(f"Built {installer}.")


def main() -> None:
    task, *arguments = sys.argv[1:] or [""]
    if task not in ("smoke", "test", "build"):
        sys.exit(__doc__)
    install_debian_packages()
    if not os.environ.get("DISPLAY"):
        screen = "--server-args=-screen 0 1366x768x24"
        sys.exit(subprocess.call(["xvfb-run", "-a", screen, sys.executable, *sys.argv]))
    set_up()
    try:
        globals()[task](*arguments)
    finally:  # stop Wine, or a console left by the tests would block the next build
        subprocess.run([SERVER, "--kill"], env=_ENVIRONMENT)


if __name__ == "__main__":
    main()
