"""Opening and exporting tables, beside pandas."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyreadstat
from pyarrow import csv

from kmeans_core.base.progress import Progress
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.read import from_dataframe, read_batches, read_table
from kmeans_core.tables.write import write_batches, write_table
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

MILLION = 1_000_000


def frame(rows: int) -> pd.DataFrame:
    return pd.DataFrame((100 * blobs(rows, 10, 5)).round(4), columns=list("abcdefghij"))


def save_csv(path: Path, rows: int) -> Path:
    """A million rows, as often as it takes."""
    with csv.CSVWriter(path, (some := pa.table(frame(MILLION))).schema) as writer:
        for _ in range(rows // MILLION):
            writer.write(some)
    return path


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def compare(title: str, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    our_time, peer_time = best_of(ours)[0], best_of(peer)[0]
    print_row(title, seconds(our_time), seconds(peer_time), ratio(peer_time, our_time))


def open_csv() -> None:
    with scratch() as folder:
        clean, commas, money = (
            save_csv(folder / "a.csv", MILLION),
            folder / "b.csv",
            folder / "c.csv",
        )
        commas.write_bytes(clean.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        amounts = frame(MILLION // 10).map(lambda v: f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})")
        header, rows = amounts.to_csv(index=False).split("\n", 1)
        money.write_text(header + "\n" + rows * 10)
        print_header(
            "1M x 10 CSV", "Open", "`read_csv`", "Time against it", "Against the clean file's"
        )
        of_clean = best_of(partial(pd.read_csv, clean))[0]
        for title, path, settings in [
            ("Clean", clean, {}),
            ("Decimal commas", commas, {"sep": ";", "decimal": ","}),
            ("Currency, which pandas leaves as text", money, {}),
        ]:
            ours = best_of(partial(read_table, path))[0]
            peer = best_of(partial(pd.read_csv, path, **settings))[0]
            print_row(title, seconds(ours), seconds(peer), ratio(ours, peer), ratio(ours, of_clean))


def open_other_formats() -> None:
    small, large = frame(MILLION // 10), frame(MILLION)
    formats = {
        "xlsx": (lambda path: write_table(from_dataframe(small), {}, path), pd.read_excel),
        "csv.gz": (partial(small.to_csv, index=False), pd.read_csv),
        "sav": (partial(pyreadstat.write_sav, small), pd.read_spss),
        "parquet": (large.to_parquet, pd.read_parquet),
    }
    print_header("File", "Open", "pandas", "Speed-up")
    with scratch() as folder:
        for suffix, (save, peer) in formats.items():
            save(path := folder / f"a.{suffix}")
            if suffix == "xlsx":
                peer = partial(peer, engine="openpyxl")
            title = f"{suffix}, {'1M' if suffix == 'parquet' else '100,000'} x 10"
            compare(title, partial(read_table, path), partial(peer, path))


def export() -> None:
    print_header("From a CSV to", "Export", "pandas", "Speed-up")
    with scratch() as folder:
        frame(MILLION // 10).to_csv(small := folder / "small.csv", index=False)
        large = save_csv(folder / "large.csv", MILLION)
        for title, source, name, method in [
            ("CSV, 1M x 10", large, "out.csv", "to_csv"),
            ("Parquet, 1M x 10", large, "out.parquet", "to_parquet"),
            ("xlsx, 100,000 x 10", small, "out.xlsx", "to_excel"),
        ]:
            ours = partial(write_table, read_table(source), {}, folder / name)
            compare(
                title,
                ours,
                partial(getattr(pd.read_csv(source), method), folder / name, index=False),
            )


def _open(path: Path) -> None:
    read_table(path)


def _stream(path: Path, name: str = "out.csv") -> None:
    write_batches(((batch, {}) for batch in read_batches(FileInput(path))), path.with_name(name))


def _open_and_export(path: Path) -> None:
    write_table(read_table(path), {}, path.with_name("out.xlsx"))


def xlsx_memory() -> None:
    print_header("1M x 10 CSV", "Peak memory")
    with scratch() as folder:
        path = save_csv(folder / "a.csv", MILLION)
        for title, work in [
            ("Opened", _open),
            ("Opened and exported to xlsx", _open_and_export),
            ("Streamed to xlsx", partial(_stream, name="out.xlsx")),
        ]:
            print_row(title, megabytes(in_fresh_process(work, path)[1]))


def table_memory() -> None:
    print_header("CSV", "Size", "Peak when opened", "Against the size", "Peak when streamed")
    with scratch() as folder:
        for rows in (2 * MILLION, 10 * MILLION):
            size = (path := save_csv(folder / "a.csv", rows)).stat().st_size
            opened, streamed = (in_fresh_process(work, path)[1] for work in (_open, _stream))
            sizes = megabytes(size), megabytes(opened), ratio(opened, size), megabytes(streamed)
            print_row(f"{rows // MILLION}M x 10", *sizes)


class _Gaps(Progress):
    """Notes the longest time between two chances to cancel."""

    def __init__(self) -> None:
        self.last, self.longest = time.perf_counter(), 0.0

    def check(self) -> None:
        now = time.perf_counter()
        self.last, self.longest = now, max(self.longest, now - self.last)


def _stall_and_gap(work: Callable[[Progress], object]) -> tuple[float, float]:
    stalls, gaps = _Gaps(), _Gaps()
    worker = threading.Thread(target=lambda: (work(gaps), gaps.check()))
    worker.start()
    while worker.is_alive():
        time.sleep(0.002)
        stalls.check()
    return stalls.longest, gaps.longest


def table_responsiveness() -> None:
    print_header("On a worker", "Longest stall of another thread", "Longest wait for Cancel")
    with scratch() as folder:
        large = read_table(save_csv(folder / "a.csv", MILLION))
        small = from_dataframe(frame(MILLION // 10))
        pyreadstat.write_sav(frame(MILLION // 2), folder / "a.sav")
        jobs = {
            f"Export {name}": lambda p, table=table, name=name: write_table(
                table, {}, folder / name, progress=p
            )
            for table, name in [
                (large, "b.csv"),
                (large, "b.parquet"),
                (small, "b.xlsx"),
                (small, "b.sav"),
            ]
        }
        for name in ("a.csv", "b.parquet", "b.xlsx", "a.sav"):
            jobs[f"Open {name}"] = lambda p, name=name: read_table(folder / name, progress=p)
        for title, work in jobs.items():
            print_row(
                title.replace(" a.", " ").replace(" b.", " "), *map(seconds, _stall_and_gap(work))
            )


BENCHMARKS = {
    "open-csv": open_csv,
    "open-other-formats": open_other_formats,
    "export": export,
    "xlsx-memory": xlsx_memory,
    "table-memory": table_memory,
    "table-responsiveness": table_responsiveness,
}
