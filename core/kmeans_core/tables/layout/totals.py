"""Finds the rows that are totals or statistics of other rows. In doubt, a row is data."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import plural, shortened
from kmeans_core.tables.layout.sums import LONGEST_GROUP, Amounts
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import from_bytes, matches_pattern, to_bytes, whole
from kmeans_core.tables.values.cells import (
    WINDOW_ROWS,
    as_text,
    is_date_type,
    is_number_type,
    pieces,
    take,
)
from kmeans_core.vocabulary.totals import (
    EXTREME_WORDS,
    STATISTIC_WORDS,
    SUBTOTAL_WORDS,
    SUM_WORDS,
    SURE_ENDINGS,
    SURE_WORDS,
)

# Matches a label that mentions a total, such as "North Total" or "Total for 2024".
_MENTIONS_TOTAL = rf"(?i)(^|\s)({SUM_WORDS})($|[\s:])"
_NEVER_DATA = rf"(?i)^[^\pL\d]*({SUBTOTAL_WORDS})[^\pL\d]*$"
_LIKELY_TOTAL = rf"(?i)^\W*({SURE_WORDS})\W*$|\s({SURE_ENDINGS})\s*$"
_STARTS_WITH_TOTAL = re.compile(rf"(?i)(?:{SUM_WORDS})\b")
_ONLY_TOTAL = re.compile(rf"(?i)\W*(?:{SUM_WORDS})\W*")
_STATISTIC = re.compile(rf"(?i)(?:{STATISTIC_WORDS}|(?P<extreme>{EXTREME_WORDS}))\W*")
# How many columns, from the left, are searched for labels, for amounts, and in the first and last
# rows.
_LABEL_COLUMNS, _AMOUNT_COLUMNS, _EDGE_COLUMNS = 3, 24, 60
# The fewest rows that a single total must add up: if its row has an ordinary name, and if it has
# none.
_FEWEST_PARTS, _FEWEST_PARTS_UNNAMED = 5, 3
# The largest amount considered when looking for totals. Larger ones could make sums overflow.
_LARGEST_AMOUNT = 1e200


class Totals(NamedTuple):
    rows: Ints
    description: str


class _Ledger(NamedTuple):
    """Holds some rows' amounts, and whether each row has a label such as "Total"."""

    rows: Ints  # row numbers; -1 marks an entry that is the sum of many rows
    amounts: Floats  # each row's amounts, with 0 for a missing value; shape (rows, columns)
    labelled: Mask
    never_data: Mask

    @classmethod
    def of(cls, table: Table, start: int) -> "_Ledger":
        columns = islice((each for each in table.columns if each.kind == "number"), _AMOUNT_COLUMNS)
        amounts = np.array([numbers_of(column) for column in columns]).reshape(-1, table.n_rows).T
        amounts[~(np.abs(amounts) < _LARGEST_AMOUNT)] = 0
        labelled = _labelled(table)
        never_data = labelled.copy()
        never_data[labelled] = _saying(_NEVER_DATA, table, np.flatnonzero(labelled))
        return cls(start + np.arange(table.n_rows), amounts, labelled, never_data)

    @classmethod
    def joined(cls, parts: Iterable["_Ledger"]) -> "_Ledger":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Mask) -> "_Ledger":
        return _Ledger._make(field[chosen] for field in self)

    def summed(self) -> "_Ledger":
        no = np.zeros(1, bool)
        return _Ledger(np.array([-1]), self.amounts.sum(axis=0, keepdims=True), no, no)


