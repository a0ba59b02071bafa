"""Whole processes on real tables, beside the scripts that an analyst would write."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Skipped, print_header, print_row, ratio, seconds, shared_file

SMALL_TABLES = (
    "real/pima_diabetes.csv",
    "real/kdd98_donors.csv",
    "real/marketing_campaign.csv",
    "known_groups/image_segments.csv.gz",
    "published/bfi.csv",
    "known_groups/spam.csv.gz",
    "real/cc_general.csv",
    "field/air_quality.csv.gz",
)
BY_SILHOUETTE = """
import sys, pandas
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
frame = pandas.read_csv(sys.argv[1]).select_dtypes("number").dropna(axis=1, how="all")
points = StandardScaler().fit_transform(frame.fillna(frame.mean()))
fits = [KMeans(k, n_init=10, random_state=0).fit_predict(points) for k in range(2, 11)]
best = max(fits, key=lambda labels: silhouette_score(points, labels, sample_size=10_000))
print(frame.groupby(best).mean())
"""
WHERE = "Country = 'United Kingdom' and Quantity > 0"
WITH_POLARS = """
import sys, numpy as np, polars as pl
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
lines = pl.scan_csv(sys.argv[1], schema_overrides={"InvoiceNo": pl.String}, try_parse_dates=True)
day = pl.col("InvoiceDate").dt.date()
customers = (
    lines.filter(pl.col("Country") == "United Kingdom", pl.col("Quantity") > 0)
    .drop_nulls("CustomerID").group_by("CustomerID")
    .agg(Days=day.max(), Orders=pl.col("InvoiceNo").n_unique(),
         Spend=(pl.col("Quantity") * pl.col("UnitPrice")).sum())
    .with_columns(Days=(pl.col("Days").max() - pl.col("Days")).dt.total_days()).collect()
)
points = StandardScaler().fit_transform(np.log1p(customers.drop("CustomerID").to_numpy()))
labels = KMeans(5, n_init=10, random_state=0).fit_predict(points)
customers.with_columns(cluster=labels + 1).write_csv(sys.argv[2])
"""
REPEATS = 3


class Time(NamedTuple):
    """The seconds that a process took by the clock, and on the processor."""

    clock: float
    processor: float

    def __str__(self) -> str:
        return seconds(self.clock)

    def against(self, other: "Time") -> tuple[str, str]:
        """Return how many times as long this took, by the clock and on the processor."""
        return ratio(self.clock, other.clock), ratio(self.processor, other.processor)


def timed(*words: object) -> Time:
    """Run Python with these arguments, and return the best of a few runs."""
    times = []
    while len(times) < REPEATS and sum(each.clock for each in times) < 10:
        started, before = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)
        times.append(Time(time.perf_counter() - started, sum(os.times()[2:4]) - before))
    return min(times)


def cluster(*words: object) -> Time:
    return timed("-m", "kmeans_cli.main", "cluster", *words)


def no_settings() -> None:
    """Both sides read the same plain CSV, from which the known groups are removed."""
    print_header("Table", "Size", "kmeans-cli", "The script", "Speed-up", "On the processor")
    with tempfile.TemporaryDirectory() as folder:
        for name in SMALL_TABLES:
            source = shared_file(name)
            frame = pd.read_csv(source, sep=None, engine="python")
            frame = frame.drop(columns=["group", "group_2"], errors="ignore")
            frame.to_csv(plain := Path(folder, "in.csv"), index=False)
            ours, peer = cluster(plain), timed("-c", BY_SILHOUETTE, plain)
            size = "{:,} x {}".format(*frame.shape)
            print_row(source.name.split(".")[0], size, ours, peer, *peer.against(ours))


def write_order_lines(path: Path, copies: int = 8) -> int:
    """Write a retailer's lines several times, each with other customers. Return their number."""
    lines = pd.read_csv(shared_file("real/online_retail.csv.gz"), dtype={"CustomerID": "Int64"})
    for copy in range(copies):
        own = lines.assign(
            InvoiceNo=lines.InvoiceNo + str(copy), CustomerID=lines.CustomerID + 10_000 * copy
        )
        own.to_csv(path, index=False, header=not copy, mode="a")
    return copies * len(lines)


def order_lines() -> None:
    if not find_spec("polars"):
        raise Skipped("Polars is not installed")
    print_header("Lines", "kmeans-cli", "Polars and scikit-learn", "Speed-up", "On the processor")
    with tempfile.TemporaryDirectory() as folder:
        source, own, other = (Path(folder, f"{name}.csv") for name in ("lines", "own", "other"))
        rows = write_order_lines(source)
        ours = cluster(source, "--where", WHERE, "--per", "CustomerID", "-k", 5, "-o", own)
        peer = timed("-c", WITH_POLARS, source, other)
        print_row(f"{rows:,}", ours, peer, *peer.against(ours))
        assert np.allclose(*(np.sort(pd.read_csv(path).Spend) for path in (own, other)))


def reports() -> None:
    print_header("Table", "Report", "Without", "With", "As long", "On the processor")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("marketing_campaign.csv", "cc_general.csv"):
            source = shared_file(f"real/{name}")
            bare = cluster(source)
            for kind in ("pdf", "pptx"):
                full = cluster(source, "--report", Path(folder, f"report.{kind}"))
                print_row(source.stem, kind, bare, full, *full.against(bare))


def bayesian() -> None:
    print_header("Table", "The default", "`--method bayesian`", "As long", "On the processor")
    source = shared_file("real/kdd98_wide.csv")
    usual, slow = cluster(source), cluster(source, "--method", "bayesian")
    print_row(source.stem, usual, slow, *slow.against(usual))


def equal_sizes() -> None:
    print_header("2,000 rows of", "k = 10", "k = 100", "As long", "On the processor")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("cc_general.csv", "diamonds.csv.gz"):
            rows = pd.read_csv(shared_file(f"real/{name}")).sample(2_000, random_state=0)
            rows.to_csv(source := Path(folder, "in.csv"), index=False)
            few, many = (cluster(source, "--equal-sizes", "-k", k) for k in (10, 100))
            print_row(name.split(".")[0], few, many, *many.against(few))


BENCHMARKS = {
    "real-no-settings": no_settings,
    "real-reports": reports,
    "real-order-lines": order_lines,
    "real-bayesian": bayesian,
    "real-equal-sizes": equal_sizes,
}
