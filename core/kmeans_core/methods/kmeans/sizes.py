"""How much work each stage of a fit gets, for k clusters in a table of d columns.

These were tuned on the published optima and on the benchmark's tables, as the least that kept the
cost of ten starts of scikit-learn. They go in steps, so that neighbouring k share a stage's work.
"""

import math

from kmeans_core.methods.kmeans.search.genetic import Effort


def cells_for(k: int, d: int) -> int:
    """The number of micro-clusters: at least 60 a cluster, and fewer if rows are wide."""
    most = max(2 * k, 1_000, 500_000 // d)
    return min(next((size for size in (1_000, 2_000) if size >= 60 * k), 4_000), most)


def coreset_size(cells: int, d: int) -> int:
    """32 rows for each micro-cluster, and down to 4 where rows are wide."""
    return max(4 * cells, 32 * cells * 32 // max(d + 2, 32))


def is_wide(k: int, n_rows: int, d: int) -> bool:
    """Whether rows are few for the table's width, and few enough to work on all at once."""
    return n_rows <= 30 * k * d and n_rows * max(32 * k, d) <= 2**25


def directions_for(k: int, d: int) -> int:
    """Of the subspace: at least two for each cluster, or 0 if that saves little."""
    size = 32 * math.ceil(k / 16)
    return size if d >= 8 * size else 0


def effort_on_all(k: int, n_rows: int, d: int) -> Effort:
    """The fewer the rows, the cheaper a run is and the more false optima there are."""
    patience = (3 + k // 3) * min(32, 20_000 // n_rows)
    populations = 1 + min(k // 5, 2_000 // n_rows, 50_000 // (k * n_rows))
    most = min(max(800_000_000 // n_rows**2 // (1 + d // 32), 6 * k), 5_000)
    return Effort(at_once=32, patience=patience, most=most, populations=populations, exact=True)


def effort_on_summary(k: int, rows_per_cell: int) -> Effort:
    """A larger table gets a longer search, since the passes over its rows take longer anyway."""
    at_once = min(max(96 // k, 12), 32)  # with few clusters, more runs share a call for free
    patience = (24 + min(rows_per_cell // 8, 24) + k * k // 10) * at_once // 12
    most = max(72, 6 * rows_per_cell) * at_once // 12
    return Effort(at_once, patience, most, populations=1 + k * k // 150)
