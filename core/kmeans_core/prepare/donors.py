"""Gives gaps likely values, so that fits, scores and plots can treat every row as a whole point.

This is the nearest-neighbour hot deck (Andridge and Little 2010). A median would put all rows with
a gap on one line between the groups. The values never decide a label: see `run/anchors.py`.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.prepare.preparation import Gaps

# The number of donors falls from the most to the fewest as the search nears this many products,
# which take about a tenth of a second.
_PRODUCTS, _FEWEST_DONORS, _MOST_DONORS = 1_000_000_000, 64, 1_000


def fill_from_donors(points: Floats, gaps: Gaps, progress: Progress) -> None:
    """Changes `points` in place. Each of its gaps must hold 0."""
    takers, cells = gaps.rows, gaps.cells
    lacking = np.zeros(len(points), np.int32)
    lacking[takers] = cells.sum(axis=1)
    count = int(np.clip(_PRODUCTS // cells.size, _FEWEST_DONORS, _MOST_DONORS))
    # The donors are the complete rows or, where those are too few, the tenth with fewest gaps.
    fullest = np.flatnonzero(lacking <= np.quantile(lacking, 0.1, method="lower"))
    donors = points[fullest[sample_rows(len(fullest), count)]]
    terms = np.hstack([-2 * donors, donors**2]).T

    def fill(block: slice) -> None:
        rows, known = takers[block], ~cells[block]
        own = points[rows]
        # A gap holds 0, so this is the partial distance less a term that all donors share.
        nearest = (np.hstack([own, known]) @ terms).argmin(axis=1)
        points[rows] = np.where(known, own, donors[nearest])

    map_blocks(fill, len(takers), len(donors) + points.shape[1], progress)
