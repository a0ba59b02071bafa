"""Twelve files of order lines, against the same table in one file and against pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tests.benchmarks.harness import megabytes, print_header, print_row, ratio, seconds
from tests.benchmarks.shape import run_process

FILES = 12
OURS = """
import sys
from kmeans_cli.main import main
assert not main(["cluster", sys.argv[1], "--per", "Customer", "-k", "5", "-o", sys.argv[2],
    "--summary", "Spend=sum(Quantity * Price)", "--summary", "Lines=count()",
    "--columns", "Spend", "Lines", "--log", "Spend", "Lines"])
"""
SCRIPT = """
import sys
from pathlib import Path
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
files = sorted(Path(sys.argv[1]).iterdir())
lines = pd.concat(pd.read_csv(file).assign(Source=file.name) for file in files)
lines["Spend"] = lines.Quantity * lines.Price
customers = lines.groupby("Customer").agg(Spend=("Spend", "sum"), Lines=("SKU", "size"))
points = StandardScaler().fit_transform(np.log1p(customers))
customers["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(points) + 1
customers.to_csv(sys.argv[2])
"""


def write_files(folder: Path, rows: int) -> None:
    """Write whole.csv, and its lines again in twelve files under `shops`.

    Every file covers the whole year, so the search for shared rows cannot be skipped.
    """
    rng, unquoted = np.random.default_rng(0), pyarrow.csv.WriteOptions(quoting_style="none")
    (folder / "shops").mkdir()
    count, writer = rows // FILES, None
    products = pa.array([f"P{number:05d}" for number in range(5_000)])
    for number in range(FILES):
        lines = pa.table(
            {
                "Customer": 10_000 + rng.integers(rows // 50, size=count),
                "Day": np.datetime64("2024-01-01") + rng.integers(366, size=count),
                "SKU": products.take(rng.integers(len(products), size=count)),
                "Quantity": rng.geometric(0.2, count),
                "Price": rng.lognormal(1, 0.7, count).round(2),
            }
        )
        pyarrow.csv.write_csv(lines, folder / "shops" / f"shop {number + 1}.csv", unquoted)
        writer = writer or pyarrow.csv.CSVWriter(
            folder / "whole.csv", lines.schema, write_options=unquoted
        )
        writer.write_table(lines)
    writer.close()


def stack(rows: int = 10_000_000) -> None:
    """Whole processes, from the CSV files to a CSV of labelled customers."""
    import pandas as pd

    print_header(f"{rows:,} lines", "Time", "Processor time", "Peak memory", "Against one file")
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), rows)
        runs = {
            "One file": (OURS, folder / "whole.csv"),
            "Twelve files": (OURS, folder / "shops"),
            "pandas and scikit-learn": (SCRIPT, folder / "shops"),
        }
        first, spends, out = 0.0, [], folder / "out.csv"
        for title, arguments in runs.items():
            taken, used, peak = run_process(*arguments, out)
            first = first or used
            print_row(title, seconds(taken), seconds(used), megabytes(peak), ratio(used, first))
            spends.append(pd.read_csv(out).sort_values("Customer").Spend)
        assert all(np.allclose(spend, spends[0]) for spend in spends)


BENCHMARKS = {"stack": stack}
