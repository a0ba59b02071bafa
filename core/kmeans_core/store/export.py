"""Writes a result: the source's cells as they were, with the cluster columns."""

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
from kmeans_core.store.added_columns import added_columns
from kmeans_core.tables.formats.catalog import format_to_write
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import take
from kmeans_core.tables.write import Added, write_table


def export(
    result: Result,
    path: str | PathLike[str],
    *,
    rows: Ints | None = None,
    guard_formulas: bool = True,
    overwrite_source: bool = False,
    progress: Progress = SILENT,
) -> list[Notice]:
    """Write CSV, xlsx or Parquet, by the path's ending. A failure leaves an old file whole.

    `rows` are the rows of the result's table to write, in their order. Without them all are
    written, and where the result is of a sample, all rows of its file.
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
    if rows is None and table.source_rows and table.path:
        from kmeans_core.store.apply import apply_to_file
        from kmeans_core.store.sample_rows import SampleRows
        from kmeans_core.store.saved_model import SavedModel

        form.check_size(table.source_rows, len(table.columns))  # before a million rows are read
        all_rows = replace(table.options, sample=None)
        saved, sample = SavedModel.of(result), SampleRows(table, result.recipe.excluded_rows)
        applied = apply_to_file(saved, table.path, target, all_rows, sample=sample, **writing)
        return list(applied.notices)
    added = added_columns(table, result.prepared, result.assignment, result.names)
    if rows is not None:
        table, added = _only(np.asarray(rows, np.intp), table, added)
    return write_table(table, added, target, **writing)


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
