"""Tries an SPSS file's dictionary in another process, since some damage makes the library crash."""

import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pyreadstat

from kmeans_core.base.progress import Progress, awaited

_PYTHONS_OWN_EXITS = 0, 1, 2


def crashes_the_library(path: Path, progress: Progress) -> bool:
    command = [sys.executable, "-P", "-m", __name__, path]  # the bundle answers to this too
    trial = partial(subprocess.run, command, stdin=subprocess.DEVNULL, capture_output=True)
    return awaited(trial, progress).returncode not in _PYTHONS_OWN_EXITS


def main() -> None:
    """Whatever the library raises, the real reading will meet and explain."""
    with suppress(Exception):
        pyreadstat.read_sav(sys.argv[-1], metadataonly=True, output_format="dict")


if __name__ == "__main__":
    main()
