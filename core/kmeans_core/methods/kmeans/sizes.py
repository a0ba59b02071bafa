"""Decides how much work each stage of k-means gets, for k clusters in d columns.

The numbers were tuned on published optima and the benchmark's tables, as the least work that
matched the cost of ten starts of scikit-learn. They rise in steps, so that neighbouring values of k
can share a stage's result.
"""

import math

from kmeans_core.methods.kmeans.search.genetic import Effort


def cells_for(k: int, d: int) -> int:
    """Return the number of micro-clusters: 60 a cluster or more, but fewer in many columns."""
    most = max(2 * k, 1_000, 500_000 // d)
    return min(next((size for size in (1_000, 2_000) if size >= 60 * k), 4_000), most)


def coreset_size(cells: int, d: int) -> int:
    """Return the rows to sample: 32 for each micro-cluster, falling to 4 in many columns."""
    return max(4 * cells, 32 * cells * 32 // max(d + 2, 32))


def is_wide(k: int, n_rows: int, d: int) -> bool:
    """Return whether the table has few rows for its columns, and is small enough to use whole."""
    return n_rows <= 30 * k * d and n_rows * max(32 * k, d) <= 2**25


def directions_for(k: int, d: int) -> int:
    """Return how many principal directions to search in, or 0 if projecting saves little."""
    size = 32 * math.ceil(k / 16)
    return size if d >= 8 * size else 0


def effort_on_all(k: int, n_rows: int, d: int) -> Effort:
    """Return the search effort for a table that is small enough to be searched whole.

    Fewer rows get more runs, since each run is cheaper and there are more local optima.
    """
    patience = (3 + k // 3) * min(32, 20_000 // n_rows)
    populations = 1 + min(k // 5, 2_000 // n_rows, 50_000 // (k * n_rows))
    most = min(max(800_000_000 // n_rows**2 // (1 + d // 32), 6 * k), 5_000)
    return Effort(at_once=32, patience=patience, most=most, populations=populations, exact=True)


def effort_on_summary(k: int, rows_per_cell: int) -> Effort:
    """Return the search effort on micro-clusters.

    A larger table gets a longer search, since the passes over its rows take longer anyway.
    """
    # With few clusters, more runs fit into one NumPy call at hardly any extra time.
    at_once = min(max(96 // k, 12), 32)
    patience = (24 + min(rows_per_cell // 8, 24) + k * k // 10) * at_once // 12
    most = max(72, 6 * rows_per_cell) * at_once // 12
    return Effort(at_once, patience, most, populations=1 + k * k // 150)
