"""Finds rows by the text of any of their cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import pieces


def rows_containing(table: Table, words: str, progress: Progress = SILENT) -> Mask:
    """Return a mask of the rows in which a displayed cell contains `words`, ignoring case."""
    found = np.zeros(table.n_rows, bool)

    def search(column: Column) -> None:
        for rows, cells in pieces(column.cells):
            progress.check()
            found[rows][_containing(column.shown(cells), words)] = True

    parallel_map(search, table.columns)
    return found


def _containing(texts: pa.Array, words: str) -> Mask:
    return to_numpy(pc.match_substring(texts, words, ignore_case=True), False)
