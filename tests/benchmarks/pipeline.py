"""Whole processes: CSV to labelled CSV, and ten times the rows."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from tests.benchmarks.harness import blobs, megabytes, print_header, print_row, ratio, seconds

K = 8
OURS = "import sys; from kmeans_cli.main import main; main(sys.argv[1:])"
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
PEAK = "\nfrom tests.benchmarks.harness import peak_memory; print(peak_memory())"


def write_table(path, rows, spread=5.0, columns=10):
    """Eight groups, with four decimals."""
    values = np.round(blobs(rows, columns, K, spread), 4)
    csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(values.T)}), path)
    return path


def process(script, *arguments, repeats=3):
    """The fewest seconds that a whole Python process took, and its peak bytes."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        command = [sys.executable, "-c", script + PEAK, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        runs.append((time.perf_counter() - started, int(done.stdout.split()[-1])))
    return min(runs)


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
            peer, peer_peak = process(PEER, source, out, K, repeats=2)
            print_row(
                title,
                seconds(ours),
                seconds(api),
                seconds(peer),
                ratio(peer, ours),
                ratio(peak, peer_peak),
            )


def ten_times_the_rows():
    print_header("Rows", "CSV", "kmeans-cli", "Time against 1M", "Peak memory", "Against the CSV")
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for rows in (1_000_000, 10_000_000):
            source = write_table(Path(folder, "in.csv"), rows)
            took, peak = process(
                OURS, "cluster", source, "-k", K, "-o", Path(folder, "out.csv"), repeats=2
            )
            times.append(took)
            size = source.stat().st_size
            print_row(
                f"{rows:,}",
                megabytes(size),
                seconds(took),
                ratio(took, times[0]),
                megabytes(peak),
                ratio(peak, size),
            )


BENCHMARKS = {"csv-to-csv": csv_to_csv, "ten-times-the-rows": ten_times_the_rows}
