"""The window: its start, its stalls on a million rows, and the scatter. Needs a screen."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from kmeans_core.shape.steps import Compute, Filter
from tests.benchmarks.harness import (
    Skipped,
    best_of,
    blobs,
    in_fresh_process,
    print_header,
    print_row,
    ratio,
    seconds,
)
from tests.benchmarks.pipeline import write_table

BARE = """
import os, pyqtgraph
app = pyqtgraph.mkQApp()
window = pyqtgraph.PlotWidget(); window.resize(1366, 768); window.show(); app.processEvents()
os._exit(0)
"""
SHOWN = """
import os
from kmeans_gui.shell.application import Application
Application().start(None)
os._exit(0)
"""
CLUSTERED = """
import os
from kmeans_gui.shell.application import Application
from kmeans_gui.base.assets import SAMPLES
app = Application(); app.start(SAMPLES[0].path)
document = app.controller.document
document.jobs.ticked.connect(lambda: document.result and not document.jobs.busy("view") and os._exit(0))
app.exec()
"""  # noqa: E501


def _on_screen(benchmark):
    """In a fresh process, with a folder for its files that also takes its settings."""

    def run():
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise Skipped("there is no screen; run it under xvfb-run")
        with tempfile.TemporaryDirectory() as folder:
            in_fresh_process(_isolated, benchmark, Path(folder))

    return run


def _isolated(benchmark, folder):
    os.environ.update(XDG_CONFIG_HOME=str(folder), XDG_DATA_HOME=str(folder))
    benchmark(folder)


def _application():
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from kmeans_gui.shell.application import set_up_process

    application = QApplication([])
    application.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    set_up_process(application)
    return application


def start(_folder):
    def took(script):
        return best_of(lambda: subprocess.run([sys.executable, "-c", script], check=True), 7, 15)[0]

    bare = took(BARE)
    print_header("From launch until", "Time", "Against a bare window")
    for title, script in (
        ("A bare PySide6 and pyqtgraph window shows", BARE),
        ("The window shows", SHOWN),
        ("The first sample is clustered and drawn", CLUSTERED),
    ):
        time_taken = bare if script is BARE else took(script)
        print_row(title, seconds(time_taken), ratio(time_taken, bare))


def _watch(jobs, act, lanes):
    """The time until `lanes` are idle, and the longest that the event loop was kept waiting."""
    from PySide6.QtCore import QTimer

    from tests.gui.driver import spin

    turns = [time.perf_counter()]
    in_dialogs = QTimer(interval=5)  # a modal dialog runs an event loop of its own
    in_dialogs.timeout.connect(lambda: turns.append(time.perf_counter()))
    in_dialogs.start()
    act()
    in_dialogs.stop()
    while True:
        spin()
        turns.append(time.perf_counter())
        if not jobs.busy(*lanes):
            return turns[-1] - turns[0], np.diff(turns).max()


def stalls(folder):
    from PySide6.QtCore import Qt

    from tests.gui.driver import Driver, spin

    _application()
    source, studio = write_table(folder / "large.csv", 1_000_000, spread=1.5), Driver()
    document, space, outputs = studio.document, studio.space, studio.controller.outputs
    jobs, table = document.jobs, space.data.view
    search = studio.controller.pages.by_title["Data"].rows.search
    seeds = iter(range(1, 99))

    watch = partial(_watch, jobs)

    def cancel_delay(act, lane, after):
        """From Cancel until the lane's threads are free."""
        act()
        deadline = time.perf_counter() + after
        while time.perf_counter() < deadline:
            spin()
        started = time.perf_counter()
        document.cancel()
        jobs.cancel_lanes(lane)
        studio.drain(lane)
        return time.perf_counter() - started

    def refit():
        document.undo_stack.setClean()
        document.edit_recipe("Seed", seed=next(seeds), k=8)

    def sweep():
        refit()
        watch(lambda: None, ("fit",))

    def reopen():
        document.undo_stack.setClean()
        studio.window.open_file(source)

    def export():
        studio.answers.append(folder / "out.csv")
        outputs.export()

    def scroll():
        table.verticalScrollBar().setValue(500_000)

    def sort(section):
        return lambda: table.horizontalHeader().setSortIndicator(
            section, Qt.SortOrder.AscendingOrder
        )

    def step(new):
        return lambda: document.edit_recipe("Step", steps=(*document.recipe.steps, new))

    def view(title):
        return lambda: space.views.show_tab(title)

    print_header("On 1M x 10", "Time", "Longest stall", "Cancel takes")

    def summary_form(key):
        table = studio.controller.pages.by_title["Summary"].table
        return lambda: studio.pick(table.form, key, wait=False)

    for title, act, lane, again in (
        ("Open and cluster, k on Auto", reopen, "fit", None),
        ("Elbow, verdict and all scores", lambda: None, "score", sweep),
        ("Rerun, k = 8", refit, "fit", refit),
        ("Data table", lambda: space.tables.show_tab("Rows"), "view", None),
        ("Sort", sort(3), "view", None),
        ("Select all", table.selectAll, "view", None),
        ("Scroll", scroll, "view", None),
        ("Clusters table", lambda: space.tables.show_tab("Clusters"), "view", None),
        (
            "Medians",
            lambda: studio.pick(space.clusters.statistic, "median", wait=False),
            "view",
            None,
        ),
        (
            "Colour by a column",
            lambda: studio.pick(space.map.color, "x1", wait=False),
            "view",
            None,
        ),
        ("Explain", view("Explain"), "view", None),
        ("Compare with raw values", view("Compare"), "view", None),
        ("Hierarchy", view("Hierarchy"), "view", None),
        ("Steps: start", view("Steps"), "view", None),
        ("Steps: one step", space.steps.step.click, "view", None),
        ("Export", export, "file", export),
        ("Map", view("Map"), "view", None),
        ("Summary page", lambda: document.show_page("Summary"), "view", None),
        ("Summary with tests", summary_form("mean"), "view", None),
        ("Summary with medians", summary_form("median"), "view", None),
        ("Data page", lambda: document.show_page("Data"), "view", None),
        ("Find a row", lambda: search.setText("1.2345"), "view", None),
        ("All rows again", search.clear, "view", None),
        ("A first filter, which loads DuckDB", step(Filter("x1 > -1000")), "fit", None),
        ("A filter", step(Filter("x2 > 0 or x3 > 0")), "fit", None),
        ("A formula", step(Compute("Sum", "x1 + x2 * x3")), "fit", None),
        ("Undo the formula", document.undo_stack.undo, "fit", None),
    ):
        took, longest = watch(act, (lane, "view"))
        delays = (
            [cancel_delay(again, lane, took * share) for share in (0.1, 0.3, 0.6)] if again else []
        )
        if title == "Rerun, k = 8":
            refit()
        studio.settle(scores=lane != "fit" or again is not None)
        print_row(title, seconds(took), seconds(longest), seconds(max(delays)) if delays else "")
    delays = [cancel_delay(reopen, "fit", after) for after in (0.05, 0.15, 0.3)]
    print_row("Opening another file", "", "", seconds(max(delays)))
    studio.close()


