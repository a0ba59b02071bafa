"""Matches rows between two filtered or summarised versions of the same table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.shape.steps import group_keys
from kmeans_core.shape.working import Working
from kmeans_core.tables.ids import row_texts
from kmeans_core.tables.values.arrow_buffers import to_numpy


@dataclass(frozen=True, eq=False)
class RowMap:
    """Maps each row of an earlier version of a table to its number in a later version."""

    # Each earlier row's place in the later table, or -1 if it is gone. None if a row now stands for
    # something else, as after a summary.
    places: Ints | None
    n_rows: int  # the number of rows in the later table

    @classmethod
    def between(cls, before: Working, after: Working) -> Self:
        """Return the map that pairs the rows which come from the same source rows."""
        is_same_unit = group_keys(before.steps) == group_keys(after.steps)
        if (
            is_same_unit
            and before.file_summary is not after.file_summary
            and (before.is_from_database or after.is_from_database)
        ):
            return cls(_places_by_cells(before, after), after.table.n_rows)
        if not is_same_unit or before.source_rows != after.source_rows:
            return cls(None, after.table.n_rows)
        earlier, later = before.row_of_source, after.row_of_source
        in_both = (earlier >= 0) & (later >= 0)
        places = np.full(before.table.n_rows, -1)
        places[earlier[in_both]] = later[in_both]
        return cls(places, after.table.n_rows)

    @property
    def is_new(self) -> Mask:
        """Return, for each later row, whether the earlier table lacks it."""
        return self.moved(np.zeros(0 if self.places is None else len(self.places), np.int8)) < 0

    def moved(self, labels: Ints) -> Ints:
        """Return the earlier rows' labels in the order of the later rows, with -1 for a new row."""
        later = np.full(self.n_rows, -1, labels.dtype)
        if self.places is not None:
            later[self.places[self.places >= 0]] = labels[self.places >= 0]
        return later

    def found(self, rows: Sequence[int] | Ints) -> Ints:
        """Return the later numbers of those earlier `rows` that are still there."""
        if self.places is None:
            return np.empty(0, np.intp)
        places = self.places[np.asarray(rows, np.intp)]
        return np.sort(places[places >= 0])


def _places_by_cells(before: Working, after: Working) -> Ints:
    """Match the rows of two query results, by group id or else by all their original cells."""
    made = {name for step in (*before.steps, *after.steps) for name in step.new_columns()}
    own = [column.name for column in before.table.columns if column.name not in made]
    names = [before.table.columns[0].name] if group_keys(before.steps) else own
    earlier, later = (row_texts(w.table, names, np.arange(w.table.n_rows)) for w in (before, after))
    return to_numpy(pc.index_in(earlier, later), -1)
