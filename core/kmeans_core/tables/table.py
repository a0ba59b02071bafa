"""Defines `Table` and `Column`, which hold a file's cells unchanged beside their parsed values."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import shortened
from kmeans_core.tables.inputs import Input, MemoryInput
from kmeans_core.tables.options import Kind, ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_numpy, whole
from kmeans_core.tables.values.cells import WINDOW_ROWS, Cells, as_text, pieces, take, windows
from kmeans_core.tables.values.display import ColumnFormat
from kmeans_core.tables.values.number_formats import shown
from kmeans_core.tables.values.parse import (
    Style,
    count_without_level,
    is_stray,
    labelled,
    read_levels,
    read_values,
)
from kmeans_core.vocabulary.names import names_a_year

_REREADINGS_KEPT = 4
_FIRST_ROWS = 5_000


@dataclass(frozen=True, eq=False)
class Column:
    """Holds a column's cells, and parses them on first use. It is safe to share among threads."""

    name: str  # the column's name, unique in its table and never empty
    header: str  # the heading as the source wrote it
    cells: Cells = field(repr=False)
    style: Style
    label: str = ""  # a shorter name that the user gave, for display only
    chosen_format: str = ""  # the number format that the recipe sets, for display only
    _stored_numbers: Floats | None = field(default=None, init=False, repr=False)

    @property
    def title(self) -> str:
        """Return the name that views, rules and reports show. Code looks a column up by `name`."""
        return self.label or self.name

    @property
    def format(self) -> ColumnFormat:
        """Return the format in which views, rules and reports write this column's figures."""
        return ColumnFormat.of(self.style, self.chosen_format, may_be_year=names_a_year(self.name))

    @property
    def kind(self) -> Kind:
        return self.style.kind

    @property
    def prefix(self) -> str:
        return self.style.prefix if self.kind == "number" else ""

    @property
    def suffix(self) -> str:
        return self.style.suffix if self.kind == "number" else ""

    @property
    def numbers(self) -> Floats | None:
        """Return the numbers, or dates as days since 1970, with NaN for missing. None for words."""
        return self.parse()

    @property
    @memoize
    def missing(self) -> int:
        if self.kind == "text":
            return count_without_level(self.cells, self.style)
        numbers = self.numbers
        gaps = self.levels()[0] < 0 if numbers is None else np.isnan(numbers)
        return int(np.count_nonzero(gaps))

    def parse(self, progress: Progress = SILENT) -> Floats | None:
        """Return `numbers`, parsing them in a way that `progress` can cancel."""
        if self.kind not in ("number", "date"):
            return None
        return self._parsed(progress) if self._stored_numbers is None else self._stored_numbers

    def with_numbers(self, numbers: Floats) -> "Column":
        """Return a copy that uses these numbers instead of parsing its cells."""
        column = replace(self)
        object.__setattr__(column, "_stored_numbers", numbers)
        return column

    def compacted(self) -> "Column":
        """Return an equal column whose cells share memory with its numbers, where they can."""
        if not self._stores_its_numbers() or self.missing != self.cells.null_count:
            return self  # some cells, such as infinities, differ from their numbers
        if self.cells.num_chunks == 1 and not self.missing:
            return self  # the cells and the numbers already share their memory
        numbers = numbers_of(self)
        cells = from_numpy(numbers, np.isnan(numbers) if self.missing else None)
        return replace(self, cells=pa.chunked_array([cells])).with_numbers(numbers)

    def with_label(self, label: str) -> "Column":
        """Return a copy with another label, which shares the values that were already parsed."""
        if label == self.label:
            return self
        column = copy(self)
        object.__setattr__(column, "label", label)
        return column

    def with_format(self, chosen: str) -> "Column":
        """Return a copy with another format, which shares the values that were already parsed."""
        if chosen == self.chosen_format:
            return self
        column = copy(self)
        object.__setattr__(column, "chosen_format", chosen)
        return column

    def strays(self) -> Ints:
        """Return the rows whose cells count as missing because they could not be read."""
        found = [np.empty(0, np.intp)]
        if self.numbers is not None and self.missing:
            for rows, piece in pieces(self.cells):
                gaps = np.flatnonzero(np.isnan(self.numbers[rows]))
                found.append(rows.start + gaps[is_stray(piece.take(from_numpy(gaps)), self.style)])
        return np.concatenate(found)

    @memoize
    def categories(self) -> tuple[Ints, tuple[str, ...]]:
        """Return each row's index among the levels (-1 for missing), and the levels in order."""
        codes, levels = self.levels()
        parts = (levels[rows].to_pylist() for rows in windows(len(levels)))
        return codes, tuple(level for part in parts for level in part)

    @memoize
    def levels(self) -> tuple[Ints, pa.Array]:
        """Return each row's level index, and the levels in Arrow, since ids may be millions."""
        numbers = self.numbers
        if numbers is None:
            return read_levels(self.cells, self.style)
        known = np.flatnonzero(~np.isnan(numbers))
        _, first, places = np.unique(numbers[known], return_index=True, return_inverse=True)
        codes = np.full(len(numbers), -1, np.int32)
        codes[known] = places
        texts = labelled(as_text(take(self.cells, known[first])), self.style)
        return codes, pa.compute.utf8_trim_whitespace(texts)

    def has_more_levels_than(self, count: int) -> bool:
        """Return whether there are over `count` different values, trying the first rows first."""
        if self.numbers is None and len(self.cells) > WINDOW_ROWS and self._first_levels() > count:
            return True
        return len(self.levels()[1]) > count

    def texts(self, rows: Sequence[int] | Ints) -> list[str]:
        """Return these rows' cells as the file shows them, with labels in place of codes."""
        return self.shown(take(self.cells, np.asarray(rows, np.intp))).to_pylist()

    def shown(self, cells: pa.Array) -> pa.Array:
        """Return the display text of some of this column's cells, as an Arrow array."""
        if self.kind == "category" or self.style.order:
            return labelled(as_text(cells), self.style)
        return shown(cells, self.style)

    def sort_order(self, descending: bool = False) -> Ints:
        """Return the row numbers sorted by value. Ties keep their order; missing ones go last."""
        keys = self.numbers
        if keys is None:
            codes = self.levels()[0]
            keys = np.where(codes < 0, np.nan, codes)
        return np.argsort(-keys if descending else keys, kind="stable")

    def reread(
        self,
        kind: Kind | None = None,
        missing_values: Sequence[str] = (),
        order: Sequence[str] = (),
    ) -> "Column":
        """Return the same cells read as another kind, or with more values that count as missing.

        With an `order` of ratings from low to high, each cell's number is its position in that
        order.
        """
        marks = tuple(dict.fromkeys((*self.style.missing_values, *missing_values)))
        style = replace(self.style, kind=kind or self.kind, missing_values=marks)
        if order:
            style = replace(style, kind="number", order=tuple(order), prefix="", suffix="")
        elif style.kind != "number":
            style = replace(style, order=())
        if style == self.style:
            return self
        others = self._rereadings()
        column = others.get(style) or self._read_as(style)
        others[style] = column
        for old in list(others)[:-_REREADINGS_KEPT]:
            others.pop(old, None)
        return column.with_label(self.label).with_format(self.chosen_format)

    @memoize
    def _first_levels(self) -> int:
        return len(read_levels(self.cells[:_FIRST_ROWS], self.style)[1])

    @memoize
    def _rereadings(self) -> dict[Style, "Column"]:
        return {}

    @memoize
    def _parsed(self, progress: Progress) -> Floats:
        if self._stores_its_numbers() and self.cells.num_chunks == 1:
            # Parse the whole column at once, which makes no copy of the cells unless some are
            # missing.
            return read_values(whole(self.cells), self.style)
        numbers = np.empty(len(self.cells))

        def parse_window(rows: slice) -> None:
            progress.check()
            numbers[rows] = read_values(whole(self.cells[rows]), self.style)

        parallel_map(parse_window, windows(len(numbers), self.cells.nbytes))
        return numbers

    def _stores_its_numbers(self) -> bool:
        """Return whether the cells are already the float64 numbers, with no parsing needed."""
        style = self.style
        is_changed = style.order or style.missing_values or style.missing_ranges
        is_double = self.kind == "number" and self.cells.type == pa.float64()
        return is_double and style.multiplier == 1 and not is_changed

    def _read_as(self, style: Style) -> "Column":
        if (self.kind, style.kind) == ("number", "date"):
            style = replace(style, from_numbers=True)
        column = replace(self, style=style)
        if column.kind != self.kind and column.numbers is not None:
            strays = column.strays()
            if len(strays) and column.missing == len(self.cells):
                raise UserError(
                    f"{self.name} cannot be read as {style.kind}s: it holds cells such as "
                    f'"{shortened(self.texts(strays[:1])[0])}". Choose another kind.'
                )
        return column


def numbers_of(column: Column) -> Floats:
    """Return the values of a column that is known to hold numbers or dates."""
    if column.numbers is None:
        raise TypeError(f"{column.name} holds {column.kind}, not numbers")
    return column.numbers


@dataclass(frozen=True, eq=False)
class Table:
    """Holds a table's columns, where they came from, and the notices from reading them."""

    columns: tuple[Column, ...]
    name: str
    input: Input = field(default_factory=MemoryInput)  # where the rows came from
    # The reading options as they were detected.
    reading: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    source_rows: int | None = None  # for a sample, the number of rows in the whole file

    @property
    def options(self) -> ReadOptions:
        """Return the options that the user gave for reading the table's file."""
        return self.input.options

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].cells)

    def column(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}
