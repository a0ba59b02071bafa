"""The entry point of `kmeans-gui [FILE]`."""

import argparse
import sys
from pathlib import Path

from kmeans_gui.base.system_libraries import why_qt_cannot_start


def main() -> int:
    parser = argparse.ArgumentParser("kmeans-gui", description="Open the K-Means Studio window.")
    parser.add_argument("file", nargs="?", type=Path, help="a table, a project or a model")
    file = parser.parse_args().file
    if problem := why_qt_cannot_start():
        sys.exit(problem)

    from kmeans_gui.shell.application import Application

    application = Application()
    application.start(file)
    return application.exec()


if __name__ == "__main__":
    sys.exit(main())
