"""Our k-means and its peers behind one call, each measured in a process of its own.

Every library gets the table in the memory order and type that it likes best, outside the timing.
All costs are recomputed in float64 from the centres, so no library is taken at its word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from kmeans_core.base.arrays import Floats
from tests.benchmarks.harness import best_of, blobs, in_fresh_process, shared_file

OURS, SKLEARN, INTELEX, FAISS = "ours", "scikit-learn", "intelex", "faiss"
PEERS = [
    name
    for name, module in [(SKLEARN, "sklearn"), (INTELEX, "sklearnex"), (FAISS, "faiss")]
    if find_spec(module)
]


@dataclass(frozen=True)
class Measure:
    seconds: float
    cost: float
    peak: int  # bytes of the whole process, the table and the library included


def read_numbers(name: str, columns: list[str] | None = None) -> Floats:
    """The complete rows of a reference file's varying number columns."""
    import pandas as pd

    frame = pd.read_csv(shared_file(name), usecols=columns).select_dtypes("number")
    frame = frame.drop(columns="label", errors="ignore").dropna(axis=1, how="all").dropna()
    return np.asfortranarray(frame.loc[:, frame.std() > 0], dtype=float)


def z_scores(points: Floats) -> Floats:
    return np.asfortranarray((points - points.mean(axis=0)) / points.std(axis=0))


def uneven_groups(rows: int, columns: int) -> Floats:
    """Twelve tilted groups, the largest 300 times the size of the smallest."""
    rng = np.random.default_rng(7)
    shares = np.geomspace(1, 300, 12)
    parts = [
        rng.normal(size=(size, columns)) @ rng.normal(0, 0.3, (columns, columns))
        + rng.normal(0, 2, columns)
        for size in rng.multinomial(rows, shares / shares.sum())
    ]
    return z_scores(np.concatenate(parts))


def _real(name: str, columns: list[str] | None = None) -> Callable[[], Floats]:
    return lambda: z_scores(read_numbers(name, columns))


def _drawn(distribution: str, rows: int, columns: int) -> Callable[[], Floats]:
    return lambda: z_scores(getattr(np.random.default_rng(7), distribution)(size=(rows, columns)))


_FLIGHT_COLUMNS = ["dep_time", "dep_delay", "arr_time", "arr_delay", "air_time", "distance"]
TABLES: dict[str, Callable[[], Floats]] = {
    "flights": _real("real/flights.csv.gz", _FLIGHT_COLUMNS),
    "skin": _real("optima/skin.csv"),
    "online retail": _real("real/online_retail.csv.gz", ["Quantity", "UnitPrice"]),
    "1M x 10 separate": lambda: blobs(1_000_000, 10, 8),
    "1M x 10 overlapping": lambda: blobs(1_000_000, 10, 8, 0.8),
    "200k x 50 separate": lambda: blobs(200_000, 50, 8, 3),
    "200k x 50 overlapping": lambda: blobs(200_000, 50, 8, 0.35),
    "diamonds": _real("real/diamonds.csv.gz"),
    "credit cards": _real("real/cc_general.csv"),
    "s3": _real("optima/s3.csv"),
    "20k x 10 separate": lambda: blobs(20_000, 10, 8),
    "20k x 10 overlapping": lambda: blobs(20_000, 10, 8, 0.8),
    "100k x 10 overlapping": lambda: blobs(100_000, 10, 8, 0.8),
    "300k x 20 uneven": lambda: uneven_groups(300_000, 20),
    "400k x 6 log-normal": _drawn("lognormal", 400_000, 6),
    "250k x 4 uniform": _drawn("uniform", 250_000, 4),
    "40k x 8 uneven": lambda: uneven_groups(40_000, 8),
    "30k x 5 exponential": _drawn("exponential", 30_000, 5),
    "a3": _real("optima/a3.csv"),
    "air quality": _real("field/air_quality.csv.gz"),
    "nhanes": _real("real/nhanes_2009_2012.csv", ["Age", "Poverty", "Weight", "Height", "BMI"]),
    "5k x 6 separate": lambda: blobs(5_000, 6, 5, seed=101),
    "9k x 5, 12 groups": lambda: blobs(9_000, 5, 12, 4, seed=102),
    "12k x 3 Laplace": _drawn("laplace", 12_000, 3),
    "25k x 15 overlapping": lambda: blobs(25_000, 15, 10, 0.7, seed=103),
    "30k x 4, 35 groups": lambda: blobs(30_000, 4, 35, 8, seed=104),
    "80k x 5 uniform": _drawn("uniform", 80_000, 5),
    "300k x 8 Gumbel": _drawn("gumbel", 300_000, 8),
    "400k x 12 overlapping": lambda: blobs(400_000, 12, 9, 0.9, seed=105),
    "500k x 3 uniform": _drawn("uniform", 500_000, 3),
    "10k x 2,000": lambda: blobs(10_000, 2_000, 8, 0.1),
    "100k x 10, 100 groups": lambda: blobs(100_000, 10, 100, 2),
    "10M x 10 separate": lambda: blobs(10_000_000, 10, 8),
}


