"""Defines what every format's reader receives (`Opening`) and returns (`Source`)."""

import errno
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import shortened
from kmeans_core.tables.formats.isolated import AllowancePassed
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import MIXED, as_mixed, narrowed


@dataclass(frozen=True)
class Opening:
    """Holds what a format's reader is given: an open file, and how to read it."""

    path: Path
    file: IO[bytes]
    options: ReadOptions
    progress: Progress
    cleanup: ExitStack  # resources to close when the reading ends, even by an error


@dataclass
class Source:
    """Holds the rows that a file's reader yields, and what it learns about the file as it reads."""

    name: str
    # Batches of rows, with columns named by their index. A later batch may have more columns than
    # an earlier one.
    grids: Iterator[pa.Table] = field(default_factory=lambda: iter(()))
    headers: Sequence[str] | None = None  # column names; None if they must be found in the rows
    # The `Style` fields that the file itself states, by column index.
    declared: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    found: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    hidden_sheets: tuple[str, ...] = ()  # the names of hidden sheets, which `sheets` lists too
    notices: list[Notice] = field(default_factory=list)
    fraction: float = 1.0  # the share of the file that has been read so far
    streams: bool = False  # whether all batches have the first batch's column types
    rows_skipped: int = 0  # rows of the file that come before the first batch

    def note(self, notice: Notice) -> None:
        """Add a notice, unless there is one of that name already."""
        if all(known.name != notice.name for known in self.notices):
            self.notices.append(notice)


def grid_of(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
    """Return an Arrow table (a *grid*) of these columns, which are named by their positions."""
    return pa.Table.from_arrays(list(columns), [str(place) for place in range(len(columns))])


def without_rows(grid: pa.Table, rows: Ints) -> pa.Table:
    keep = np.ones(grid.num_rows, bool)
    keep[rows] = False
    return grid.filter(from_numpy(keep))


def stacked(grids: Sequence[pa.Table]) -> pa.Table:
    """Concatenate tables of raw cells. A column whose types differ gets the type `MIXED`."""
    grids = _narrowed_where_typed(grids)
    varied = {each.name for grid in grids for each in grid.schema if each.type == MIXED}

    def widened(grid: pa.Table) -> pa.Table:
        for place, each in enumerate(grid.schema):
            if each.name in varied and each.type != MIXED:
                grid = grid.set_column(place, each.name, as_mixed(grid.column(place)))
        return grid

    return pa.concat_tables(map(widened, grids), promote_options="default")


def in_batches(grids: Iterable[pa.Table], least_bytes: float) -> Iterator[pa.Table]:
    """Yield the tables of raw cells joined into batches, each but the last of a minimum size."""
    held, size = [], 0
    for grid in grids:
        held.append(grid)
        size += grid.nbytes
        if size >= least_bytes:
            yield stacked(held)
            held, size = [], 0
    if held:
        yield stacked(held)


def _narrowed_where_typed(grids: Sequence[pa.Table]) -> list[pa.Table]:
    """Return the tables of raw cells with a number column's one mixed-type chunk made numbers.

    The chunk that held a sheet's header has mixed types, and would turn all the others into text.
    """
    result = list(grids)
    schemas = [grid.schema for grid in grids]
    if all(schema.equals(schemas[0]) for schema in schemas):
        return result
    for each in max(schemas, key=lambda schema: schema.types.count(pa.float64())):
        places = [(n, schema.get_field_index(each.name)) for n, schema in enumerate(schemas)]
        runs = [(n, at) for n, at in places if at >= 0 and schemas[n].field(at).type == MIXED]
        if each.type == pa.float64() and len(runs) == 1:
            ((n, at),) = runs
            if (cells := narrowed(grids[n].column(at))).type == each.type:
                result[n] = result[n].set_column(at, each.name, cells)
    return result


def unreadable(name: str, form: str, error: Exception) -> Exception:
    """Return the error to raise for a library's `error`. Not every refusal means damage."""
    if isinstance(error, MemoryError):
        return error
    # A failing disk is not a damaged file. EINVAL is damage: a seek to a corrupt offset.
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
        return UserError(f"{name} cannot be read: {error.strerror}.")
    if isinstance(error, pa.ArrowNotImplementedError):
        return UserError(
            f"{name} is damaged, or uses a part of {form} that cannot be read "
            f"({shortened(str(error), 100)}). Save it again, or as CSV."
        )
    if isinstance(error, AllowancePassed):
        return UserError(
            f"{name} took far more time or memory to read than its size explains. "
            "It may be damaged. Save it again, or as CSV."
        )
    return damaged(name, form)


def damaged(name: str, form: str) -> UserError:
    """Return the error for a file that is not a complete file of the format `form`."""
    return UserError(
        f"{name} is damaged or cut short: it is not a whole {form} file. Download or save it again."
    )
