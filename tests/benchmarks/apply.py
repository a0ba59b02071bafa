"""Applying a model to files of any size, and saving and opening a large project."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from kmeans_core import cluster
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.project import Project, load_project, save_project
from kmeans_core.tables.read import read_table
from tests.benchmarks.harness import (
    best_of,
    blobs,
    in_fresh_process,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
)

COLUMNS = [f"x{place}" for place in range(10)]
K = 8
FITTED_ROWS = 50_000
CHUNK_ROWS = 250_000


def write_customers(path: Path, rows: int) -> Path:
    """An id, a region and ten measurements of two decimals, as CSV or Parquet."""
    pool = blobs(CHUNK_ROWS, len(COLUMNS), K, spread=2.0)
    random, writer = np.random.default_rng(0), None
    for start in range(0, rows, CHUNK_ROWS):
        count = min(CHUNK_ROWS, rows - start)
        values = (50 + 5 * pool[:count] + random.normal(size=(count, len(COLUMNS)))).round(2)
        regions = np.array(["north", "south", "east", "west"])[random.integers(4, size=count)]
        chunk = pa.table(
            {"id": np.arange(start, start + count), "region": regions}
            | dict(zip(COLUMNS, values.T, strict=True))
        )
        if writer is None and path.suffix == ".parquet":
            writer = pq.ParquetWriter(path, chunk.schema)
        elif writer is None:
            unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
            writer = pyarrow.csv.CSVWriter(path, chunk.schema, write_options=unquoted)
        writer.write_table(chunk)
    writer.close()
    return path


def ours(model: Path, source: Path, target: Path) -> tuple[float, list[int]]:
    started = time.perf_counter()
    applied = apply_to_file(load_model(model), source, target)
    return time.perf_counter() - started, list(applied.sizes)


def script(
    fitted: Path, centers: np.ndarray, source: Path, target: Path
) -> tuple[float, list[int]]:
    """What an analyst would write. It adds the cluster alone, and fitting is not timed."""
    import pandas as pd
    from sklearn.cluster import KMeans
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), KMeans(K, init=centers))
    pipeline.fit(pd.read_csv(fitted)[COLUMNS])
    pipeline[-1].cluster_centers_ = centers  # the very same model, so that the labels compare
    started, sizes, writer = time.perf_counter(), np.zeros(K, int), None
    if source.suffix == ".csv":
        chunks = pd.read_csv(source, chunksize=CHUNK_ROWS)
    else:
        chunks = (batch.to_pandas() for batch in pq.ParquetFile(source).iter_batches(CHUNK_ROWS))
    for number, chunk in enumerate(chunks):
        chunk["cluster"] = pipeline.predict(chunk[COLUMNS]) + 1
        sizes += np.bincount(chunk["cluster"] - 1, minlength=K)
        if source.suffix == ".csv":
            chunk.to_csv(target, mode="a", header=number == 0, index=False)
        else:
            table = pa.Table.from_pandas(chunk, preserve_index=False)
            writer = writer or pq.ParquetWriter(target, table.schema)
            writer.write_table(table)
    if writer:
        writer.close()
    return time.perf_counter() - started, sizes.tolist()


def applying(suffix: str, sizes: tuple[int, ...] = (2_000_000, 10_000_000)) -> None:
    """The script runs on the first size alone. Needs 3 GB of room in the temporary folder."""
    print_header("Rows", "Our time", "Our memory", "The script", "Its memory", "Speed-up")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fitted, model = write_customers(folder / "fit.csv", FITTED_ROWS), folder / "fit.kmodel"
        result = cluster(fitted, K, columns=COLUMNS, log=[])
        save_model(result, model)
        centers, target = result.model.labeller.centers, folder / f"out{suffix}"
        for rows in sizes:
            source = write_customers(folder / f"new{suffix}", rows)
            (our_time, our_sizes), peak = in_fresh_process(ours, model, source, target)
            target.unlink()
            theirs = ["not run", "", ""]
            if rows == sizes[0]:
                (its_time, its_sizes), its_peak = in_fresh_process(
                    script, fitted, centers, source, target
                )
                assert our_sizes == its_sizes
                theirs = [seconds(its_time), megabytes(its_peak), ratio(its_time, our_time)]
            print_row(f"{rows:,}", seconds(our_time), megabytes(peak), *theirs)


def project_file() -> None:
    print_header("Rows", "Save", "Reopen", "Read the CSV and fit", "Project", "CSV")
    with tempfile.TemporaryDirectory() as name:
        source, path = write_customers(Path(name) / "new.csv", 1_000_000), Path(name) / "a.kmeans"
        fitting, result = best_of(lambda: cluster(source, K, columns=COLUMNS, log=[]))
        project = Project(read_table(source), result.recipe, result)
        saving, _ = best_of(lambda: save_project(project, path))
        opening, _ = best_of(lambda: load_project(path))
        times, files = map(seconds, (saving, opening, fitting)), (path, source)
        print_row("1,000,000", *times, *(megabytes(file.stat().st_size) for file in files))


BENCHMARKS = {
    "apply-csv": lambda: applying(".csv"),
    "apply-parquet": lambda: applying(".parquet"),
    "project-file": project_file,
}