def find_totals(
    head: Table, tail: Table, n_rows: int, batches: Callable[[], Iterable[Table]]
) -> Totals:
    """Return the rows of totals in a table of `n_rows`, given its first and its last rows.

    `batches` yields all rows. It is called only if the two ends suggest totals in between.
    """
    head, tail = (replace(each, columns=each.columns[:_EDGE_COLUMNS]) for each in (head, tail))
    if not _labelled(head).any():
        head = _first_rows(head, LONGEST_GROUP)
    top, tail_start = _Ledger.of(head, 0), n_rows - tail.n_rows
    bottom = top.where(top.rows < 0)
    if head.n_rows < n_rows:
        bottom = _Ledger.of(tail, tail_start)
        bottom = bottom.where(bottom.rows >= head.n_rows)
    ends = _Ledger.joined([top, bottom])
    found = _totals(ends, head, tail)

    def middle() -> Iterator[_Ledger]:
        start = 0
        for batch in batches():
            part = _Ledger.of(replace(batch, columns=batch.columns[:_EDGE_COLUMNS]), start)
            yield part.where((part.rows >= head.n_rows) & (part.rows < tail_start))
            start += batch.n_rows

    if len(ends.rows) < n_rows:
        if ((found > 0) & (found < head.n_rows)).any():
            found = _totals(_Ledger.joined([top, *middle(), bottom]), head, tail)
        elif _may_sum_the_middle(top, bottom, found):
            sums = _Ledger.joined(part.summed() for part in middle()).summed()
            found = _totals(_Ledger.joined([top, sums, bottom]), head, tail)
    if not len(found):
        return Totals(found, "")
    row = int(found[0])
    if row < head.n_rows or row >= tail_start:
        cells = _cells(head, row) if row < head.n_rows else _cells(tail, row - tail_start)
        example = f' ("{shortened(" ".join(islice(filter(None, cells), 2)), 30)}")'
    else:
        example = ""
    return Totals(found, f"{plural(len(found), 'row')} of totals{example}")


def unproven_totals(table: Table) -> list[Notice]:
    """Return a notice about rows labelled as totals that were kept, since they do not add up."""
    if table.options.keep_all or not _labelled(_first_rows(table, WINDOW_ROWS)).any():
        return []
    rows = np.flatnonzero(_labelled(table))
    if not len(rows := rows[_saying(_LIKELY_TOTAL, table, rows)]):
        return []
    text = f"Totals seem to stand in {plural(len(rows), 'row')} of the data. They are kept."
    return [Notice("inner-totals", text, (), tuple(rows.tolist()))]


def _totals(ledger: _Ledger, head: Table, tail: Table) -> Ints:
    """Return the rows of totals, testing the last rows, then the first, then subtotals."""
    n_rows, amounts = len(ledger.rows), Amounts(ledger.amounts)
    is_total = np.zeros(n_rows, bool)

    def sums_all(place: int, edge: _Edge) -> bool:
        parts = ~(is_total | ledger.labelled)
        parts[place] = False
        fewest = _FEWEST_PARTS_UNNAMED if edge.lacks_a_name else _FEWEST_PARTS
        without_first = parts & (np.arange(n_rows) > 0)  # the first row may repeat the same total
        return edge.is_total(ledger.amounts[place], ledger.amounts[parts], last=place > 0) or any(
            amounts.is_sum_of(place, some, fewest) for some in (parts, without_first)
        )

    for back in range(1, min(tail.n_rows, n_rows)):
        edge = _Edge(tail, tail.n_rows - back)
        if not (edge.is_statistic() or sums_all(n_rows - back, edge)):
            break
        is_total[-back] = True
    is_total[0] = sums_all(0, _Edge(_first_rows(head, tail.n_rows), 0))

    rest = np.flatnonzero(~is_total)
    amounts, labelled = Amounts(ledger.amounts[rest]), np.flatnonzero(ledger.labelled[rest])
    proven = amounts.proven(labelled) if len(labelled) else labelled
    is_total[rest[proven if len(proven) else amounts.series()]] = True
    is_total |= ledger.never_data
    return ledger.rows[is_total & (ledger.rows >= 0) & ~is_total.all()]


