"""Holds the table that the steps produce, and the map between its rows and the file's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.shape.learned import Scales, Shaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Table

ROWS_OF_DATABASE = (
    "Rows that the database picked have no lasting numbers. Filter by a column, or set them aside."
)


class NoRowsInSample(UserError):
    """Says that a preview has no rows to show, although the database may have some."""


@dataclass(frozen=True, eq=False)
class Passage:
    """Records where one step sent each row that reached it.

    `rows` is a filter's mask of kept rows, or a summary's group number for each row (-1 for none).
    """

    rows: Mask | Ints
    reason: str  # the note that an export gives each removed row

    @property
    def stops(self) -> Mask:
        """Return which rows the step removed."""
        return np.logical_not(self.rows) if self.rows.dtype == bool else self.rows < 0


def trace_rows(passages: Sequence[Passage], rows: int | Ints) -> Ints:
    """Return where the file's rows end up after all filters and groupings.

    `rows` counts or lists them. A row removed by the i-th of those steps, from 0, gets -1 - i.
    """
    places = rows.copy() if isinstance(rows, np.ndarray) else np.arange(rows, dtype=np.int32)
    for number, passage in enumerate(passages):
        onward = passage.rows
        if onward.dtype == bool:
            onward = np.where(onward, np.cumsum(onward, dtype=np.int32) - 1, -1)
        going = places >= 0
        reached = onward[places[going]]
        places[going] = np.where(reached < 0, -1 - number, reached)
    return places


@dataclass(frozen=True, eq=False)
class FileSummary:
    """The result of the steps up to the first summary, run on the whole file behind a sample.

    In a database, a filter also runs on all rows. The `table` may then be a sample again.
    """

    steps: tuple[Step, ...]
    table: Table
    counts: tuple[int, ...]
    passages: tuple[Passage, ...]
    notices: tuple[Notice, ...]
    periods: tuple[Period, ...]
    scales: tuple[Scales, ...]
    earlier: "FileSummary | None" = None  # the database's answer to an earlier step


@dataclass(frozen=True, eq=False)
class Working:
    """The table after all steps, with the record of how it came from the file's rows."""

    table: Table
    source_rows: int
    steps: tuple[Step, ...] = ()  # the steps as they were run, with suggested summaries written out
    counts: tuple[int, ...] = ()  # the number of rows after each step
    notices: tuple[Notice, ...] = ()
    shaping: Shaping = field(default_factory=Shaping)
    passages: tuple[Passage, ...] = ()
    file_summary: FileSummary | None = None
    kept: Shaping | None = None  # statistics from an earlier file, if the steps used them
    lookups: tuple[Lookup, ...] = ()  # the joined table of each step that joins one

    @property
    def of_whole_file(self) -> bool:
        """Return whether the steps ran on the whole file, and not on the sample that was opened."""
        return self.file_summary is not None

    @property
    def is_from_database(self) -> bool:
        """Return whether a database picked or made the rows, which then have no row numbers."""
        return self.of_whole_file and self.table.input.database is not None

    @property
    def row_of_source(self) -> Ints:
        """Return each original row's position after the steps, or -1 where a step removed it."""
        return np.maximum(trace_rows(self.passages, self.source_rows), -1)

    def sources_of(self, rows: Sequence[int] | Ints) -> Ints:
        """Return the original rows that went into these rows of the finished table."""
        # The extra last entry takes the index -1, of source rows that have no working row.
        chosen = np.zeros(self.table.n_rows + 1, bool)
        chosen[np.asarray(rows, np.intp)] = True
        return np.flatnonzero(chosen[self.row_of_source])

    def reasons(self) -> tuple[Ints, tuple[str, ...]]:
        """Return each original row's reason for removal as an index (-1 if kept), and the list."""
        codes = np.maximum(-1 - trace_rows(self.passages, self.source_rows), -1)
        return codes, tuple(passage.reason for passage in self.passages)


def no_rows_pass(file: str, reason: str) -> UserError:
    """Return the error for a new file of which a model's steps remove every row."""
    return UserError(f"No row of {file} gets through the model's steps. {reason}.")
