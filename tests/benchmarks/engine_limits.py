"""What holds the k-means engine back where it misses a target."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT
from kmeans_core.methods.kmeans.fit import kmeans
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.numerics.blocks import (
    Reals,
    lift_centers,
    map_blocks,
    panel_product,
    weighted_sums,
)
from tests.benchmarks.engine import TEN_STARTS
from tests.benchmarks.harness import best_of, print_header, print_row, ratio, seconds
from tests.benchmarks.kmeans_peers import OURS, SKLEARN, TABLES, cost_of, fitter, measure


def bare_passes(points: Floats, runs: int, k: int, passes: int) -> None:
    """The least that Lloyd's iterations take in NumPy: no labels, ties, moves or starts.

    A pass is a float32 product, a minimum, a comparison and the sums. The copy to float32 comes
    before the passes, and the float64 cost after them.
    """
    rows = LiftedPoints(points, SILENT)
    centers = lift_centers(points[: runs * k] - rows.origin, np.float32)

    def one_pass(block: slice) -> Reals:
        lifted = rows.lifted_block(block)
        squares = panel_product(centers, lifted).reshape(runs, k, -1)
        np.equal(squares, squares.min(axis=1, keepdims=True), out=squares)
        return weighted_sums(squares.reshape(runs * k, -1), lifted)

    for _ in range(passes):
        map_blocks(one_pass, len(points), max(runs * k, points.shape[1]), SILENT)
    squared_distances(points, points[:k], np.zeros(len(points), np.int32), SILENT)


def numpy_floor() -> None:
    """Bare passes beside whole fits: 20 iterations, and ten starts of only three iterations."""
    print_header("Table", "Work", "Bare passes", "Our fit", "Faster peer", "Peer over bare passes")
    for table, k, runs, passes, iterations in [
        ("1M x 10 overlapping", 8, 1, 21, 20),
        ("5k x 6 separate", 5, 10, 4, None),
        ("9k x 5, 12 groups", 4, 10, 4, None),
    ]:
        bare, _ = best_of(partial(bare_passes, TABLES[table](), runs, k, passes), 7)
        ours, *peers = (measure(name, table, k, iterations).seconds for name in [OURS, *TEN_STARTS])
        work = f"{runs} x {passes} passes"
        print_row(table, work, *map(seconds, (bare, ours, min(peers))), ratio(min(peers), bare))


def nearly_equal() -> None:
    """Uniform noise has hundreds of nearly equal clusterings, and luck picks among them."""
    points, seeds = TABLES["250k x 4 uniform"](), range(10)
    costs = {
        OURS: [kmeans(points, 7, seed).cost for seed in seeds],
        SKLEARN: [cost_of(points, fitter(SKLEARN, points, seed=seed)[1](7)) for seed in seeds],
    }
    lowest = min(map(min, costs.values()))
    print_header("Library", "Over the lowest cost: best of 10 seeds", "Median", "Worst")
    for library, found in costs.items():
        print_row(library, *(f"{c / lowest - 1:+.2%}" for c in np.percentile(found, [0, 50, 100])))


BENCHMARKS: dict[str, Callable[[], None]] = {
    "numpy-floor": numpy_floor,
    "nearly-equal": nearly_equal,
}
