"""Finds the rows that add up other rows, such as a spreadsheet's subtotals."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import counted, shortened
from kmeans_core.tables.layout.footer import SUM_WORDS
from kmeans_core.tables.options import BRING_BACK
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import matches, to_bytes
from kmeans_core.tables.values.cells import (
    WINDOW_ROWS,
    as_text,
    is_date_type,
    is_number_type,
    pieces,
    take,
)

_LABEL = rf"(?i)(^|\s)({SUM_WORDS})($|[\s:])"  # as in "North Total" and "Total for 2024"
_NEVER_DATA = r"(?i)^\W*(sub-?total|sous-total|zwischensumme|grand total)\W*$"
_LIKELY = r"(?i)^\W*(total|summe|gesamt)\W*$|\s(total|ergebnis)\s*$"
_LABEL_COLUMNS = 3  # from the left
_GROUPS_IN_A_TOTAL = 200
_FEWEST_ADDED = 5  # by a last row that has no such label
_ROUNDING = 1e-3


def rows_that_add_up(table: Table, *, continued: bool = False) -> Ints:
    """Totals among the rows, and a last row that is the sum of all, whatever its label.

    A `continued` table is a later batch of a file with totals, and starts inside a group.
    """
    amounts = [column for column in table.columns if column.kind == "number"]
    labelled = _labelled_rows(table)
    if len(labelled):
        # "Total cholesterol" may equal the one row above it, and a few rows add up by chance.
        half, added = _filled(labelled, amounts) / 2, _rows_added(labelled, amounts)
        sums, proofs = ((added >= fewest).sum(axis=0) > half for fewest in (1, 2))
        sums[0] |= continued
        proven = labelled[sums] if proofs.mean() >= 0.5 else labelled[:0]
        totals = np.union1d(proven, _saying(_NEVER_DATA, table, labelled))
        return totals if len(totals) < table.n_rows else totals[:0]
    towering = list(filter(_ends_highest, amounts))
    needed = max(2, len(amounts) / 2)
    if continued or len(towering) < needed:
        return labelled
    last = np.array([table.n_rows - 1])
    return last[(_rows_added(last, towering) >= _FEWEST_ADDED).sum(axis=0) >= needed]


def left_out_notice(table: Table, rows: Ints) -> Notice:
    cells = (column.texts(rows[:1])[0].strip() for column in table.columns)
    example = shortened(" ".join(islice(filter(None, cells), 2)), 30)
    text = f'Rows that are the sums of others are left out, such as "{example}".'
    return Notice("totals-left-out", text, (BRING_BACK,))


def unproven_totals(table: Table) -> list[Notice]:
    """Rows that call themselves totals and are still there. They may be what is wanted."""
    rows = _saying(_LIKELY, table, _labelled_rows(table))
    if table.options.keep_all or not len(rows):
        return []
    text = f"Totals seem to stand in {counted(len(rows), 'row')} of the data. They are kept."
    return [Notice("inner-totals", text, (), tuple(rows.tolist()))]


def _saying(pattern: str, table: Table, rows: Ints) -> Ints:
    labels = (as_text(take(column.cells, rows)) for column in table.columns[:_LABEL_COLUMNS])
    return rows[np.any([matches(texts, pattern) for texts in labels], axis=0)]


def _labelled_rows(table: Table) -> Ints:
    found = [np.empty(0, np.intp)]
    for column in table.columns[:_LABEL_COLUMNS]:
        for rows, piece in pieces(column.cells):
            found.append(rows.start + _labelled_in(piece))
            if rows.stop >= WINDOW_ROWS and not any(map(len, found)):
                break  # a report with subtotals shows one early
    return np.unique(np.concatenate(found))


def _labelled_in(cells: pa.Array) -> Ints:
    if is_number_type(cells.type) or is_date_type(cells.type):
        return np.empty(0, np.intp)
    texts = as_text(cells)
    has_letters = (to_bytes(texts)[1] >= ord("A")).any()
    return np.flatnonzero(matches(texts, _LABEL) if has_letters else [])


def _ends_highest(column: Column) -> bool:
    """A glance that spares most tables the sums."""
    tail = replace(column, cells=column.cells[-_FEWEST_ADDED - 1 :])
    sizes = np.abs(np.nan_to_num(numbers_of(tail)))
    return bool(sizes[-1] > sizes[:-1].max(initial=0))


def _filled(rows: Ints, amounts: list[Column]) -> Ints:
    counts = (np.nan_to_num(numbers_of(column)[rows]) != 0 for column in amounts)
    return sum(counts, np.zeros(len(rows), int))


def _rows_added(rows: Ints, amounts: list[Column]) -> Ints:
    """Shape (amounts, rows): how many rows above, back to some total, add up to it; else 0."""
    most = np.zeros((len(amounts), len(rows)), int)
    for found, column in zip(most, amounts, strict=True):
        values = np.nan_to_num(numbers_of(column))
        claimed = values[rows]
        values[rows] = 0
        running, added = np.cumsum(values)[rows], np.cumsum(values != 0)[rows]
        found[:] = added * np.isclose(claimed, running, _ROUNDING, 0)
        for back in range(1, min(len(rows), _GROUPS_IN_A_TOTAL)):
            since, count = running[back:] - running[:-back], added[back:] - added[:-back]
            agrees = np.isclose(claimed[back:], since, _ROUNDING, 0)
            found[back:] = np.maximum(found[back:], count * agrees)
        found[claimed == 0] = 0
    return most
