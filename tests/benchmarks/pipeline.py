"""Whole processes: with no settings, from CSV to labelled CSV, and on ten times the rows."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tests.benchmarks.harness import (
    best_of,
    blobs,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
)

K = 8
OURS = "import sys; from kmeans_cli.main import main; assert not main(sys.argv[1:])"
API = """
import sys, kmeans_core
kmeans_core.export(kmeans_core.cluster(sys.argv[1], int(sys.argv[3])), sys.argv[2])
"""
PEER = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
frame = pandas.read_csv(sys.argv[1])
frame["cluster"] = KMeans(int(sys.argv[3]), n_init=10, random_state=0).fit_predict(StandardScaler().fit_transform(frame))
frame.to_csv(sys.argv[2], index=False)
"""  # noqa: E501
BY_SILHOUETTE = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
frame = pandas.read_csv(sys.argv[1])
points = StandardScaler().fit_transform(frame)
fits = [KMeans(k, n_init=10, random_state=0).fit_predict(points) for k in range(2, 11)]
best = max(fits, key=lambda labels: silhouette_score(points, labels, sample_size=10_000, random_state=0))
print(frame.groupby(best).mean())
"""  # noqa: E501
WINDOW = """
import os, sys, pathlib
os.environ.update(QT_QPA_PLATFORM="offscreen", XDG_CONFIG_HOME=sys.argv[2], XDG_DATA_HOME=sys.argv[2])
from kmeans_gui.shell.application import Application
from tests.benchmarks.harness import peak_memory
app = Application(); app.start(pathlib.Path(sys.argv[1]))
document = app.controller.document
def end():
    if document.result and not document.jobs.busy("view"):
        print(peak_memory(), flush=True); os._exit(0)
document.jobs.ticked.connect(end)
app.exec()
"""  # noqa: E501
PEAK = "\nfrom tests.benchmarks.harness import peak_memory; print(peak_memory())"


def write_table(path, rows, spread=5.0, columns=10):
    """Eight groups, with four decimals."""
    values = np.round(blobs(rows, columns, K, spread), 4)
    csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(values.T)}), path)
    return path


def write_short_integers(path, rows):
    values = (50 + 4 * blobs(rows, 10, K, 3.0)).round().clip(0, 99).astype(np.int8)
    csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(values.T)}), path)
    return path


def write_customers(path, rows):
    """An id, three columns of words, a date and four measurements, one of them with gaps."""
    random = np.random.default_rng(0)

    def some_of(words):
        return pa.array(words).take(random.integers(len(words), size=rows))

    numbers = pa.array(10**7 + random.permutation(rows)).cast(pa.string())
    columns = {
        "customer": pc.binary_join_element_wise("CU", numbers, ""),
        "town": some_of([f"Town number {n}" for n in range(300)]),
        "plan": some_of(["Basic", "Premium", "Family"]),
        "joined": pa.array(random.integers(15_000, 19_000, rows, np.int32)).cast(pa.date32()),
        "comment": some_of([f"call back about order {n}" for n in range(50_000)]),
    }
    for i, values in enumerate((200 + 10 * blobs(rows, 4, K, 3.0)).round(2).T):
        columns[f"x{i}"] = pa.array(values, mask=None if i else random.random(rows) < 0.05)
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
    return path


def process(script, *arguments):
    """The fewest seconds that a whole Python process took, and its peak bytes."""
    command = [sys.executable, "-c", script + PEAK, *map(str, arguments)]
    took, output = best_of(lambda: subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return took, int(output.split()[-1])


def no_settings():
    print_header("Table", "kmeans-cli", "With `--k-max 100`", "The script", "Speed-up")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (3_000, 1_000_000):
            source = write_table(Path(folder, "in.csv"), rows)
            ours, _ = process(OURS, "cluster", source)
            many, _ = process(OURS, "cluster", source, "--k-max", 100)
            peer, _ = process(BY_SILHOUETTE, source)
            print_row(f"{rows:,} x 10", *map(seconds, (ours, many, peer)), ratio(peer, ours))


def csv_to_csv():
    print_header(
        "Table", "kmeans-cli", "Python API", "pandas and scikit-learn", "Speed-up", "Memory"
    )
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.csv"), Path(folder, "out.csv")
        for title, rows, spread in (
            ("2,000 x 10", 2_000, 5),
            ("1M x 10, separate groups", 1_000_000, 5),
            ("1M x 10, overlapping groups", 1_000_000, 1),
        ):
            write_table(source, rows, spread)
            ours, peak = process(OURS, "cluster", source, "-k", K, "-o", out)
            api, _ = process(API, source, out, K)
            peer, peer_peak = process(PEER, source, out, K)
            print_row(
                title,
                seconds(ours),
                seconds(api),
                seconds(peer),
                ratio(peer, ours),
                ratio(peak, peer_peak),
            )


def ten_times_the_rows():
    print_header("Rows", "CSV", "kmeans-cli", "Time against 1M", "Peak memory", "The script's")
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for rows in (1_000_000, 10_000_000):
            source = write_table(Path(folder, "in.csv"), rows)
            took, peak = process(OURS, "cluster", source, "-k", K, "-o", Path(folder, "out.csv"))
            _, peer_peak = process(PEER, source, Path(folder, "out.csv"), K)
            times.append(took)
            size = source.stat().st_size
            print_row(
                f"{rows:,}",
                megabytes(size),
                seconds(took),
                ratio(took, times[0]),
                megabytes(peak),
                megabytes(peer_peak),
            )


def memory():
    """Peaks at ten million rows. The window is measured until its first picture."""
    print_header("Table", "CSV", "`-k 8 -o`", "No settings", "Python API", "The window")
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.csv"), Path(folder, "out.csv")
        for title, write in (
            ("Ten numbers of four decimals", write_table),
            ("Ids, words, dates and numbers", write_customers),
            ("Ten whole numbers under 100", write_short_integers),
        ):
            size = write(source, 10_000_000).stat().st_size
            runs = (
                (OURS, "cluster", source, "-k", K, "-o", out),
                (OURS, "cluster", source),
                (API, source, out, K),
                (WINDOW, source, folder),
            )
            peaks = (process(*run)[1] for run in runs)
            print_row(title, megabytes(size), *map(megabytes, peaks))


BENCHMARKS = {
    "memory": memory,
    "no-settings": no_settings,
    "csv-to-csv": csv_to_csv,
    "ten-times-the-rows": ten_times_the_rows,
}
