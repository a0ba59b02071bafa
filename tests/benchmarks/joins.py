"""Order lines joined with a product list, against the same table in one file and against pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tests.benchmarks.harness import megabytes, print_header, print_row, ratio, seconds, shared_file
from tests.benchmarks.shape import CHUNK_ROWS, run_process

KEYS = 100_000
SUMMARY = """["--per", "Customer", "--summary", "Spend=sum(Quantity * Price)",
    "--summary", "Tea=sum(if(Group = 'Tea', Quantity))", "--summary", "Lines=count()",
    "--columns", "Spend", "Tea", "Lines", "--log", "Spend", "Tea", "Lines", "-k", "5"]"""
OURS = f"""
import sys
from kmeans_cli.main import main
join = ["--join", *sys.argv[3:]] if sys.argv[3:] else []
assert not main(["cluster", sys.argv[1], *join, *{SUMMARY}, "-o", sys.argv[2]])
"""
SCRIPT = """
import sys
import numpy as np, pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler
lines = pd.read_csv(sys.argv[1]).merge(pd.read_csv(sys.argv[3]), "left", on="SKU")
lines["Spend"] = lines.Quantity * lines.Price
lines["Tea"] = lines.Quantity * (lines.Group == "Tea")
customers = lines.groupby("Customer").agg(
    Spend=("Spend", "sum"), Tea=("Tea", "sum"), Lines=("SKU", "size"))
points = StandardScaler().fit_transform(np.log1p(customers))
customers["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(points) + 1
customers.to_csv(sys.argv[2])
"""


def write_files(folder: Path, rows: int) -> None:
    """Write lines.csv, products.csv, and whole.csv with the two joined."""
    rng, unquoted = np.random.default_rng(0), pyarrow.csv.WriteOptions(quoting_style="none")
    products = pa.table(
        {
            "SKU": [f"P{number:06d}" for number in rng.permutation(KEYS)],
            "Group": rng.choice(["Tea", "Coffee", "Kitchenware", "Gifts"], KEYS),
            "Price": rng.lognormal(1, 0.7, KEYS).round(2),
        }
    )
    pyarrow.csv.write_csv(products, folder / "products.csv", unquoted)
    writers: dict[str, pyarrow.csv.CSVWriter] = {}
    for start in range(0, rows, CHUNK_ROWS):
        count = min(CHUNK_ROWS, rows - start)
        whole = products.take(rng.integers(KEYS, size=count))
        whole = whole.add_column(0, "Customer", [10_000 + rng.integers(rows // 50, size=count)])
        whole = whole.add_column(1, "Quantity", [rng.geometric(0.2, count)])
        for name, chunk in ("whole", whole), ("lines", whole.drop_columns(["Group", "Price"])):
            if name not in writers:
                file = folder / f"{name}.csv"
                writers[name] = pyarrow.csv.CSVWriter(file, chunk.schema, write_options=unquoted)
            writers[name].write_table(chunk)
    for writer in writers.values():
        writer.close()


def join(rows: int = 10_000_000) -> None:
    """Whole processes, from the CSV files to a CSV of labelled customers."""
    import pandas as pd

    print_header(f"{rows:,} lines", "Time", "Processor time", "Peak memory", "Against one file")
    with tempfile.TemporaryDirectory() as name:
        write_files(folder := Path(name), rows)
        whole, lines, products, out = (
            folder / f"{stem}.csv" for stem in ("whole", "lines", "products", "out")
        )
        runs = {
            "One file": (OURS, whole, out),
            "Joined, with the key given": (OURS, lines, out, products, "--on", "SKU"),
            "Joined, with the key found": (OURS, lines, out, products),
            "pandas and scikit-learn": (SCRIPT, lines, out, products),
        }
        first, spends = 0.0, []
        for title, arguments in runs.items():
            taken, used, peak = run_process(*arguments)
            first = first or used
            print_row(title, seconds(taken), seconds(used), megabytes(peak), ratio(used, first))
            spends.append(pd.read_csv(out).sort_values("Customer").Spend)
        assert all(np.allclose(spend, spends[0]) for spend in spends)


def found_keys(folder: str = "known_groups") -> None:
    """How often the suggested key is right, on real tables that are cut in two.

    Both halves get a key, lose a tenth of their rows, and have their columns named x1, y1 and so
    on. With row numbers, each half also starts with a column that counts its rows.
    """
    import pandas as pd

    from kmeans_core.shape.frame import Frame
    from kmeans_core.shape.join_keys import likely_keys
    from kmeans_core.tables.read import from_dataframe

    styles = {
        "1, 2, 3": lambda n: n + 1,
        "Scattered numbers": lambda n: 10_000 + n * 37,
        "Codes": lambda n: [f"C{each:05d}" for each in n],
    }
    tables = [pd.read_csv(file, nrows=5_000) for file in sorted(shared_file(folder).glob("*.csv"))]
    print_header("Keys", "One to one", "Many to one", "One to many", "With row numbers")
    for title, style in styles.items():
        rng, cells = np.random.default_rng(0), []
        for repeats, counts_rows in (
            ((1, 1), False),
            ((4, 1), False),
            ((1, 4), False),
            ((4, 1), True),
        ):
            right = doubts = 0
            for table in tables:
                halves = []
                for side, stem in enumerate("xy"):
                    half = table.iloc[:, side::2].assign(key=style(np.arange(len(table))))
                    half = half.sample(frac=0.9, random_state=rng)
                    half = half.sample(
                        frac=repeats[side], replace=repeats[side] > 1, random_state=rng
                    )
                    if counts_rows:
                        half.insert(0, "row", np.arange(1, len(half) + 1))
                    names = [f"{stem}{number}" for number in range(half.shape[1])]
                    halves.append(from_dataframe(half.set_axis(names, axis=1)))
                choices = likely_keys(Frame.of(halves[0].columns), halves[1])
                wanted = tuple(half.columns[-1].name for half in halves)
                doubts += len(choices) > 1
                right += [[(key.column, key.theirs) for key in keys] for keys in choices] == [
                    [wanted]
                ]
            cells.append(f"{right} right, {doubts} asked, {len(tables) - right - doubts} wrong")
        print_row(title, *cells)


BENCHMARKS = {"join": join, "join-keys": found_keys}
