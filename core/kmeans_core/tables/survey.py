"""Keeps what is needed to judge a table's columns while its rows go by.

Nothing that is kept depends on how the rows were cut into batches. That is why a file is read alike
whether it is opened whole, sampled, or labelled in batches.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.tables.formats.source import grid_of, stacked
from kmeans_core.tables.layout.footer import TAIL_ROWS
from kmeans_core.tables.layout.irregular_rows import filled_rows
from kmeans_core.tables.values.arrow_buffers import from_numpy, whole
from kmeans_core.tables.values.cells import Cells, narrowed, pieces
from kmeans_core.tables.values.parse import says_missing

NO_ROWS = np.empty(0, np.intp)
_DRAWN_ROWS = 1_000
_ENOUGH_CELLS = 50  # non-missing cells that are enough to guess a column's kind
_HEAD_ROWS, _HEAD_CELLS = 65_536, 4_000_000
_KEYS_AT_ONCE = 1 << 18


class _Drawn(NamedTuple):
    grid: pa.Table
    keys: Floats
    rows: Ints

    def where(self, chosen: np.ndarray) -> "_Drawn":
        if chosen.all():
            return self
        return _Drawn(self.grid.filter(from_numpy(chosen)), self.keys[chosen], self.rows[chosen])


class ReservoirSample:
    """Draws a seeded reservoir sample: each row gets a random key, and the lowest keys are kept."""

    def __init__(self, size: int) -> None:
        self.n_rows = 0
        self._size, self._limit = size, 1.0
        self._random = np.random.default_rng(0)
        self._held: list[_Drawn] = []

    def add(self, grid: pa.Table) -> None:
        for start in range(0, grid.num_rows, _KEYS_AT_ONCE):
            part = grid.slice(start, _KEYS_AT_ONCE)
            keys = self._random.random(part.num_rows)
            self._lower_limit(keys[keys < self._limit])
            rows = np.arange(self.n_rows, self.n_rows + part.num_rows)
            self._held.append(_Drawn(part, keys, rows).where(keys < self._limit))
            self.n_rows += part.num_rows
            if sum(len(held.keys) for held in self._held) > 1.5 * self._size:
                self._thin_out()

    def grid(self, without: Ints = NO_ROWS) -> pa.Table:
        """Return the sampled rows in the file's order, leaving out the given row numbers."""
        self._thin_out()
        return stacked([held.where(~np.isin(held.rows, without)).grid for held in self._held])

    def _lower_limit(self, keys: Floats) -> None:
        if len(keys) > self._size:
            self._limit = min(self._limit, float(np.partition(keys, self._size)[self._size]))

    def _thin_out(self) -> None:
        self._lower_limit(np.concatenate([held.keys for held in self._held]))
        self._held = [held.where(held.keys < self._limit) for held in self._held]


class Survey:
    """Keeps a table's first rows, last rows, a random sample, and each column's first values."""

    def __init__(self, headers: Sequence[str]) -> None:
        self.n_rows = self.width = 0
        self.head = self.tail = self._latest = grid_of([])
        self.draw = ReservoirSample(_DRAWN_ROWS)
        self.filled = Counter[int]()  # the count of filled cells in each column without a name
        self._named = {place for place, header in enumerate(headers) if header.strip()}
        self._head_rows = min(_HEAD_ROWS, _HEAD_CELLS // max(len(headers), 1))
        self._first_non_missing: dict[int, pa.Table] = {}

    def add(self, grid: pa.Table) -> None:
        # Scan the previous batch only now, so that a file of one batch can often skip the scan.
        for place in range(self._latest.num_columns):
            self._first_non_missing[place] = self.first_non_missing(place)
        self._latest = grid
        if self.head.num_rows < self._head_rows:
            self.head = _joined(self.head, grid).slice(0, self._head_rows)
        tail = _joined(self.tail, grid)
        self.tail = tail.slice(max(tail.num_rows - TAIL_ROWS, 0))
        self.draw.add(grid)
        self.n_rows, self.width = self.n_rows + grid.num_rows, max(self.width, grid.num_columns)
        for place in set(range(grid.num_columns)) - self._named:
            self.filled[place] += len(filled_rows(grid.column(place)))

    def has_blank_column(self) -> bool:
        """Return whether some named column has had only missing cells so far."""
        return not all(self.first_non_missing(place).num_rows for place in self._named)

    def first_non_missing(self, place: int) -> pa.Table:
        """Return a column's first cells that are not missing, as a table of one column."""
        found = self._first_non_missing.get(place, grid_of([]))
        if found.num_rows >= _DRAWN_ROWS:
            return found
        cells = column_at(self._latest, place)
        # Search the top first, which usually has enough values.
        top, rest = cells[: 2 * _DRAWN_ROWS], cells[2 * _DRAWN_ROWS :]
        for _, piece in chain(pieces(top), pieces(rest)):
            found = _joined(found, grid_of([_non_missing(piece)]))
            if found.num_rows >= _DRAWN_ROWS:
                return found.take(from_numpy(np.arange(_DRAWN_ROWS)))
        return found


class SurveyedColumn(NamedTuple):
    """Gives the code that guesses a column's type the cells that were sampled from that column."""

    survey: Survey
    draw: pa.Table
    place: int

    def drawn(self) -> pa.Array:
        return whole(narrowed(column_at(self.draw, self.place)))

    def non_missing(self) -> pa.Array:
        cells = _non_missing(whole(column_at(self.draw, self.place)))
        found = grid_of([cells])
        if len(cells) < _ENOUGH_CELLS and self.survey.n_rows > _DRAWN_ROWS:
            first = self.survey.first_non_missing(self.place)
            found = first if first.num_rows < _DRAWN_ROWS else stacked([first, found])
        return whole(narrowed(found.column(0))) if found.num_rows else cells

    def head(self) -> pa.Array:
        return whole(column_at(self.survey.head, self.place))


def column_at(grid: pa.Table, place: int) -> Cells:
    """Return a column of a batch of rows, or nulls if only later rows of the file are that wide."""
    if place < grid.num_columns:
        return grid.column(place)
    return pa.chunked_array([pa.nulls(grid.num_rows, pa.string())])


def _joined(upper: pa.Table, lower: pa.Table) -> pa.Table:
    return stacked([upper, lower]) if upper.num_rows else lower


def _non_missing(cells: pa.Array) -> pa.Array:
    return cells.filter(from_numpy(~says_missing(cells)))
