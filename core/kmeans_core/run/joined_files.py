"""Reads the files that are joined to the main table, and adds them to the cache of tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Step
from kmeans_core.tables.formats.catalog import format_named
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table
from kmeans_core.tables.table import Table


def read_to_join(input: Input, progress: Progress = SILENT) -> Table:
    """Return all rows of a table to join. Its name has the sheet's, if the file has several."""
    table = read_table(input.all_rows(), progress=progress)
    if len(table.sheets) > 1 and not input.database and (sheet := table.reading.sheet):
        name = Path(table.name)
        return replace(table, name=f"{name.stem} {sheet}{name.suffix}")
    return table


def with_files_read(
    tables: WorkingTables, steps: Sequence[Step], progress: Progress = SILENT
) -> tuple[Step, ...]:
    """Read each file to be joined, and return the steps with table names in place of paths."""
    known = set(tables.joined)

    def read(step: Step) -> Step:
        if not (join := step.join) or join.table in known:
            return step
        input = _input_named(join.table, join.sheet, tables.source)
        name = tables.add_joined(read_to_join(input, progress))
        return structs.replace(
            join, table=name, sheet=None if input.database else input.options.sheet
        )

    return tuple(map(read, steps))


def _input_named(name: str, sheet: str | None, source: Table) -> Input:
    """Return the file of this name, or else that table of the source's database or workbook."""
    path = Path(name)
    may_be_table = source.input.database and not (path.exists() or format_named(path))
    if not path.is_file() and (name in source.sheets or may_be_table):
        return source.input.other_sheet(name)
    return input_of(name, ReadOptions(sheet=sheet))
