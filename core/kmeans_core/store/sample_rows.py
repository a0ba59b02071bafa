"""Finds a sample's rows again while the whole of its file is read for an export.

Rows are recognised by their cells, so this also works for a project that was opened on another
day, or whose file was copied.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, Mask, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import scalar, to_numpy
from kmeans_core.tables.values.cells import as_text, pieces, take

# An edit to one row in a hundred goes unseen with a chance of 0.99 ** 1000, or 1 in 20,000.
_ROWS_CHECKED = 1_000
_UNIT_SEPARATOR = "\x1f"


class SampleRows:
    """Follows the rows that were set aside, and some more that show the file to be the same."""

    def __init__(self, sample: Table, set_aside: Sequence[int]) -> None:
        self._sample = sample
        aside = np.array(set_aside, np.intp)
        rows = np.union1d(sample_rows(sample.n_rows, _ROWS_CHECKED), aside)
        self._names = [column.name for column in sample.columns]
        # The column with the most values rules out most of a batch before whole rows are compared.
        values = {c.name: as_text(take(c.cells, rows)).unique() for c in sample.columns}
        self._telling_name = max(values, key=lambda name: len(values[name]))
        self._telling_values = values[self._telling_name]
        self._lines = self._lines_of(sample, rows).unique()
        self._aside = self._places(sample, aside)
        self.rewind()

    def rewind(self) -> None:
        """The next batch will be the file's first."""
        self._rows_read = 0
        self._found = np.zeros(len(self._lines), bool)
        self._to_set_aside = np.bincount(self._aside, minlength=len(self._lines))

    def set_aside_in(self, batch: Table) -> Mask:
        """Call it for each batch in turn. Of rows with the same cells, the first are taken."""
        if not {column.name for column in batch.columns}.issuperset(self._names):
            return np.zeros(batch.n_rows, bool)  # its rows stay uncounted, which fails the check
        self._rows_read += batch.n_rows
        rows = self._candidates(batch)
        places = self._places(batch, rows)
        rows, places = rows[places >= 0], places[places >= 0]
        self._found[places] = True
        aside = np.zeros(batch.n_rows, bool)
        for at in np.flatnonzero(self._to_set_aside[places]):
            if self._to_set_aside[places[at]]:
                self._to_set_aside[places[at]] -= 1
                aside[rows[at]] = True
        return aside

    def check_all_found(self) -> None:
        """Call it after the last batch."""
        if self._rows_read != self._sample.source_rows or not self._found.all():
            raise UserError(
                f"{self._sample.name} has changed since this sample was drawn from it, so nothing "
                "was written. Open it again, or apply the model to it as a new file."
            )

    def _candidates(self, batch: Table) -> Ints:
        found = (
            rows.start + np.flatnonzero(_places_in(as_text(piece), self._telling_values) >= 0)
            for rows, piece in pieces(batch.column(self._telling_name).cells)
        )
        return np.concatenate([np.empty(0, np.intp), *found])

    def _places(self, table: Table, rows: Ints) -> Ints:
        """For each row, its place among the rows that are followed, or -1."""
        return _places_in(self._lines_of(table, rows), self._lines)

    def _lines_of(self, table: Table, rows: Ints) -> pa.Array:
        cells = (as_text(take(table.column(name).cells, rows)) for name in self._names)
        return pc.binary_join_element_wise(*cells, scalar(_UNIT_SEPARATOR))


def _places_in(texts: pa.Array, known: pa.Array) -> Ints:
    return to_numpy(pc.index_in(texts, known), -1) if len(texts) else np.empty(0, np.intp)
