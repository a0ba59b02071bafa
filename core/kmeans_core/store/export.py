"""Writes a result: the source's cells as they were, with the cluster columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.prepare.defaults.advice import ROLES_WITHOUT_A_MEAN, advise_alone
from kmeans_core.recipe.words import describe_settings
from kmeans_core.run.result import Result
from kmeans_core.shape.selection import selection_in
from kmeans_core.shape.steps import Filter
from kmeans_core.store.added_columns import result_columns
from kmeans_core.store.shaped_files import Labelled, source_labelled
from kmeans_core.tables.formats.catalog import format_to_write
from kmeans_core.tables.read import read_batches
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import take
from kmeans_core.tables.write import Added, write_batches, write_table


def export(
    result: Result,
    path: str | PathLike[str],
    *,
    rows: Ints | None = None,
    label_source: bool = False,
    row_scores: bool = False,
    guard_formulas: bool = True,
    overwrite_source: bool = False,
    progress: Progress = SILENT,
) -> list[Notice]:
    """Write CSV, xlsx or Parquet, by the path's ending. A failure leaves an old file whole.

    `rows` are the rows of the result's table to write, in their order. Without them all are
    written, and where the result is of a sample, all rows of its file. `label_source` writes the
    source's rows in place of the working table's, each with its cluster or the reason for none.
    """
    table, target = result.table, Path(path)
    form = format_to_write(target)
    writing: dict[str, Any] = {
        "sheets": {"Centres": _centres(result), "Settings": _settings(result)}
        if form.has_sheets
        else {},
        "guard_formulas": guard_formulas,
        "overwrite_source": overwrite_source,
        "progress": progress,
    }
    selections = [selection_in(s.condition) for s in result.recipe.steps if isinstance(s, Filter)]
    only_selected = any(selection and selection.keep for selection in selections)
    if rows is None and table.source_rows and table.path and not only_selected:
        from kmeans_core.store.apply import apply_to_file
        from kmeans_core.store.sample_rows import SampleRows
        from kmeans_core.store.saved_model import SavedModel

        if row_scores:
            raise UserError(
                "Only the sample's rows have a separation. Export without it, or open all rows."
            )
        form.check_size(table.source_rows, len(table.columns))  # before a million rows are read
        all_rows = replace(table.options, sample=None)
        aside = result.working.sources_of(result.recipe.excluded_rows).tolist()
        for selection in filter(None, selections):
            aside += np.flatnonzero(selection.mask(result.source.n_rows)).tolist()
        saved, sample = SavedModel.of(result), SampleRows(result.source, sorted({*aside}))
        applied = apply_to_file(
            saved, table.path, target, all_rows, sample=sample, label_source=label_source, **writing
        )
        return list(applied.notices)
    added = result_columns(result, row_scores=row_scores, progress=progress)
    if label_source and result.recipe.steps:
        return write_batches(_source_rows(result, added, rows, progress), target, **writing)
    if rows is not None:
        table, added = _only(np.asarray(rows, np.intp), table, added)
    return write_table(table, added, target, **writing)


def _source_rows(
    result: Result, added: Added, rows: Ints | None, progress: Progress
) -> Iterator[Labelled]:
    """With `rows`, only the source rows that went into those."""
    source, working, start = result.source, result.working, 0
    batches: Iterable[Table] = [source]
    if working.of_whole_file and source.path:
        batches = read_batches(source.path, replace(source.options, sample=None), progress)
    chosen = None if rows is None else working.sources_of(rows)
    for batch, cells in source_labelled(batches, working, added):
        if chosen is None:
            yield batch, cells
        elif len(here := chosen[(chosen >= start) & (chosen < start + batch.n_rows)] - start):
            yield _only(here, batch, cells)
        start += batch.n_rows


def _only(rows: Ints, table: Table, added: Added) -> tuple[Table, dict[str, pa.Array]]:
    if not len(rows):
        raise UserError("There are no rows to export. Choose some.")
    columns = (replace(c, cells=pa.chunked_array([take(c.cells, rows)])) for c in table.columns)
    places = from_numpy(rows)
    taken = {name: cells.take(places) for name, cells in added.items()}
    return replace(table, columns=tuple(columns)), taken


def _centres(result: Result) -> list[list[object]]:
    sizes = [*result.sizes, result.rows_used]
    rows: list[list[object]] = [
        ["Cluster", *range(1, result.k + 1), None],
        ["Name", *result.names, "All rows"],
        ["Rows", *sizes],
        ["Share", *result.shares, 1.0],
    ]
    used = {choice.name for choice in result.recipe.used}
    for column in sorted(result.table.columns, key=lambda column: column.name not in used):
        if column.numbers is None:
            continue
        if column.name not in used and advise_alone(column).role in ROLES_WITHOUT_A_MEAN:
            continue
        means = result.groups.means(column.numbers).tolist()
        cells = (value_text(column, mean) if column.kind == "date" else mean for mean in means)
        label = f"Mean {column.name}" + ("" if column.name in used else " (not used)")
        rows.append(
            [label, *(None if np.isnan(m) else c for m, c in zip(means, cells, strict=True))]
        )
    return rows


def _settings(result: Result) -> list[list[object]]:
    settings: list[list[object]] = [[*pair] for pair in describe_settings(result.recipe).items()]
    return [
        ["Setting", "Value"],
        ["Source", result.table.name],
        *settings,
        ["Rows used", result.rows_used],
        ["Rows left out", result.table.n_rows - result.rows_used],
        ["Cost", result.cost],
    ]
