"""Says which rows the table of rows is narrowed to."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.run.result import Result
from kmeans_core.run.row_scores import NEAR_THE_BORDER, scores_of_rows

BORDERLINE = -2


@dataclass(frozen=True, eq=False)
class Listing:
    """Names a fixed set of rows, or a cluster, whose rows may change with each run."""

    # The rows to list: a cluster, -1 for the rows left out, `BORDERLINE`, or the row numbers
    # themselves.
    wanted: int | Ints

    def holds(self, n_rows: int, result: Result | None) -> Mask:
        if isinstance(self.wanted, np.ndarray):
            listed = np.zeros(n_rows, bool)
            listed[self.wanted] = True
            return listed
        if result and self.wanted == BORDERLINE:
            return scores_of_rows(result).separation < NEAR_THE_BORDER
        return np.asarray(result.labels == self.wanted) if result else np.ones(n_rows, bool)
