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
from kmeans_core.tables.ids import row_texts
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import as_text, pieces, take

# How many of the sample's rows are looked for in the file. If 1% of its rows were edited, the
# chance of missing that is 0.99 ** 1000, or 1 in 20,000.
_ROWS_CHECKED = 1_000


class SampleRows:
    """Finds the rows excluded from a sample in the whole file, and checks the file is unchanged."""

    def __init__(self, sample: Table, set_aside: Sequence[int]) -> None:
        self._sample = sample
        aside = np.array(set_aside, np.intp)
        rows = np.union1d(sample_rows(sample.n_rows, _ROWS_CHECKED), aside)
        self._names = [column.name for column in sample.columns]
        # Filter each batch first on the column with the most distinct values, so that few whole
        # rows need comparing.
        values = {c.name: as_text(take(c.cells, rows)).unique() for c in sample.columns}
        self._telling_name = max(values, key=lambda name: len(values[name]))
        self._telling_values = values[self._telling_name]
        self._lines = row_texts(sample, self._names, rows).unique()
        self._aside = self._places(sample, aside)
        self.rewind()

    def rewind(self) -> None:
        """Reset the counts, to read the file again from its first batch."""
        self._rows_read = 0
        self._found = np.zeros(len(self._lines), bool)
        self._to_set_aside = np.bincount(self._aside, minlength=len(self._lines))

    def set_aside_in(self, batch: Table) -> Mask:
        """Return a mask of the batch's rows that the user set aside in the sample.

        Call it on every batch, in order. Among identical rows, the first ones are taken.
        """
        if not {column.name for column in batch.columns}.issuperset(self._names):
            # The file has lost columns. Match no rows, so that `check_all_found` refuses it.
            return np.zeros(batch.n_rows, bool)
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
        """Refuse if the file has changed since it was sampled. Call it after the last batch."""
        has_changed = self._rows_read != self._sample.source_rows or not self._found.all()
        # A database is expected to change, so there only the rows set aside must be found.
        if self._to_set_aside.any() if self._sample.input.database else has_changed:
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
        """Return each row's index among the sample rows that are looked for, or -1."""
        return _places_in(row_texts(table, self._names, rows), self._lines)


def _places_in(texts: pa.Array, known: pa.Array) -> Ints:
    return to_numpy(pc.index_in(texts, known), -1) if len(texts) else np.empty(0, np.intp)