class _Edge:
    """Judges by its label whether a row at the top or bottom of a table is a total."""

    def __init__(self, table: Table, row: int) -> None:
        self._labels: list[str] = []
        self._neighbours: list[str] = []  # the other cells in the column of the first label
        self._row, has_gap = row, False
        for column, cell in zip(table.columns, _cells(table, row), strict=True):
            if not cell:
                has_gap = has_gap or column.missing == 1
            elif _is_label(column, row, cell):
                self._labels.append(cell)
                if len(self._labels) == 1:
                    self._neighbours = [text.strip() for text in column.texts(range(table.n_rows))]
        self._label = self._labels[0] if self._labels else ""
        self.lacks_a_name = has_gap and not self._labels

    def is_statistic(self) -> bool:
        found = _STATISTIC.fullmatch(self._label)
        above = self._neighbours[: self._row]
        if not found or len(self._labels) > 1 or self._label in above:
            return False
        # "Max" and "Min" may be people's names, so they count only below another total or
        # statistic.
        return not found["extreme"] or any(
            _STARTS_WITH_TOTAL.match(text) or _STATISTIC.fullmatch(text) for text in above[-6:]
        )

    def is_total(self, amounts: Floats, parts: Floats, last: bool) -> bool:
        """Return whether the label and the size mark a total, even if the rows do not add up to it.

        A total may be rounded, or cover rows that are not shown. The label alone is not enough:
        Total is also an oil company.
        """
        if self._neighbours.count(self._label) > 3 or len(parts) < 2:
            return False  # a label that recurs is a category or a subtotal, handled elsewhere
        filled, largest = amounts != 0, parts.max(axis=0)
        covers = filled & (amounts > largest) & (amounts >= 0.9 * parts.sum(axis=0))
        if self.lacks_a_name:
            return bool(last and len(parts) >= 50 and filled.sum() > 1 and covers[filled].all())
        if not _STARTS_WITH_TOTAL.match(self._label):
            return False
        if not _ONLY_TOTAL.fullmatch(self._label):
            return bool(covers.any() and len(parts) >= 50)
        too_small = filled.any() and (amounts < largest)[filled].all() and not (parts < 0).any()
        return bool(covers.any() or (last and len(set(self._labels)) == 1 and not too_small))


def _may_sum_the_middle(top: _Ledger, bottom: _Ledger, found: Ints) -> bool:
    """Return whether the first row or one of the last is large enough to be a grand total."""
    others = top.amounts[1:]
    least = np.maximum(np.abs(others).max(axis=0), np.abs(others.sum(axis=0)) / 2)
    # A total must also be much larger than the last rows. Otherwise a rising id would look like
    # one.
    least = np.maximum(least, 2 * np.median(np.abs(bottom.amounts), axis=0))
    last = bottom.amounts[-len(found) - 1 :]
    return bool((np.abs(np.vstack([top.amounts[:1], last])) > least).any())


def _first_rows(table: Table, count: int) -> Table:
    if table.n_rows <= count:
        return table
    columns = (replace(each, cells=each.cells[:count]) for each in table.columns[:_EDGE_COLUMNS])
    return replace(table, columns=tuple(columns))


def _cells(table: Table, row: int) -> list[str]:
    return [as_text(whole(each.cells[row : row + 1]))[0].as_py().strip() for each in table.columns]


def _is_label(column: Column, row: int, cell: str) -> bool:
    if not any(map(str.isalpha, cell)):
        return False
    return column.numbers is None or row in column.strays()


def _saying(pattern: str, table: Table, rows: Ints) -> Mask:
    if not len(rows):
        return np.empty(0, bool)
    labels = (as_text(take(column.cells, rows)) for column in table.columns[:_LABEL_COLUMNS])
    return np.any([matches_pattern(texts, pattern) for texts in labels], axis=0)


def _may_mention_a_total(texts: pa.Array) -> bool:
    """Return whether a word for "total" occurs anywhere. One search of all bytes is fast."""
    data = to_bytes(texts)[1]
    if not (data >= ord("A")).any():
        return False
    return bool(matches_pattern(from_bytes(np.array([0, len(data)]), data), f"(?i){SUM_WORDS}")[0])


def _labelled(table: Table) -> Mask:
    """Return a mask of the rows with a word for "total" in one of their first columns."""
    found = np.zeros(table.n_rows, bool)
    for column in table.columns[:_LABEL_COLUMNS]:
        if is_number_type(column.cells.type) or is_date_type(column.cells.type):
            continue
        for rows, piece in pieces(column.cells):
            texts = as_text(piece)
            if _may_mention_a_total(texts):
                found[rows] |= matches_pattern(texts, _MENTIONS_TOTAL)
    return found
