"""A table between two steps. A filter only notes its rows; cells are copied once, at the end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy
from kmeans_core.tables.values.cells import as_text, take
from kmeans_core.tables.values.parse import level_keys, read_spellings

_EXACT = 2**53  # a longer id loses its last digits as a number


@dataclass(frozen=True, eq=False)
class View:
    """Some rows of a column."""

    column: Column
    kept: Mask | None = None

    def numbers(self, progress: Progress) -> Floats:
        column = self.column
        if column.kind not in ("number", "date"):
            column = replace(column, style=replace(column.style, kind="number"))
        column.parse(progress)
        return self._some(numbers_of(column))

    def levels(self) -> tuple[Ints, pa.Array]:
        """Each row's level, or -1, and the levels. Numbers and dates are taken as written."""
        column = self.column
        codes, names = (column if column.kind == "text" else column.reread("category")).levels()
        return self._some(codes), names

    def spellings(self) -> tuple[Ints, pa.Array]:
        """Like `levels`, but with each cell as it was typed, whatever the other rows hold."""
        column = self.column if self.column.kind == "text" else self.column.reread("category")
        codes, texts = read_spellings(column.cells, column.style)
        return self._some(codes), texts

    def unmarked(self) -> "View":
        """Without the values that are marked as missing."""
        column = self.column
        if not column.style.missing_values:
            return self
        return View(replace(column, style=replace(column.style, missing_values=())), self.kept)

    def identities(self, progress: Progress, *, as_written: bool = False) -> tuple[Ints, pa.Array]:
        """Like `levels`, with keys that are the same in every batch of a file."""
        column = self.column
        if column.kind == "date" or (column.kind == "number" and not as_written):
            numbers = self.numbers(progress)
            if column.kind == "date" or _numbers_suffice(column, numbers):
                return distinct_numbers(numbers)
        view = self
        if column.kind == "text":  # among ids, NULL and N/A are no customers
            view = View(
                replace(column, style=replace(column.style, otherwise_numbers=True)), self.kept
            )
        codes, names = view.levels()
        return codes, level_keys(names)

    def cells_at(self, rows: Ints) -> pa.Array:
        return take(
            self.column.cells, rows if self.kept is None else np.flatnonzero(self.kept)[rows]
        )

    def copied(self) -> Column:
        column = self.column
        if self.kept is None:
            return column
        copy = replace(column, cells=column.cells.filter(from_numpy(self.kept)))
        return copy if column.numbers is None else copy.with_numbers(column.numbers[self.kept])

    def _some(self, values: np.ndarray) -> np.ndarray:
        return values if self.kept is None else values[self.kept]


def _numbers_suffice(column: Column, numbers: Floats) -> bool:
    """An invoice C536 among numbers is still an invoice, though it is no number."""
    longest = max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))
    return bool(longest < _EXACT and not len(column.strays()))


def distinct_numbers(numbers: Floats) -> tuple[Ints, pa.Array]:
    encoded = from_numpy(numbers + 0.0, np.isnan(numbers)).dictionary_encode()  # -0 becomes 0
    return to_numpy(encoded.indices, -1), as_text(encoded.dictionary)


@dataclass(frozen=True, eq=False)
class Frame:
    views: Mapping[str, View]
    n_rows: int

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Self:
        return cls({column.name: View(column) for column in columns}, len(columns[0].cells))

    def keeping(self, mask: Mask) -> "Frame":
        if mask.all():
            return self
        narrowed: dict[int, Mask] = {id(None): mask}  # most columns share their mask
        for view in self.views.values():
            if view.kept is not None and id(view.kept) not in narrowed:
                narrowed[id(view.kept)] = kept = view.kept.copy()
                kept[view.kept] = mask
        views = {name: View(v.column, narrowed[id(v.kept)]) for name, v in self.views.items()}
        return Frame(views, int(np.count_nonzero(mask)))

    def adding(self, column: Column) -> "Frame":
        return Frame({**self.views, column.name: View(column)}, self.n_rows)

    def columns(self, progress: Progress) -> tuple[Column, ...]:
        def copied(view: View) -> Column:
            progress.check()
            return view.copied()

        return tuple(parallel_map(copied, self.views.values()))
