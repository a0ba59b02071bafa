"""Reads the files that `Join` steps name, and hands them to the cache of working tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Step
from kmeans_core.tables.inputs import Input, input_of
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import read_table
from kmeans_core.tables.table import Table


def read_to_join(input: Input, progress: Progress = SILENT) -> Table:
    """Return all rows of a table to join. Its name has the sheet's, if the file has several."""
    table = read_table(input.all_rows(), progress=progress)
    if len(table.sheets) > 1 and (sheet := table.reading.sheet):
        name = Path(table.name)
        return replace(table, name=f"{name.stem} {sheet}{name.suffix}")
    return table


def with_files_read(
    tables: WorkingTables, steps: Sequence[Step], progress: Progress = SILENT
) -> tuple[Step, ...]:
    """Read each file that a step joins, and return the steps with the tables' names for paths."""
    known = set(tables.joined)

    def read(step: Step) -> Step:
        if not (join := step.join) or join.table in known:
            return step
        table = read_to_join(input_of(join.table, ReadOptions(sheet=join.sheet)), progress)
        return structs.replace(join, table=tables.add_joined(table))

    return tuple(map(read, steps))
