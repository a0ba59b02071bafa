"""The table that steps leave, and the way back from it to the source's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.shape.learned import GroupScales, Shaping
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class Passage:
    """Where one step sent its rows: a filter's mask, or each row's group with -1 for none."""

    rows: Mask | Ints
    reason: str  # why a row went nowhere

    @property
    def stops(self) -> Mask:
        return np.logical_not(self.rows) if self.rows.dtype == bool else self.rows < 0


def trace_rows(passages: Sequence[Passage], n_rows: int) -> Ints:
    """Each row's place after all the passages, or -1 less the number of the one that stopped it."""
    places = np.arange(n_rows, dtype=np.int32)
    for number, passage in enumerate(passages):
        onward = passage.rows
        if onward.dtype == bool:
            onward = np.where(onward, np.cumsum(onward, dtype=np.int32) - 1, -1)
        going = places >= 0
        places[going] = np.where(onward < 0, -1 - number, onward)[places[going]]
    return places


@dataclass(frozen=True, eq=False)
class FileSummary:
    """What the steps up to a summary made of a whole file, of which the source is a sample."""

    steps: tuple[Step, ...]
    table: Table
    counts: tuple[int, ...]
    passages: tuple[Passage, ...]
    notices: tuple[Notice, ...]
    periods: tuple[Period, ...]
    scales: tuple[GroupScales, ...]


@dataclass(frozen=True, eq=False)
class Working:
    table: Table
    source_rows: int
    steps: tuple[Step, ...] = ()  # as they were run, with any suggested summaries written out
    counts: tuple[int, ...] = ()  # the rows after each step
    notices: tuple[Notice, ...] = ()
    shaping: Shaping = field(default_factory=Shaping)
    passages: tuple[Passage, ...] = ()
    file_summary: FileSummary | None = None
    kept: Shaping | None = None  # what the steps learned from an earlier file, and used here

    @property
    def of_whole_file(self) -> bool:
        """Whether the source rows are those of the file, and not of the sample that was opened."""
        return self.file_summary is not None

    @property
    def row_of_source(self) -> Ints:
        """The working row of each source row, and -1 where it has none."""
        return np.maximum(trace_rows(self.passages, self.source_rows), -1)

    def sources_of(self, rows: Sequence[int] | Ints) -> Ints:
        """The source rows that went into these working rows."""
        chosen = np.zeros(self.table.n_rows + 1, bool)  # the last place is for "no working row"
        chosen[np.asarray(rows, np.intp)] = True
        return np.flatnonzero(chosen[self.row_of_source])

    def reasons(self) -> tuple[Ints, tuple[str, ...]]:
        """For each source row, the number of its reason for having no working row, or -1."""
        codes = np.maximum(-1 - trace_rows(self.passages, self.source_rows), -1)
        return codes, tuple(passage.reason for passage in self.passages)


def no_rows_pass(file: str, reason: str) -> UserError:
    return UserError(f"No row of {file} gets through the model's steps. {reason}.")
