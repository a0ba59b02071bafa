"""Projects a very wide table onto the few directions in which it spreads most.

The best k centres lie close to the first k principal components (Drineas, Frieze, Kannan, Vempala
and Vinay 2004). A search there is quicker than in all columns, and meets less noise.
"""

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.numerics.blocks import Reals, map_blocks

# Rounds of subspace iteration. With only two, faint groups in 600 columns ended at a higher cost.
_ROUNDS = 3


class Subspace:
    """The rows projected onto about their first `size` principal components.

    These are found by randomised subspace iteration (Halko, Martinsson and Tropp 2011).
    """

    def __init__(self, rows: LiftedPoints, size: int, rng: Generator, progress: Progress) -> None:
        offsets = rows.lifted_block(slice(None))[:-2]
        width = len(offsets)
        axes = rng.standard_normal((size, width), np.float32)

        def project(block: slice) -> Reals:
            return axes @ offsets[:, block]

        def turn(block: slice) -> Reals:
            return offsets[:, block] @ project(block).T

        for _ in range(_ROUNDS):
            axes = np.linalg.qr(sum(map_blocks(turn, len(rows), width, progress)))[0].T
        self.points = np.hstack(map_blocks(project, len(rows), width, progress), dtype=float).T
        self._axes, self._origin = axes, rows.origin

    def in_all_columns(self, centers: Floats) -> Floats:
        """Return centres that were found in the subspace in the table's own columns."""
        return centers @ self._axes + self._origin
