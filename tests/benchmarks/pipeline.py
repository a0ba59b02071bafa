"""Whole processes: with no settings, from CSV to labelled CSV, and on ten times the rows."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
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
PEAK = "\nfrom tests.benchmarks.harness import peak_memory; print(peak_memory())"


def write_table(path, rows, spread=5.0, columns=10):
    """Eight groups, with four decimals."""
    values = np.round(blobs(rows, columns, K, spread), 4)
    csv.write_csv(pa.table({f"x{i}": column for i, column in enumerate(values.T)}), path)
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
    print_header("Rows", "CSV", "kmeans-cli", "Time against 1M", "Peak memory", "Against the CSV")
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for rows in (1_000_000, 10_000_000):
            source = write_table(Path(folder, "in.csv"), rows)
            took, peak = process(OURS, "cluster", source, "-k", K, "-o", Path(folder, "out.csv"))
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


BENCHMARKS = {
    "no-settings": no_settings,
    "csv-to-csv": csv_to_csv,
    "ten-times-the-rows": ten_times_the_rows,
}
