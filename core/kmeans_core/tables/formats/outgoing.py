"""Defines the arguments of every format's writer: the target file and the batches of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from kmeans_core.base.progress import Progress
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.cells import Cells
from kmeans_core.tables.values.parse import Style

Sheets = Mapping[str, Sequence[Sequence[object]]]


@dataclass(frozen=True)
class Formatted:
    """Holds a number for a cell of `Sheets`, with the format code that shows it."""

    value: float
    code: str


@dataclass(frozen=True)
class Target:
    """Says which file to write, and with which options."""

    path: Path
    progress: Progress
    sheets: Sheets  # extra sheets for a workbook; read them only after the last batch
    guard_formulas: bool


@dataclass(frozen=True)
class Batch:
    """Holds a batch of the original rows for export, with the columns that the export adds."""

    table: Table
    added: Mapping[str, pa.Array]
    is_whole: bool  # whether this batch is the whole table
    sheet: str = "Data"  # the name of the batch's sheet, in a workbook

    @property
    def headers(self) -> list[str]:
        return [*(column.header for column in self.table.columns), *self.added]

    @property
    def columns(self) -> list[Cells]:
        added = (pa.chunked_array([cells]) for cells in self.added.values())
        return [*(column.cells for column in self.table.columns), *added]

    @property
    def styles(self) -> list[Style | None]:
        return [*(column.style for column in self.table.columns), *[None] * len(self.added)]

    def report(self, progress: Progress, row: int) -> None:
        """Report how much of a table is written. For a streamed file, its reader does that."""
        if self.is_whole:
            progress.report("Writing", row / self.table.n_rows)
        else:
            progress.check()
