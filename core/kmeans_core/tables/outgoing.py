"""What the writer of each format is handed."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from kmeans_core.progress import Progress
from kmeans_core.tables.table import Table

_AT_ONCE = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Batch:
    """Rows of the source, with the columns that the export adds to them."""

    table: Table
    added: Mapping[str, pa.Array]
    is_whole: bool  # the only batch of its file

    @property
    def headers(self) -> list[str]:
        return [*(column.header for column in self.table.columns), *self.added]

    @property
    def columns(self) -> list[pa.ChunkedArray]:
        added = (pa.chunked_array([cells]) for cells in self.added.values())
        return [*(column.cells for column in self.table.columns), *added]

    def report(self, progress: Progress, row: int) -> None:
        """In a stream, only the reader knows how far the work is."""
        if self.is_whole:
            progress.report("Writing", row / self.table.n_rows)
        else:
            progress.check()


def groups_of(windows: Iterable[slice]) -> Iterator[list[slice]]:
    """As many windows at a time as there are cores to work on them."""
    remaining = iter(windows)
    while group := list(islice(remaining, _AT_ONCE)):
        yield group
