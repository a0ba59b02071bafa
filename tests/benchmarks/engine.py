"""The k-means engine beside scikit-learn, scikit-learn-intelex and faiss, on all cores."""

import csv
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Cancelled, FitSnapshot, Progress
from kmeans_core.methods.kmeans.fit import KMeansEngine, kmeans
from kmeans_core.methods.kmeans.plain_steps import plain_steps
from tests.benchmarks.harness import (
    Skipped,
    best_of,
    geometric_mean,
    megabytes,
    print_header,
    print_row,
    ratio,
    seconds,
    shared_file,
)
from tests.benchmarks.kmeans_peers import (
    FAISS,
    OURS,
    PEERS,
    SKLEARN,
    TABLES,
    cost_of,
    fitter,
    measure,
    read_numbers,
)

TEN_STARTS = [peer for peer in PEERS if peer != FAISS]
MILLIONS = ["1M x 10 separate", "1M x 10 overlapping"]
LARGE = [
    "flights",
    "skin",
    "online retail",
    *MILLIONS,
    "200k x 50 separate",
    "200k x 50 overlapping",
]
MEDIUM = [
    "s3",
    "credit cards",
    "20k x 10 separate",
    "20k x 10 overlapping",
    "diamonds",
    "100k x 10 overlapping",
]
OTHER_LARGE = [("300k x 20 uneven", 12), ("400k x 6 log-normal", 6), ("250k x 4 uniform", 7)]
OTHER_MEDIUM = [("a3", 50), ("30k x 5 exponential", 4), ("40k x 8 uneven", 10)]
# The engine's constants were chosen without these tables.
UNSEEN_LARGE = [("300k x 8 Gumbel", 10), ("400k x 12 overlapping", 6), ("500k x 3 uniform", 9)]
UNSEEN_MEDIUM = [
    ("5k x 6 separate", 5),
    ("9k x 5, 12 groups", 4),
    ("air quality", 6),
    ("12k x 3 Laplace", 7),
    ("nhanes", 5),
    ("25k x 15 overlapping", 10),
    ("30k x 4, 35 groups", 35),
    ("80k x 5 uniform", 6),
]


def optima() -> None:
    with shared_file("optima/best_known.csv").open(encoding="utf-8") as file:
        cases = [(row["file"], int(row["k"]), float(row["cost"])) for row in csv.DictReader(file)]
    from sklearn.cluster import KMeans

    fits = {
        OURS: lambda points, k, seed: kmeans(points, k, seed).centers,
        SKLEARN: lambda points, k, seed: (
            KMeans(k, n_init=10, random_state=seed).fit(points).cluster_centers_
        ),
    }
    print_header("Library", "Within 0.01%, 5 seeds", "Worst", "Median time", "Longest")
    for library, fit in fits.items():
        times, excess = [], []
        for name, k, best in cases:
            points = read_numbers(f"optima/{name}")
            for seed in range(5):
                taken, centers = best_of(partial(fit, points, k, seed), 1)
                times.append(taken)
                excess.append(cost_of(points, centers) / best - 1)
        reached = f"{sum(share <= 1e-4 for share in excess)} of {len(excess)}"
        print_row(
            library, reached, f"{max(excess):+.3%}", *map(seconds, (np.median(times), max(times)))
        )


def side_by_side(cases: list[tuple[str, int]], peers: list[str] = TEN_STARTS, **how: int) -> None:
    """A peer's cell is its time as a multiple of ours. Our cost is against the peers' lowest."""
    print_header("Table", "k", "Our time", *peers, "Our cost", "Our memory")
    gains = []
    for table, k in cases:
        try:
            ours, *theirs = (measure(library, table, k, **how) for library in [OURS, *peers])
        except Skipped as reason:
            print_row(table, k, f"skipped: {reason}")
            continue
        print_row(
            table,
            k,
            seconds(ours.seconds),
            *(ratio(peer.seconds, ours.seconds) for peer in theirs),
            f"{ours.cost / min(peer.cost for peer in theirs) - 1:+z.2%}",
            megabytes(ours.peak),
        )
        gains.append(min(peer.seconds for peer in theirs) / ours.seconds)
    if gains:
        mean = geometric_mean(gains)
        print(f"\nAgainst the fastest peer: geometric mean {mean:.1f}x, least {min(gains):.1f}x.")


