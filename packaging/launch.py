"""Both programs of the bundle are this script; the program's name says which it is."""

import sys
from pathlib import Path

from kmeans_core.tables.formats import isolated

# The readers start this program as they would start Python.
if sys.argv[1:] == isolated.ARGUMENTS:
    isolated.serve()
    sys.exit()

if Path(sys.executable).stem == "kmeans-cli":
    from kmeans_cli import main as cli

    sys.exit(cli.main())

from kmeans_gui import main

sys.exit(main.main())
