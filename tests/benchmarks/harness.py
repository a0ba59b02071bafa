"""What every benchmark needs: clocks, peak memory, tables to work on and Markdown rows."""

import math
import multiprocessing
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

from kmeans_core.base.arrays import Floats

Answer = TypeVar("Answer")

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


class Skipped(Exception):
    """Ends one benchmark, with the reason, and lets the others run."""


def shared_file(name: str) -> Path:
    """A file of the reference data beside the checkout, such as "real/wine.csv"."""
    if not (SHARED_DATA / name).exists():
        raise Skipped(f"{name} is not in the reference data beside this checkout")
    return SHARED_DATA / name


def best_of(
    work: Callable[[], Answer], repeats: int = 3, budget: float = 3.0
) -> tuple[float, Answer]:
    """The fewest seconds that `work` took, and its answer. Repeats end after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return min(times), answer


def in_fresh_process(work: Callable[..., Answer], *arguments: Any) -> tuple[Answer, int]:
    """What `work`, a module's own function, returns in a new process, and its peak bytes there."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, arguments).result()


def _with_peak(work: Callable[..., Answer], arguments: Sequence[Any]) -> tuple[Answer, int]:
    return work(*arguments), peak_memory()


def peak_memory() -> int:
    """The most bytes that this process has held in memory."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # getrusage would start from the parent's peak
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def blobs(rows: int, columns: int, groups: int, spread: float = 5.0, seed: int = 0) -> Floats:
    """Round groups of deviation 1 whose centres have the deviation `spread`, in Fortran order.

    With 10 columns a spread of 5 keeps the groups apart, and 1 or less makes them overlap.
    """
    rng = np.random.default_rng(seed)
    members = rng.integers(groups, size=rows)
    points = np.empty((rows, columns), order="F")
    for column in points.T:
        rng.standard_normal(out=column)
        column += rng.normal(0, spread, groups)[members]
    return points


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def ratio(above: float, below: float) -> str:
    """As in "12.3x". For a speed-up, the peer's time goes above."""
    return f"{above / below:.{1 if above >= 3 * below else 2}f}x"


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))