def against_faiss() -> None:
    """By default faiss makes one start on a few hundred rows a cluster, which is another job."""
    if FAISS not in PEERS:
        raise Skipped("faiss is not installed")
    side_by_side([(table, 8) for table in ("credit cards", "flights", MILLIONS[1])], [FAISS])


def other_k() -> None:
    """With fewer or more clusters than groups, many clusterings are nearly equal."""
    print_header("Table", "k = 3: our highest cost of 8 seeds", "k = 5", "k = 12")
    for table in LARGE:
        points = TABLES[table]()
        ten_starts = fitter(SKLEARN, points)[1]
        excess = (
            max(kmeans(points, k, seed).cost for seed in range(8)) / cost_of(points, ten_starts(k))
            for k in (3, 5, 12)
        )
        print_row(table, *(f"{share - 1:+z.2%}" for share in excess))


def ten_million() -> None:
    print_header("Table", "Time", "Peak memory", "Peak over the table's bytes")
    times = []
    for table, rows in ("1M x 10 separate", 10**6), ("10M x 10 separate", 10**7):
        ours = measure(OURS, table, 8)
        times.append(ours.seconds)
        print_row(table, seconds(ours.seconds), megabytes(ours.peak), ratio(ours.peak, rows * 80))
    print(f"\nTen times the rows take {ratio(times[1], times[0])} the time.")


class _FirstPicture(Progress):
    def show(self, frame: FitSnapshot) -> None:
        frame.labels()
        raise Cancelled


def first_picture() -> None:
    def until_picture(points: Floats) -> None:
        with suppress(Cancelled):
            kmeans(points, 8, progress=_FirstPicture())

    print_header(
        "Table", "Every row labelled", "faiss, fit and assign", "Slowest of 20 plain steps"
    )
    for table in MILLIONS:
        points = TABLES[table]()
        ours, _ = best_of(partial(until_picture, points), 5)
        steps = plain_steps(points, 8, "random", 0)
        slowest = max(best_of(partial(next, steps, None), 1)[0] for _ in range(20))
        peer = "not installed"
        if FAISS in PEERS:
            theirs = measure(FAISS, table, 8).seconds
            peer = f"{seconds(theirs)} ({ratio(theirs, ours)})"
        print_row(table, seconds(ours), peer, seconds(slowest))


class _Polls(Progress):
    def __init__(self) -> None:
        self.times = [time.perf_counter()]

    def check(self) -> None:
        self.times.append(time.perf_counter())


def cancel_delay() -> None:
    def longest_wait(work: Callable[[Progress], object]) -> str:
        polls = _Polls()
        work(polls)
        polls.check()
        return seconds(np.diff(sorted(polls.times)).max())

    def sweep(points: Floats, progress: Progress) -> None:
        list(KMeansEngine(points, 0, progress).costs(10, progress))

    print_header("Table", "Longest time between polls: k = 8", "k = 100", "Elbow")
    for table in "1M x 10 overlapping", "10k x 2,000":
        points = TABLES[table]()
        fits = [lambda progress, k=k, x=points: kmeans(x, k, progress=progress) for k in (8, 100)]
        print_row(table, *map(longest_wait, [*fits, partial(sweep, points)]))


BENCHMARKS: dict[str, Callable[[], None]] = {
    "optima": optima,
    "fit-large": partial(side_by_side, [(table, 8) for table in LARGE] + OTHER_LARGE),
    "fit-large-unseen": partial(side_by_side, UNSEEN_LARGE),
    "fit-medium": partial(side_by_side, [(table, 8) for table in MEDIUM] + OTHER_MEDIUM),
    "fit-medium-unseen": partial(side_by_side, UNSEEN_MEDIUM),
    "other-k": other_k,
    "same-start": partial(side_by_side, [(table, 8) for table in MILLIONS], PEERS, iterations=20),
    "against-faiss": against_faiss,
    "first-picture": first_picture,
    "elbow": partial(
        side_by_side,
        [(table, 10) for table in ("skin", "200k x 50 separate")],
        [SKLEARN],
        sweep=True,
    ),
    "ten-million": ten_million,
    "wide-and-many": partial(side_by_side, [("10k x 2,000", 8), ("100k x 10, 100 groups", 100)]),
    "cancel-delay": cancel_delay,
}
