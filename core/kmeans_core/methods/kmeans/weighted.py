"""Fits k-means to rows with weights, such as survey weights."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, array_names
from kmeans_core.methods.kmeans.engine import KMeansEngine
from kmeans_core.methods.kmeans.lloyd import MAX_ITERATIONS
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Fit
from kmeans_core.numerics.content_order import content_order
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.numerics.weights import MOST_REPEATS, resample_by_weight

# To imitate weights, each row is repeated this often on average, which rounds a typical weight by
# at most a tenth.
_REPEATS_A_ROW = 10
# The iterations end when at most one row in this many changes cluster.
_SETTLED = 10_000


def fit_weighted(
    points: Floats, weights: Floats, k: int, seed: int, progress: Progress, columns: Columns = ()
) -> Fit:
    """Return k clusters that minimise the weighted cost.

    The engine takes no weights, so it searches on rows repeated in proportion to theirs. Weighted
    Lloyd's iterations on the rows themselves then finish the fit.
    """
    size = max(len(points), min(_REPEATS_A_ROW * len(points), MOST_REPEATS))
    order = content_order(points, array_names(columns), progress).rows
    repeated = np.asfortranarray(points[order[resample_by_weight(weights[order], size)]])
    engine = KMeansEngine(repeated, seed, progress, columns)
    best = NearestCenter(engine.fit(k, progress).labeller.centers)
    labels = best.labels(points, progress)
    for _ in range(MAX_ITERATIONS):
        moved = NearestCenter(cluster_centers(points, labels, progress, weights))
        new_labels = moved.labels(points, progress)
        if not np.bincount(new_labels, weights, k).all():
            break
        changed = np.count_nonzero(new_labels != labels)
        best, labels = moved, new_labels
        if changed <= len(points) // _SETTLED:
            break
    return Fit(best, best.assign(points, progress))
