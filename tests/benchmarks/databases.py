"""Order lines in PostgreSQL to labelled customers, against pandas.read_sql and scikit-learn.

KMEANS_DATABASE_LINES lists the sizes to run, as in "1000000,4000000". The server is a private one
with PostgreSQL's default settings, on the same machine.
"""

import os
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from warnings import catch_warnings

import psutil

from tests.benchmarks.harness import (
    in_fresh_process,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
)
from tests.databases import postgres_server

CUSTOMERS = 100_000
# Five lines make an invoice, and the invoices are in the order of their dates over two years.
LINES = """
SELECT setseed(0);
DROP TABLE IF EXISTS lines;
CREATE UNLOGGED TABLE lines AS
SELECT invoice, customer, DATE '2023-01-01' + (invoice * 730.0 / {invoices})::int AS sold,
    'P' || (random() * 4000)::int AS sku,
    1 + (random() * (2 + customer % 5 * 4))::int AS quantity,
    (0.5 + random() * (3 + customer % 3 * 9))::numeric(8, 2) AS price
FROM (
    SELECT invoice, (power(random(), 2) * {customers})::int AS customer
    FROM generate_series(1, {invoices}) AS invoice OFFSET 0
) AS invoices, generate_series(1, 5)"""
SUMMARIES = [
    "Recency=days_since(max(sold))",
    "Orders=distinct(invoice)",
    "Spend=sum(quantity * price)",
]
COLUMNS = ["Recency", "Orders", "Spend"]


def ours(url: str, target: Path) -> tuple[float, float]:
    """Return the seconds on the clock and in this process, imports included."""
    started = time.perf_counter()
    from kmeans_cli.main import main

    words = ["cluster", "--database", url, "--table", "lines", "--per", "customer"]
    words += [word for summary in SUMMARIES for word in ("--summary", summary)]
    words += ["--columns", *COLUMNS, "--log", *COLUMNS, "--scale", "zscore", "--distance", "plain"]
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        assert not main([*words, "-k", "5", "-o", str(target)])
    return time.perf_counter() - started, time.process_time()


def script(url: str, target: Path) -> tuple[float, float]:
    """Return the same for a script, which fetches only the five columns that it needs."""
    started = time.perf_counter()
    import numpy as np
    import pandas as pd
    import psycopg
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import StandardScaler

    with psycopg.connect(url) as connection, catch_warnings(action="ignore"):
        query = "SELECT invoice, customer, sold, quantity, price FROM lines"
        lines = pd.read_sql(query, connection, parse_dates=["sold"])
    lines["Spend"] = lines.quantity * lines.price
    customers = lines.groupby("customer").agg(
        Recency=("sold", "max"), Orders=("invoice", "nunique"), Spend=("Spend", "sum")
    )
    customers["Recency"] = (lines.sold.max() - customers.Recency).dt.days
    points = StandardScaler().fit_transform(np.log1p(customers))
    customers["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(points) + 1
    customers.to_csv(target)
    return time.perf_counter() - started, time.process_time()


def server_seconds(folder: str) -> float:
    """Return the CPU seconds of the server's processes that have ended, as each session's does."""
    time.sleep(0.5)
    first_line = Path(folder, "data", "postmaster.pid").read_text().splitlines()[0]
    times = psutil.Process(int(first_line)).cpu_times()
    return times.children_user + times.children_system


def lines_to_customers() -> None:
    import pandas as pd

    sizes = os.environ.get("KMEANS_DATABASE_LINES", "2000000,20000000")
    print_header(
        "Lines",
        "Ours",
        "CPU with server",
        "Memory",
        "Script",
        "CPU with server",
        "Memory",
        "Speed-up",
        "In CPU",
    )
    with postgres_server() as server, tempfile.TemporaryDirectory() as folder:
        for n_lines in map(int, sizes.split(",")):
            server.run(LINES.format(invoices=n_lines // 5, customers=CUSTOMERS))
            server.run("VACUUM ANALYZE lines")
            cells, clocks, cpus, tables = [], [], [], []
            for work in ours, script:
                before, target = server_seconds(server.folder), Path(folder, "out.csv")
                (clock, cpu), peak = in_fresh_process(work, server.url(), target)
                cpu += server_seconds(server.folder) - before
                cells += seconds(clock), seconds(cpu), megabytes(peak)
                clocks.append(clock)
                cpus.append(cpu)
                tables.append(pd.read_csv(target, index_col="customer")[COLUMNS])
            pd.testing.assert_frame_equal(*tables, check_dtype=False, rtol=1e-9)
            print_row(f"{n_lines:,}", *cells, ratio(clocks[1], clocks[0]), ratio(cpus[1], cpus[0]))


BENCHMARKS = {"database": lines_to_customers}