def scatter(_folder):
    import pyqtgraph as pg

    from kmeans_core.present.map_axes import Axis
    from kmeans_gui.base import theme
    from kmeans_gui.plots.map.coloring import Coloring
    from kmeans_gui.plots.map.scatter import Scatter

    application = _application()
    x, y = blobs(1_000_000, 2, 8).T
    rng = np.random.default_rng(0)
    ours, theirs = Scatter("Map"), pg.PlotWidget()
    ours.show_axes((Axis("x", x), Axis("y", y)))
    brushes = np.array([pg.mkBrush(theme.cluster_color(cluster)) for cluster in range(8)])
    item = pg.ScatterPlotItem(x, y, pen=None, size=2)
    theirs.addItem(item)
    for widget in (ours, theirs):
        widget.resize(900, 600)
        widget.show()
    application.processEvents()

    def repaint(widget, change):
        def work():
            change()
            widget.viewport().repaint()

        return best_of(work)[0]

    labels, box = rng.integers(8, size=len(x)), theirs.getViewBox()
    print_header("1M rows", "Ours", "ScatterPlotItem", "Speed-up")
    for title, change, peer_change in (
        (
            "Recolour",
            lambda: ours.show_coloring(Coloring(labels, 8)),
            lambda: item.setBrush(brushes[labels]),
        ),
        ("Pan", lambda: ours.view.translateBy(x=0.2), lambda: box.translateBy(x=0.2)),
        ("Zoom", lambda: ours.view.scaleBy((0.95, 0.95)), lambda: box.scaleBy((0.95, 0.95))),
    ):
        took, peer = repaint(ours, change), repaint(theirs, peer_change)
        print_row(title, seconds(took), seconds(peer), ratio(peer, took))


BENCHMARKS = {benchmark.__name__: _on_screen(benchmark) for benchmark in (start, stalls, scatter)}
