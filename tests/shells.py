"""Takes a copied command apart as this system's shell would."""

import json
import os
import shlex
import subprocess
import sys

from kmeans_core.present.shell_quoting import shell_join

_ECHO = shell_join([sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))"])


def words_of(line):
    if os.name != "nt":
        return shlex.split(line)
    return json.loads(subprocess.check_output(f"{_ECHO} {line}", shell=True))
