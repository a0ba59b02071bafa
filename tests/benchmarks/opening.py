"""From opening a file in the window to its first picture and its clusters, with no settings.

Needs a screen. With `KMEANS_OTHER_CHECKOUT` naming a checkout of another version, that is timed in
turn with this one.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tests.benchmarks.harness import Skipped, print_header, print_row, ratio, seconds, shared_file
from tests.benchmarks.pipeline import write_table

SMALL = ("iris", "crabs", "wine", "dermatology", "vehicles", "soybean")
REPEATS = 3

# Each run is a new process whose window has finished loading, as it has while a user picks a file.
# A picture counts once it is painted, and the last is the one that shows the result.
TIMED = """
import json, os, sys, time
from pathlib import Path
from PySide6.QtCore import QTimer
if Path(sys.argv[2], "kmeans_gui", "shell").exists():
    from kmeans_gui.shell.application import Application
else:  # version 0.1
    from kmeans_gui.application import Application
app = Application(); app.start(None); app.processEvents()
controller = getattr(app, "controller", None) or app.window.controller
document, scatter, times = controller.document, controller.workspace.map.scatter, []
show_axes = scatter.show_axes

def shown(axes, *more):
    show_axes(axes, *more)
    if axes is not None:
        scatter.viewport().repaint()
        times.append(time.perf_counter())
        if result := document.result:
            took = [times[1] - times[0], times[-1] - times[0]]
            print(json.dumps([*took, result.k, result.recipe.distance]), flush=True)
            os._exit(0)

def begin():
    times.append(time.perf_counter())
    controller.opening.open_file(Path(sys.argv[1]))

scatter.show_axes = shown
QTimer.singleShot(200, begin)
app.exec()
"""


def _timed(source, checkout):
    path = os.pathsep.join(map(str, (checkout / "core", checkout)))
    command = [sys.executable, "-c", TIMED, source, checkout]
    with tempfile.TemporaryDirectory() as home:
        # The installed package of this name would be another checkout's.
        shutil.copytree(checkout / "resources", Path(home, "kmeans_resources"))
        own = {"XDG_CONFIG_HOME": home, "XDG_DATA_HOME": home, "PYTHONPATH": path}
        output = subprocess.check_output(command, cwd=home, env=os.environ | own, timeout=120)
    return json.loads(output)


def _print_times(tables):
    """`tables` gives each title the function that writes its file."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise Skipped("there is no screen; run it under xvfb-run")
    other = os.environ.get("KMEANS_OTHER_CHECKOUT")
    checkouts = [Path(__file__).parents[2], *([Path(other).absolute()] if other else [])]
    against = ["The other's picture", "Ratio", "The other's clusters", "Ratio"] if other else []
    print_header("Table", "Auto chose", "First picture", "Clusters", *against)
    with tempfile.TemporaryDirectory() as folder:
        for title, write in tables.items():
            write(source := Path(folder, "table.csv"))
            runs = [[_timed(source, each) for each in checkouts] for _ in range(REPEATS)]
            ours, *others = np.min([[run[:2] for run in turn] for turn in runs], axis=0)
            cells = [
                cell
                for theirs in others
                for own, their in zip(ours, theirs, strict=True)
                for cell in (seconds(their), ratio(own, their))
            ]
            print_row(title, "k = {}, {}".format(*runs[0][0][2:]), *map(seconds, ours), *cells)


def open_small():
    def without_truth(name):
        table = csv.read_csv(shared_file(f"known_groups/{name}.csv"))
        table = table.drop_columns([n for n in table.column_names if n.startswith("group")])
        return lambda path: csv.write_csv(table, path)

    _print_times({name: without_truth(name) for name in SMALL})


def open_large():
    def across_a_factor(path, rows=1_000_000, columns=10):
        """Three groups that differ at right angles to a factor which moves every column."""
        rng = np.random.default_rng(0)
        centers = rng.normal(0, 2, (3, columns))
        centers -= centers.mean(axis=1, keepdims=True)
        values = centers[rng.integers(3, size=rows)] + rng.normal(size=(rows, columns))
        values = np.round(values + rng.normal(0, 6, (rows, 1)), 4)
        csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(values.T)}), path)

    _print_times(
        {
            "1M x 10, separate groups": lambda path: write_table(path, 1_000_000),
            "1M x 10, groups across a common factor": across_a_factor,
        }
    )


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (open_small, open_large)}
