"""From order lines to labelled customers, and single steps on a table that is open."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tests.benchmarks.harness import (
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
)

CHUNK_ROWS = 500_000
WHERE = "Country = 'United Kingdom' and Quantity > 0"
COUNTRIES = ["United Kingdom"] * 17 + ["France", "Germany", "EIRE"]

# Each program ends by printing its peak memory.
_PEAK = "from tests.benchmarks.harness import peak_memory; print(peak_memory())"
OURS = f"""
import os
import subprocess
import sys
from kmeans_cli.main import main
assert not main(["cluster", sys.argv[1], "--where", {WHERE!r}, "--per", "CustomerID",
                 "-k", "5", "-o", sys.argv[2]])
"""
SCRIPT = """
import os
import subprocess
import sys
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
lines = pd.read_csv(sys.argv[1], parse_dates=["InvoiceDate"])
last = lines.InvoiceDate.max().normalize()
lines = lines[(lines.Country == "United Kingdom") & (lines.Quantity > 0)]
lines["Spend"] = lines.Quantity * lines.UnitPrice
customers = lines.groupby("CustomerID").agg(
    Days=("InvoiceDate", "max"), Orders=("InvoiceNo", "nunique"), Spend=("Spend", "sum"))
customers["Days"] = (last - customers.Days.dt.normalize()).dt.days
points = StandardScaler().fit_transform(np.log1p(customers))
customers["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(points) + 1
customers.to_csv(sys.argv[2])
"""
APPLY = """
import os
import subprocess
import sys
from kmeans_cli.main import main
assert not main(["apply", sys.argv[3], sys.argv[1], "-o", sys.argv[2]])
"""


def write_order_lines(path: Path, rows: int) -> Path:
    """The columns of a real retailer's export: 20 lines an invoice and 50 a customer on average."""
    rng, writer = np.random.default_rng(0), None
    products = pa.array([f"PAINTED WOODEN ARTICLE NO {number}" for number in range(4_000)])
    prices = rng.lognormal(1, 0.7, len(products)).round(2)
    for start in range(0, rows, CHUNK_ROWS):
        count = min(CHUNK_ROWS, rows - start)
        invoice = np.sort(rng.integers(count // 20, size=count))
        customer = (rows // 50 * rng.random(count // 20) ** 2).astype(int)[invoice]
        minute = (start + invoice * 20) * 525_600 // rows
        product, returned = rng.integers(len(products), size=count), invoice % 60 == 0
        numbers = pa.array(500_000 + start + invoice).cast(pa.string())
        chunk = pa.table(
            {
                "InvoiceNo": pc.binary_join_element_wise(np.where(returned, "C", ""), numbers, ""),
                "StockCode": 20_000 + product,
                "Description": products.take(product),
                "Quantity": rng.geometric(0.2, count) * np.where(returned, -1, 1),
                "InvoiceDate": (np.datetime64("2024-01-01T00:00") + minute).astype("M8[s]"),
                "UnitPrice": prices[product],
                "CustomerID": pa.array(10_000 + customer, mask=invoice % 9 == 0),
                "Country": pa.array(COUNTRIES).take(customer % len(COUNTRIES)),
            }
        )
        unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
        writer = writer or pyarrow.csv.CSVWriter(path, chunk.schema, write_options=unquoted)
        writer.write_table(chunk)
    writer.close()
    return path


def run_process(program: str, *arguments: Path | str) -> tuple[float, float, int]:
    """Its seconds on the clock and on the processor, and its peak bytes."""
    started, before = time.perf_counter(), os.times()
    command = [sys.executable, "-c", program + _PEAK, *map(str, arguments)]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    used = sum(os.times()[2:4]) - sum(before[2:4])
    return time.perf_counter() - started, used, int(done.stdout.split()[-1])


def order_lines(rows: int = 10_000_000) -> None:
    """Whole processes, from the CSV to a CSV of labelled customers. Needs 1 GB of room."""
    import pandas as pd

    from kmeans_core import cluster
    from kmeans_core.store.model_file import save_model

    print_header(f"{rows:,} order lines", "Time", "Processor time", "Peak memory", "Speed-up")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, model = write_order_lines(folder / "lines.csv", rows), folder / "m.kmodel"
        fitted = write_order_lines(folder / "fit.csv", 100_000)
        save_model(cluster(fitted, 5, where=WHERE, per="CustomerID"), model)
        programs = {"pandas and scikit-learn": SCRIPT, "cluster": OURS, "apply": APPLY}
        first, spends = 0.0, []
        for title, program in programs.items():
            taken, used, peak = run_process(program, source, folder / "out.csv", model)
            first = first or taken
            print_row(title, seconds(taken), seconds(used), megabytes(peak), ratio(first, taken))
            customers = pd.read_csv(folder / "out.csv", usecols=["CustomerID", "Spend"])
            spends.append(customers.sort_values("CustomerID").Spend)
        assert all(np.allclose(spend, spends[0]) for spend in spends)


def single_steps(rows: int = 1_000_000) -> None:
    """Each on a table that has just been read, so that nothing is remembered."""
    from kmeans_core.run.working_table import run_steps
    from kmeans_core.shape.steps import Compute, Filter, Summarise
    from kmeans_core.tables.read import read_table

    steps = {
        "Filter on a category and a number": Filter(WHERE),
        "Filter on text": Filter("Description contains '12'"),
        "Formula": Compute("Amount", "Quantity * UnitPrice"),
        "Scaling within groups": Compute("z", "zscore(UnitPrice, Country)"),
        "One row per customer": Summarise("CustomerID"),
    }
    print_header(f"Step on {rows:,} rows", "Time", "Processor time")
    with tempfile.TemporaryDirectory() as name:
        source = write_order_lines(Path(name) / "lines.csv", rows)
        run_steps(read_table(source), [Filter("true")])  # loads the libraries
        for title, step in steps.items():
            table = read_table(source)
            started, before = time.perf_counter(), time.process_time()
            run_steps(table, [step])
            taken = time.perf_counter() - started, time.process_time() - before
            print_row(title, *map(seconds, taken))


BENCHMARKS = {"order-lines": order_lines, "single-steps": single_steps}
