"""The table between two steps. Filters only mark their rows; cells are copied once, at the end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.ids import IdCodes, IdRule, id_codes
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import take
from kmeans_core.tables.values.parse import read_spellings


@dataclass(frozen=True, eq=False)
class View:
    """A column, with a mask of the rows that filters have kept. With no mask, all rows are kept."""

    column: Column
    kept: Mask | None = None

    def numbers(self, progress: Progress) -> Floats:
        """Return the cells as numbers, or as days since 1970, with NaN where there is none."""
        column = self.column
        if column.kind not in ("number", "date"):
            column = replace(column, style=replace(column.style, kind="number"))
        column.parse(progress)
        return self._some(numbers_of(column))

    def levels(self) -> tuple[Ints, pa.Array]:
        """Return each row's category number (-1 for a blank), and the categories' names.

        A number or a date counts as the text that the file has.
        """
        column = self.column
        codes, names = (column if column.kind == "text" else column.reread("category")).levels()
        return self._some(codes), names

    def spellings(self) -> tuple[Ints, pa.Array]:
        """Return each row's category number, and the categories with each spelling apart."""
        column = self.column if self.column.kind == "text" else self.column.reread("category")
        codes, texts = read_spellings(column.cells, column.style)
        return self._some(codes), texts

    def unmarked(self) -> "View":
        """Return a view in which missing-value codes, such as 999, count as ordinary values."""
        column = self.column
        if not column.style.missing_values:
            return self
        return View(replace(column, style=replace(column.style, missing_values=())), self.kept)

    def ids(self, rule: IdRule, progress: Progress, *, is_part: bool = False) -> IdCodes:
        """Return a number for each row's id, and the distinct ids.

        `is_part` says that the column is only one batch of a file.
        """
        codes, keys = id_codes(self.column, rule, progress, is_part=is_part)
        return self._some(codes), keys

    def identities(self, progress: Progress, *, is_part: bool = False) -> IdCodes:
        """Return a number for each row's id, and the ids, ignoring differences such as case."""
        return self.ids("loose", progress, is_part=is_part)

    def written_ids(self, progress: Progress) -> pa.Array:
        """Return each different text with which an id is written in the kept rows."""
        codes, texts = self.ids("exact", progress)
        is_used = np.zeros(len(texts) + 1, bool)  # the extra slot takes the code -1, for blanks
        is_used[codes] = True
        return texts.filter(from_numpy(is_used[:-1]))

    def cells_at(self, rows: Ints) -> pa.Array:
        """Return the cells at these positions among the kept rows."""
        return take(
            self.column.cells, rows if self.kept is None else np.flatnonzero(self.kept)[rows]
        )

    def copied(self) -> Column:
        """Return the kept rows as a column of their own."""
        column = self.column
        if self.kept is None:
            return column
        copy = replace(column, cells=column.cells.filter(from_numpy(self.kept)))
        return copy if column.numbers is None else copy.with_numbers(column.numbers[self.kept])

    def _some(self, values: np.ndarray) -> np.ndarray:
        return values if self.kept is None else values[self.kept]


@dataclass(frozen=True, eq=False)
class Frame:
    """A table that refers to its columns by name, each with a mask of the rows that remain."""

    views: Mapping[str, View]
    n_rows: int

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Self:
        return cls({column.name: View(column) for column in columns}, len(columns[0].cells))

    def keeping(self, mask: Mask) -> "Frame":
        """Return the table with only those of its rows for which `mask` is true."""
        if mask.all():
            return self
        # Cache each column's filtered row mask, since most columns share one.
        narrowed: dict[int, Mask] = {id(None): mask}
        for view in self.views.values():
            if view.kept is not None and id(view.kept) not in narrowed:
                narrowed[id(view.kept)] = kept = view.kept.copy()
                kept[view.kept] = mask
        views = {name: View(v.column, narrowed[id(v.kept)]) for name, v in self.views.items()}
        return Frame(views, int(np.count_nonzero(mask)))

    def adding(self, column: Column) -> "Frame":
        """Return the table with one more column, which has a cell for each remaining row."""
        return Frame({**self.views, column.name: View(column)}, self.n_rows)

    def columns(self, progress: Progress) -> tuple[Column, ...]:
        """Copy the kept rows into ordinary columns."""

        def copied(view: View) -> Column:
            progress.check()
            return view.copied()

        return tuple(parallel_map(copied, self.views.values()))
