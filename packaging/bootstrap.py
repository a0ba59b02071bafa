"""Makes the project's environment in .venv when it is missing or outdated, and runs a task in it.

It uses the standard library only, so that it works on a machine that has nothing but Python.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
VERSIONS = ROOT / "packaging" / "versions.txt"

# For each task, the optional dependencies that it needs and the commands that it runs.
TASKS = {
    "app": ("", [["python", "-m", "kmeans_gui.main"]]),
    "cli": ("", [["kmeans-cli"]]),
    "test": ("dev", [["python", "-m", "pytest"]]),
    "lint": (
        "dev",
        [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    ),
    "benchmark": ("benchmark", [["python", "-m", "tests.benchmarks"]]),
    "pictures": ("", [["python", "-m", "tests.make_pictures"]]),
}


def prepare(extra: str) -> None:
    """Create .venv and install the project with this extra, unless that is up to date."""
    # Accept only the Python versions for which the pinned NumPy has wheels.
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit(f"K-Means Studio needs Python 3.11 to 3.14; this is {sys.version.split()[0]}.")
    wanted = hashlib.sha256(
        (ROOT / "pyproject.toml").read_bytes() + VERSIONS.read_bytes()
    ).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra or 'app'}.txt"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")) and subprocess.call(
        [sys.executable, "-m", "venv", ENVIRONMENT]
    ):
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")
    project = f".[{extra}]" if extra else "."
    if run(["python", "-m", "pip", "install", "--quiet", "-c", str(VERSIONS), "-e", project]):
        sys.exit("The installation failed; pip's reason is above.")
    stamp.write_text(wanted)


def run(command: list[str], folder: Path = ROOT) -> int:
    return subprocess.call([PROGRAMS / command[0], *command[1:]], cwd=folder)


def main() -> int:
    task, *arguments = sys.argv[1:] or ["app"]
    if task not in TASKS:
        sys.exit(f"Usage: python3 packaging/bootstrap.py {'|'.join(TASKS)} [ARGUMENT ...]")
    extra, commands = TASKS[task]
    prepare(extra)
    # Run the app and the command line in the user's folder, so that relative paths work.
    folder = Path.cwd() if task in ("app", "cli") else ROOT
    return max(abs(run([*command, *arguments], folder)) for command in commands)


if __name__ == "__main__":
    sys.exit(main())
