"""Takes a copied command apart as this system's shell would."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from kmeans_core.present.shell_quoting import restored_words, shell_join

_ECHO = shell_join([sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))"])


def words_of(line):
    """The words that the program acts on. On Windows a batch file must give the same ones."""
    if os.name != "nt":
        return shlex.split(line)
    words = _echoed(f"{_ECHO} {line}")
    if line.isascii():  # a batch file is read in the console's code page
        with tempfile.TemporaryDirectory() as folder:
            (batch := Path(folder, "run.bat")).write_text(f"@{_ECHO} {line}\n")
            assert _echoed(f'"{batch}"') == words, line
    return words


def _echoed(command):
    program, *words = json.loads(subprocess.check_output(command, shell=True))
    return [program, *restored_words(words)]
