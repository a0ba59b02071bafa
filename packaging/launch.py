"""Starts the bundle's window or its command line, depending on the executable's name."""

import sys
from pathlib import Path

import windows_path
from kmeans_core.tables.formats import isolated

# The bundle has no separate Python, so file readers that need a child process start this program
# with special arguments.
if sys.argv[1:] == isolated.ARGUMENTS:
    isolated.serve()
    sys.exit()

if sys.argv[1:] in ([windows_path.ADD], [windows_path.REMOVE]):
    windows_path.change_user_path(
        str(Path(sys.executable).parent), add=windows_path.ADD in sys.argv
    )
    sys.exit()

if Path(sys.executable).stem == "kmeans-cli":
    from kmeans_cli import main as cli

    sys.exit(cli.main())

from kmeans_gui import main

sys.exit(main.main())