def fitter(
    library: str, points: Floats, iterations: int | None = None, seed: int = 0
) -> tuple[Floats, Callable[[int], Floats]]:
    """The library's copy of the table, and a function from k to centres that labels every row.

    It runs the default fit (ten starts for scikit-learn and intelex), or so many `iterations`
    from the table's first rows.
    """
    if library == OURS:
        from kmeans_core import kmeans

        def ours(k: int) -> Floats:
            init = points[:k] if iterations else None
            return kmeans(points, k, seed, init=init, max_iter=iterations).centers

        return points, ours
    if library == FAISS:
        import faiss

        points = np.ascontiguousarray(points, np.float32)

        def with_faiss(k: int) -> Floats:
            every_row = {"niter": iterations, "max_points_per_centroid": len(points)}
            model = faiss.Kmeans(points.shape[1], k, **(every_row if iterations else {}))
            model.train(points, init_centroids=points[:k] if iterations else None)
            model.assign(points)
            return model.centroids

        return points, with_faiss
    if library == INTELEX:
        from sklearnex.cluster import KMeans
    else:
        from sklearn.cluster import KMeans
    points = np.ascontiguousarray(points)

    def with_estimator(k: int) -> Floats:
        given = {"init": points[:k], "n_init": 1, "max_iter": iterations, "tol": 0}
        model = KMeans(k, random_state=seed, **(given if iterations else {"n_init": 10}))
        return model.fit(points).cluster_centers_

    return points, with_estimator


def cost_of(points: Floats, centers: Floats) -> float:
    blocks = np.array_split(points, 1 + points.size // 100_000)
    return sum(
        np.min([np.square(block - center).sum(axis=1) for center in centers], axis=0).sum()
        for block in blocks
    )


def measure(
    library: str, table: str, k: int, iterations: int | None = None, sweep: bool = False
) -> Measure:
    """The best of up to five fits. With `sweep`, of all k from 1, and the cost is the last's."""
    path = _saved(table)
    (seconds, centers), peak = in_fresh_process(_timed, library, path, k, iterations, sweep)
    return Measure(seconds, cost_of(np.load(path), centers.astype(float)), peak)


def _timed(
    library: str, path: Path, k: int, iterations: int | None, sweep: bool
) -> tuple[float, Floats]:
    points = np.load(path)
    fitter(library, points[:3_000, :2])[1](2)  # imports, and starts the library's threads
    points, fit = fitter(library, points, iterations)

    def our_sweep() -> Floats:
        from kmeans_core.methods.kmeans.fit import KMeansEngine

        engine = KMeansEngine(points, 0)
        list(engine.costs(k))
        return engine.fit(k).labeller.centers

    if sweep:
        loop = our_sweep if library == OURS else lambda: [fit(i + 1) for i in range(k)][-1]
        return best_of(loop, 5, 1.0)
    return best_of(lambda: fit(k), 5, 1.0)


@cache
def _folder() -> TemporaryDirectory:
    return TemporaryDirectory()


@cache
def _saved(table: str) -> Path:
    path = Path(_folder().name) / f"{list(TABLES).index(table)}.npy"
    np.save(path, TABLES[table]())
    return path
