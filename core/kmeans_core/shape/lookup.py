"""Holds a joined table that is ready for use, and finds its row for each key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, slices
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.shape.frame import View
from kmeans_core.shape.learned import JoinShaping
from kmeans_core.shape.steps import Join
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy, whole
from kmeans_core.tables.values.cells import WINDOW_ROWS

GROUP_KEY = "km key"  # the temporary column by which a joined table is summarised


class KeyIndex:
    """Numbers the different keys of a table. A key is one id from each of some columns."""

    def __init__(self, keys: Sequence[Column], rules: Sequence[IdRule], progress: Progress) -> None:
        self._rules = rules
        self._ids: list[pa.Array] = []  # each key column's distinct ids
        # For each key column after the first, the sorted combinations of ids up to that column.
        self._pairs: list[Ints] = []
        numbers = None
        for column, rule in zip(keys, rules, strict=True):
            codes, ids = View(column).ids(rule, progress, is_part=True)
            self._ids.append(ids.cast(pa.large_string()))
            if numbers is not None:
                paired = _paired(numbers, codes, len(ids))
                self._pairs.append(np.unique(paired[paired >= 0]))
                codes = _places_in(self._pairs[-1], paired)
            numbers = codes
        assert numbers is not None
        self.numbers: Ints = numbers  # each row's key number, or -1 if a part of its key is blank
        self.n_keys = len(self._pairs[-1]) if self._pairs else len(self._ids[0])
        found, first = np.unique(numbers, return_index=True)
        self.first_rows: Ints = np.sort(first[found >= 0])

    def find(self, keys: Sequence[View], progress: Progress) -> Ints:
        """Return the key number for each row of another table, or -1 for a key that is not here."""
        parts = []
        for view, rule, known in zip(keys, self._rules, self._ids, strict=True):
            codes, ids = view.ids(rule, progress, is_part=True)
            places = to_numpy(pc.index_in(ids.cast(pa.large_string()), known), -1)
            parts.append(np.append(places, np.int32(-1))[codes])
        numbers = parts[0]
        for codes, known, pairs in zip(parts[1:], self._ids[1:], self._pairs, strict=True):
            numbers = _places_in(pairs, _paired(numbers, codes, len(known)))
        return numbers


def _paired(first: Ints, second: Ints, n_second: int) -> Ints:
    """Return one number for each pair of codes, or -1 if either is -1."""
    return np.where((first < 0) | (second < 0), -1, first.astype(np.int64) * n_second + second)


def _places_in(known: Ints, wanted: Ints) -> Ints:
    """Return each wanted number's position in the sorted array `known`, or -1."""
    places = np.searchsorted(known, wanted)
    return np.where(np.append(known, -2)[places] == wanted, places, -1)


@dataclass(frozen=True, eq=False)
class Lookup:
    """A joined table with one row for each key, in the form that a `Join` step takes it."""

    step: Join  # the join step, with all its defaults filled in
    # The joined table as it was read, plus the column `GROUP_KEY` if it was summarised.
    source: Table
    index: KeyIndex
    key_rows: Ints  # for each key number, its row in `columns`
    columns: tuple[Column, ...]  # the columns to add, renamed and read as the user chose
    plain_columns: tuple[Column, ...]  # the columns to add, as the file reader read them
    shaping: JoinShaping
    notices: tuple[Notice, ...] = ()

    def rows_for(self, keys: Sequence[View], progress: Progress) -> Ints:
        """Return the row that matches each of these keys, or -1 where none does."""
        return np.append(self.key_rows, np.int32(-1))[self.index.find(keys, progress)]

    def column_at(self, column: Column, rows: Ints) -> Column:
        """Return a joined column's values at these rows. Row -1 gives a blank, or a count 0."""
        if column.name in self.shaping.zero_if_absent:
            numbers = np.append(numbers_of(column), 0.0)[rows]
            cells = pa.chunked_array([from_numpy(numbers, np.isnan(numbers))])
            return replace(column, cells=cells).with_numbers(numbers)
        own = self._whole_cells[column.name]
        # Copy the rows a block at a time, since one Arrow array of text can hold only 2 GB.
        windows = (rows[window] for window in slices(len(rows), WINDOW_ROWS))
        parts = [own.take(from_numpy(window, window < 0)) for window in windows]
        taken = replace(column, cells=pa.chunked_array(parts, own.type))
        if column.numbers is None:
            return taken
        return taken.with_numbers(np.append(column.numbers, np.nan)[rows])

    @cached_property
    def _whole_cells(self) -> dict[str, pa.Array]:
        return {column.name: whole(column.cells) for column in self.columns}
