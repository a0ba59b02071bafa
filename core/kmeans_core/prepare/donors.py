"""Gives gaps likely values, so that fits, scores and plots can treat every row as a whole point.

This is the nearest-neighbour hot deck (Andridge and Little 2010). A median would put all rows with
a gap on one line between the groups. The values never decide a label: see `run/anchors.py`.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, Gaps, array_names
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.content_order import content_order, stratified_sample

# The search for donors (rows that lend values to fill gaps) may take `_PRODUCTS` multiplications,
# about a tenth of a second. That sets the number of donors, within these limits.
_PRODUCTS, _FEWEST_DONORS, _MOST_DONORS = 1_000_000_000, 64, 1_000
# The number of donor rows to aim for. With fewer, the rows that copy from the same donor would pass
# for a group.
_ENOUGH_DONORS = 100


def fill_from_donors(points: Floats, gaps: Gaps, progress: Progress, columns: Columns = ()) -> None:
    """Fill the gaps of `points` in place. Each must hold 0 at the start."""
    takers, cells = gaps.rows, gaps.cells
    lacking = np.zeros(len(points), np.int32)
    lacking[takers] = cells.sum(axis=1)
    count = int(np.clip(_PRODUCTS // cells.size, _FEWEST_DONORS, _MOST_DONORS))
    # The donors are the complete rows or, where those are too few, the rows with fewest gaps.
    share = np.clip(_ENOUGH_DONORS / len(points), 0.1, 0.5)
    order = content_order(points, array_names(columns), progress).rows
    fullest = order[lacking[order] <= np.quantile(lacking, share, method="lower")]
    donor_rows = stratified_sample(fullest, count)
    donors = points[donor_rows]
    squares, variances = donors**2, donors.var(axis=0)
    # Where a donor lacks a value too, add the column's variance, which is the expected extra
    # squared distance.
    if donor_gaps := gaps.of_subset(donor_rows):
        squares[donor_gaps.rows] += donor_gaps.cells * variances
    # Add a tiny seeded amount to each donor's distance, so that rounding never decides between
    # equally near donors.
    squares += np.random.default_rng(0).uniform(0, 1e-9, (len(donors), 1)) * variances
    terms = np.hstack([-2 * donors, squares]).T

    def nearest(block: slice) -> Ints:
        # Compute the squared distance to each donor on the known columns only, less a term that all
        # donors share. This relies on missing values holding 0.
        distances = np.hstack([points[takers[block]], ~cells[block]]) @ terms
        if donor_gaps:
            # A row must not fill its missing values from itself.
            distances[takers[block, None] == donor_rows] = np.inf
        return distances.argmin(axis=1).astype(np.int16)

    width = points.shape[1]
    chosen = np.concatenate(map_blocks(nearest, len(takers), len(donors) + width, progress))
    taker, column = np.nonzero(cells)
    points[takers[taker], column] = donors[chosen[taker], column]
