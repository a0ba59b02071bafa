"""New data, runs and scores: their views on a million rows, and how often their verdicts hold."""

import time

import numpy as np
import pyarrow as pa
from pyarrow import csv

import kmeans_core
from kmeans_core.numerics.distances import distances
from kmeans_core.numerics.row_scores import row_scores
from kmeans_core.run.new_data.changes import changes_of
from tests.benchmarks.harness import blobs, print_header, print_row, seconds, shared_file
from tests.benchmarks.window import _application, _on_screen, _watch

ROWS = 1_000_000


def _write_quarters(folder):
    """Text ids, in another order in the second file, where a twentieth are new."""
    rng, values = np.random.default_rng(0), blobs(ROWS + ROWS // 20, 10, 8, 1.5)
    for name, rows in ("q1", np.arange(ROWS)), ("q2", rng.permutation(ROWS) + ROWS // 20):
        moved = np.round(values[rows] + rng.normal(0, 0.5, (ROWS, 10)), 4)
        columns = {f"x{i}": column for i, column in enumerate(moved.T)}
        ids = {"customer_id": [f"C{row}" for row in rows.tolist()]}
        csv.write_csv(pa.table(ids | columns), folder / f"{name}.csv")


def new_views(folder):
    from PySide6.QtCore import Qt

    from kmeans_gui.dialogs.new_data import NewDataDialog
    from kmeans_gui.document.listing import BORDERLINE
    from tests.gui.driver import Driver

    _application()
    _write_quarters(folder)
    studio = Driver()
    studio.open(folder / "q1.csv")
    studio.settle(scores=True)
    document, space = studio.document, studio.space

    def choose_file():
        studio.answers.append(folder / "q2.csv")
        studio.controller.new_data.browse()

    def list_a_count():
        space.changes.moves.cell_chosen.emit(0, 1)

    def sort():
        header = space.data.view.header
        header.setSortIndicator(header.logicalIndex(1), Qt.SortOrder.AscendingOrder)

    def tab(title):
        return lambda: space.show_tab(title)

    def pin_and_refit():
        document.pin()
        document.edit_recipe("Find them again", kept_from="")

    print_header("On 1M x 10", "Time", "Processor time", "Longest stall")
    for title, act, lane in (
        ("New data: read the file", choose_file, "fit"),
        (
            "Keep the clusters, match the ids, and show Changes",
            lambda: studio.window.findChild(NewDataDialog).accept(),
            "fit",
        ),
        ("List a count, with each row's scores", list_a_count, "view"),
        ("Borderline rows", lambda: studio.pick(space.data.filter, BORDERLINE, wait=False), "view"),
        ("Sort by separation", sort, "view"),
        ("Find them again", pin_and_refit, "fit"),
        ("Compare with a pin", tab("Compare"), "view"),
        ("Compare with a column", lambda: document.compare_with(None, "x1"), "view"),
        ("Runs, with one pin", tab("Runs"), "score"),
        ("Other preparations", tab("Other preparations"), "score"),
        ("Scores of 10 k, and the silhouette plot", tab("Scores"), "score"),
    ):  # fmt: skip
        started = time.process_time()
        took, longest = _watch(document.jobs, act, (lane, "view"))
        print_row(title, seconds(took), seconds(time.process_time() - started), seconds(longest))
        studio.settle(scores=True)
    studio.close()


def row_separation():
    """Against the exact silhouettes of 300 rows, each measured to all the others."""
    print_header("1M rows", "Processor time", "Mean error", "Largest error", "Same next cluster")
    for columns, k, spread in (10, 8, 1.5), (3, 4, 1.0), (30, 20, 1.0):
        points = blobs(ROWS, columns, k, spread)
        labels = kmeans_core.kmeans(points, k).labels
        started = time.process_time()
        found = row_scores(points, labels)
        took, sizes, errors, same = time.process_time() - started, np.bincount(labels), [], []
        for rows in np.arange(300).reshape(-1, 20):
            for row, apart in zip(rows, distances(points[rows], points), strict=True):
                means = np.bincount(labels, apart) / sizes
                inside, means[labels[row]] = means[labels[row]], np.inf
                exact = (means.min() - inside) / max(inside, means.min())
                errors.append(abs(found.separation[row] - exact))
                same.append(found.second[row] == means.argmin())
        cells = f"{np.mean(errors):.3f}", f"{max(errors):.3f}", f"{np.mean(same):.0%}"
        print_row(f"{columns} columns, k = {k}", seconds(took), *cells)


def time_to_refit():
    """Each real table is halved at random. The second half comes as it is, and with a shift."""
    import pandas as pd

    shifts, alarms = (0, 0.25, 0.5, 1), []
    for path in sorted(shared_file("known_groups").glob("*.csv")):
        frame = pd.read_csv(path)
        for seed in range(2):
            half = frame.sample(frac=0.5, random_state=seed)
            first, second = half[:2_000], frame.drop(half.index)[:2_000]
            before = kmeans_core.cluster(first, 3)
            name = np.random.default_rng(seed).choice([*before.model.preparation.spans])
            if second[name].dtype.kind not in "if":
                continue
            later = (
                second.assign(**{name: second[name] + by * frame[name].std()}) for by in shifts
            )
            results = (kmeans_core.refresh(before, each, id="") for each in later)
            alarms.append([bool(changes_of(result).reasons_to_refit) for result in results])
    print_header("One column shifted by", f"Told to fit again, of {len(alarms)}")
    for by, count in zip(shifts, np.sum(alarms, axis=0), strict=True):
        print_row(f"{by} standard deviations", count)


BENCHMARKS = {
    "new_views": _on_screen(new_views),
    "row_separation": row_separation,
    "time_to_refit": time_to_refit,
}
