"""Puts new rows under those of a table that is in memory."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import plural
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import AppendedInput
from kmeans_core.tables.read import read_table, with_values
from kmeans_core.tables.stacking.part import Part
from kmeans_core.tables.stacking.shared_rows import shared_notice, shared_rows
from kmeans_core.tables.stacking.stack import Stack, source_column
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_texts

# The notices that appending drops: they are worked out anew for all rows, or only concern opening.
_OUTDATED = ("stray-cells", "several-sheets")


def can_append(earlier: Table, new: Table) -> bool:
    """Return whether one table's rows can be appended to another's.

    If either is a sample, it must be drawn anew from files, so neither may come from a database.
    """
    has_sample = earlier.source_rows or new.source_rows
    return not (has_sample and (earlier.input.database or new.input.database))


def appended(earlier: Table, new: Table, progress: Progress = SILENT) -> Table:
    """Return the earlier rows, read as before, with the new rows under them.

    The earlier files are needed only if a table is a sample. Rows that were appended before are
    refused.
    """
    if not can_append(earlier, new):
        raise UserError(
            "Rows cannot be appended where one table is a sample and one is in a database. "
            "Put all rows in the database, and read them again."
        )
    if earlier.source_rows or new.source_rows:
        return _sampled_again(earlier, new, progress)
    old_sizes, new_sizes = _sizes(earlier), _sizes(new)
    taken = [*old_sizes]
    for label in new_sizes:  # number repeated file names, as monthly exports may all have one name
        taken.append(free_name(label, taken))
    labels = dict(zip(new_sizes, taken[len(old_sizes) :], strict=True))
    notices = tuple(notice for notice in new.notices if notice.name not in _OUTDATED)
    parts = [
        Part.of(earlier.name, replace(earlier, notices=()), is_settled=True),
        Part.of(labels.get(new.name, new.name), _relabelled(replace(new, notices=notices), labels)),
    ]
    input = AppendedInput(earlier.input.files, new.input.files, options=new.options)
    has_sheets = earlier.reading.all_sheets or new.reading.all_sheets
    stack = Stack(parts, plural(len(taken), "sheet" if has_sheets else "file"), input)
    table = with_values(stack.whole([part.table for part in parts]), progress)
    shared = shared_rows(table, stack.common_names, np.array([0, earlier.n_rows]), progress)
    if len(shared) == new.n_rows and set(new_sizes.values()) <= {*old_sizes.values()}:
        raise UserError(f"All rows of {new.name} are there already, so nothing was appended.")
    return replace(table, notices=(*shared_notice(table, shared), *table.notices))


def _sizes(table: Table) -> dict[str, int]:
    """Return how many rows came from each file or sheet."""
    if (source := source_column(table)) is None:
        return {table.name: table.n_rows}
    counts = source.cells.value_counts().to_pylist()
    return {each["values"]: each["counts"] for each in counts}


def _relabelled(table: Table, labels: dict[str, str]) -> Table:
    """Return the table with new file names in the column that says where rows came from."""
    if (source := source_column(table)) is None:
        return table
    old, new = from_texts([*labels]), from_texts([*labels.values()])
    cells = new.take(pc.index_in(source.cells, old))
    columns = (replace(c, cells=cells) if c is source else c for c in table.columns)
    return replace(table, columns=tuple(columns))


def _sampled_again(earlier: Table, new: Table, progress: Progress) -> Table:
    """Return a sample of the earlier files and the new ones together."""
    if not (earlier.input.can_be_reopened() and new.input.can_be_reopened()):
        raise UserError(
            f"To append with a sample, {earlier.name} and the new rows must be read again, and "
            "cannot be. Put the files back, or open them all together."
        )
    size = new.options.sample or earlier.options.sample
    files = [*earlier.input.files, *new.input.files]
    return read_table(input_of(files, replace(earlier.options, sample=size)), progress=progress)
