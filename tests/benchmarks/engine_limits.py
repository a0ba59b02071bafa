"""The k-means engine's cost where luck decides among many nearly equal clusterings."""

import numpy as np

from kmeans_core.methods.kmeans.fit import kmeans
from tests.benchmarks.harness import print_header, print_row
from tests.benchmarks.kmeans_peers import OURS, SKLEARN, TABLES, cost_of, fitter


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


BENCHMARKS = {"nearly-equal": nearly_equal}
