"""Exports a table: the original cells as they were, then the added columns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path

import pyarrow as pa

from kmeans_core.base.atomic import AtomicWriter, atomic_write
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.tables.formats.catalog import format_to_write
from kmeans_core.tables.formats.outgoing import Batch, Sheets, Target
from kmeans_core.tables.table import Table

Added = Mapping[str, pa.Array]
_SOURCE_ROLE = "the file that the table came from"


class WouldOverwriteSource(UserError):
    """Says that an export would overwrite a file that the data came from. Ask the user first."""


def write_table(
    table: Table,
    added: Added,
    path: str | PathLike[str],
    *,
    sheets: Sheets | None = None,
    guard_formulas: bool = True,
    overwrite_source: bool = False,
    progress: Progress = SILENT,
) -> list[Notice]:
    """Write a table in the format of the path's extension. `sheets` adds sheets to a workbook."""
    return write_batches(
        [(table, added)],
        path,
        sheets=sheets,
        guard_formulas=guard_formulas,
        overwrite_source=overwrite_source,
        progress=progress,
    )


def write_batches(
    batches: Iterable[tuple[Table, Added]],
    path: str | PathLike[str],
    *,
    sheets: Sheets | None = None,
    guard_formulas: bool = True,
    overwrite_source: bool = False,
    progress: Progress = SILENT,
    replace_file: AtomicWriter = atomic_write,
) -> list[Notice]:
    """Write like `write_table`, a batch at a time. `sheets` is read after the last batch."""

    def marked() -> Iterator[Batch]:
        remaining = iter(batches)
        ahead = list(islice(remaining, 2))
        is_whole = len(ahead) == 1
        for table, added in chain((ahead.pop(0) for _ in range(len(ahead))), remaining):
            yield Batch(table, added, is_whole)

    target = Target(Path(path), progress, {} if sheets is None else sheets, guard_formulas)
    return _write(marked(), target, overwrite_source, replace_file)


def write_sheets(
    tables: Iterable[tuple[str, Table, Added]],
    path: str | PathLike[str],
    *,
    sheets: Sheets | None = None,
    overwrite_source: bool = False,
    progress: Progress = SILENT,
) -> list[Notice]:
    """Write each table to its own sheet of one workbook, under a valid and distinct name."""
    target = Target(Path(path), progress, {} if sheets is None else sheets, guard_formulas=True)
    if not format_to_write(target.path).has_sheets:
        raise UserError(f"{target.path.name} cannot hold sheets. Give a name that ends in .xlsx.")
    batches = (Batch(table, added, True, name) for name, table, added in tables)
    return _write(batches, target, overwrite_source, atomic_write)


def _write(
    batches: Iterable[Batch], target: Target, overwrite_source: bool, replace_file: AtomicWriter
) -> list[Notice]:
    form = format_to_write(target.path)
    notices: list[Notice] = []

    def checked() -> Iterator[Batch]:
        for place, batch in enumerate(batches):
            if place == 0 and not overwrite_source:
                refuse_overwrite(batch.table.input.files, target.path)
            if place == 0 and not form.has_labels:
                notices.extend(_labels_notice(batch.table))
            yield batch

    assert form.write
    with replace_file(target.path) as temporary:
        written = form.write(checked(), replace(target, path=temporary))
        target.progress.check()
    return written + notices


def refuse_overwrite(sources: Iterable[Path], target: Path, role: str = _SOURCE_ROLE) -> None:
    """Raise an error if writing `target` would overwrite one of the files that were read."""
    resolved = Path(os.path.realpath(target))  # follow links, as `atomic_write` does
    if resolved.exists() and any(each.exists() and each.samefile(resolved) for each in sources):
        raise WouldOverwriteSource(
            f"{target.name} is {role}. Choose another name, or confirm that it is to be replaced."
        )


def _labels_notice(table: Table) -> list[Notice]:
    names = [column.name for column in table.columns if column.style.labels]
    text = f"The codes of {join_names(names)} were written as the source has them, without labels."
    return [Notice("codes-written", text)] if names else []
