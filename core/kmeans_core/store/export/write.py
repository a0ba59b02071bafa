"""Exports a result: the source's cells unchanged, followed by the cluster columns."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.atomic import AtomicWriter, atomic_write, atomic_writes, check_writable
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names
from kmeans_core.run.new_data.changes import moves_of
from kmeans_core.run.result import Result
from kmeans_core.shape.selection import Selection
from kmeans_core.store.added_columns import result_columns
from kmeans_core.store.export import lists
from kmeans_core.store.export.summary_sheets import summary_sheets
from kmeans_core.store.overwriting import protect_sources
from kmeans_core.store.shaped_files import Deliver, Labelled, source_labelled
from kmeans_core.tables.formats.catalog import format_to_write
from kmeans_core.tables.formats.text.write_csv import FORMULAS_GUARDED
from kmeans_core.tables.read import work_through_batches
from kmeans_core.tables.table import Table
from kmeans_core.tables.write import Added, Sheets, write_batches, write_sheets


class WouldOverwriteLists(UserError):
    """Signals that an export would replace existing files of single clusters.

    Ask the user, then export again with `overwrite_lists`.
    """


class _NoRowsError(UserError):
    def __init__(self) -> None:
        super().__init__("There are no rows to export. Choose some.")


@dataclass(frozen=True, eq=False)
class ExportOptions:
    """Says what an export writes. The defaults give every row and column in one file."""

    # The rows of the result's table to write, in this order. None writes all rows; for a result
    # fitted on a sample, that means all rows of the sampled file.
    rows: Ints | None = None
    only_cluster: Sequence[int] = ()  # numbers of the clusters to write, counted from 1
    only_moved: bool = False  # whether to write only the rows that new data put in another cluster
    keep_columns: Sequence[str] = ()
    # Whether each cluster gets its own sheet, or its own file if the format has no sheets.
    split_by_cluster: bool = False
    separate_files: bool = False  # whether each cluster gets a file, even in a format with sheets
    # Whether to write the file's own rows, in place of the rows after filters and summaries.
    label_source: bool = False
    row_scores: bool = False  # whether to add each row's separation and second-nearest cluster
    guard_formulas: bool = True
    overwrite_source: bool = False
    overwrite_lists: bool = False


@dataclass(frozen=True)
class Exported:
    """Reports which files an export wrote, and its notices."""

    rows: dict[Path, int]  # the number of rows written to each file
    notices: list[Notice]


def export(
    result: Result, path: str | PathLike[str], *, progress: Progress = SILENT, **options: Any
) -> list[Notice]:
    """Write the labelled rows to `path`, in the format of its extension, and return notices.

    `options` are the fields of `ExportOptions`. A failure leaves existing files unchanged.
    """
    return write_export(result, Path(path), ExportOptions(**options), progress).notices


def write_export(
    result: Result, path: Path, options: ExportOptions, progress: Progress = SILENT
) -> Exported:
    """Export like `export`, and also return which files were written with how many rows."""
    for number in options.only_cluster:
        if number not in range(1, result.k + 1):
            raise UserError(f"There is no cluster {number}. Give a number from 1 to {result.k}.")
    if options.only_moved:
        options = _for_movers(result, options)
    job, has_sheets = _Export(result, options, progress), format_to_write(path).has_sheets
    if options.separate_files or (options.split_by_cluster and not has_sheets):
        notices = job.to_files(path)
    elif options.split_by_cluster:
        notices = job.to_sheets(path)
    else:
        notices = job.to_file(path, options.only_cluster)
    return Exported(job.rows_written, list({notice.text: notice for notice in notices}.values()))


def _for_movers(result: Result, options: ExportOptions) -> ExportOptions:
    """Return the export options, limited to rows that changed cluster since the earlier file."""
    if (moves := moves_of(result)) is None:
        raise UserError("To list who moved, take new data and match its rows by an id.")
    rows = moves.movers if options.rows is None else np.intersect1d(options.rows, moves.movers)
    if not len(rows):
        raise UserError("No row changed cluster, so there is no list of who moved.")
    return replace(options, rows=rows)


class _Export:
    def __init__(self, result: Result, options: ExportOptions, progress: Progress) -> None:
        self._result, self._options, self._progress = result, options, progress
        self._numbers = sorted({*options.only_cluster}) or [
            *range(1, result.k + 1),
            lists.NO_CLUSTER_NUMBER,
        ]
        self.rows_written: dict[Path, int] = {}

    def to_file(
        self, path: Path, clusters: Sequence[int], replace_file: AtomicWriter = atomic_write
    ) -> list[Notice]:
        self._protect_sources(path)
        form, options = format_to_write(path), self._options

        def fitted_to_file(batches: Iterable[Labelled]) -> Iterator[Labelled]:
            if clusters:
                batches = lists.not_empty(lists.only_clusters(clusters, b) for b in batches)
            n_rows = 0
            for batch in batches:
                n_rows, code = n_rows + batch[0].n_rows, next(iter(batch[1]))
                batch = self._chosen_columns(batch)
                if form.has_labels:
                    batch = lists.with_coded_clusters(code, self._result.names, batch)
                yield batch
            if not n_rows:
                raise _NoRowsError
            self.rows_written[path] = n_rows

        # Refuse a file that is too large for the format now, before spending time on reading it.
        if self._reads_whole_file and not clusters:
            form.check_size(self._result.table.source_rows or 0, len(self._result.table.columns))
        return self._deliver(
            lambda batches: write_batches(
                fitted_to_file(batches),
                path,
                sheets=self._further_sheets() if form.has_sheets and not clusters else {},
                guard_formulas=options.guard_formulas,
                overwrite_source=options.overwrite_source,
                replace_file=replace_file,
                progress=self._progress,
            )
        )

    def to_files(self, path: Path) -> list[Notice]:
        """Write a file for each cluster. If one fails, none is written.

        A source that was sampled is read once for each cluster, so that it need not fit in memory.
        """
        titles = {number: lists.list_title(number, self._result.names) for number in self._numbers}
        files = {number: lists.file_beside(path, title) for number, title in titles.items()}
        there = [file.name for file in files.values() if os.path.lexists(file)]
        if there and not self._options.overwrite_lists:
            raise WouldOverwriteLists(f"The folder has {join_names(there)} already.")
        for file in files.values():
            check_writable(file)
        notices = []
        with atomic_writes() as replace_file:
            for number, file in files.items():
                with suppress(_NoRowsError):
                    notices += self.to_file(file, [number], replace_file)
        if not self.rows_written:
            raise _NoRowsError
        if stale := lists.other_lists_beside(path, self.rows_written):
            text = (
                f"The folder also has {join_names(stale, len(stale))}, which this export did not "
                "write. Delete any that are from earlier clusters, or rows will be in two lists."
            )
            notices.append(Notice("earlier-lists", text))
        # Each file reports how many of its cells were escaped as formulas. Replace those notices by
        # one without a count.
        return [FORMULAS_GUARDED if n.name == FORMULAS_GUARDED.name else n for n in notices]

    def to_sheets(self, path: Path) -> list[Notice]:
        self._protect_sources(path)

        def deliver(batches: Iterable[Labelled]) -> list[Notice]:
            parts: dict[int, list[Labelled]] = {number: [] for number in self._numbers}
            sizes = dict.fromkeys(parts, 0)
            for batch in batches:
                numbers, batch = lists.cluster_numbers(batch), self._chosen_columns(batch)
                for number, own in parts.items():
                    if len(rows := np.flatnonzero(numbers == number)):
                        own.append(lists.only_rows(rows, batch))
                        sizes[number] += len(rows)
                        format_to_write(path).check_size(sizes[number], len(batch[0].columns))
            if not any(sizes.values()):
                raise _NoRowsError
            self.rows_written[path] = sum(sizes.values())
            names = self._result.names
            return write_sheets(
                (
                    (lists.list_title(n, names), *lists.concatenate_batches(own))
                    for n, own in parts.items()
                    if own
                ),
                path,
                sheets={} if self._options.only_cluster else self._further_sheets(),
                overwrite_source=self._options.overwrite_source,
                progress=self._progress,
            )

        return self._deliver(deliver)

    def _protect_sources(self, path: Path) -> None:
        if not self._options.overwrite_source:
            protect_sources(self._result, path)

    def _chosen_columns(self, batch: Labelled) -> Labelled:
        wanted, previous = self._options.keep_columns, self._options.only_moved
        return lists.only_columns(wanted, batch, with_previous=previous) if wanted else batch

    def _further_sheets(self) -> Sheets:
        """Return the sheets of means and settings, or none if only some rows or columns are wanted.

        Those sheets would reveal figures of the rows and columns that were left out.
        """
        if self._options.keep_columns or self._options.rows is not None:
            return {}
        return summary_sheets(self._result)

    @cached_property
    def _selections(self) -> list[Selection]:
        return [step.selection for step in self._result.recipe.steps if step.selection]

    @property
    def _reads_whole_file(self) -> bool:
        table, only_selected = self._result.table, any(s.keep for s in self._selections)
        is_sample = bool(table.source_rows and table.input.is_external)
        return is_sample and self._options.rows is None and not only_selected

    @cached_property
    def _added(self) -> Added:
        scores = self._options.row_scores
        return result_columns(self._result, row_scores=scores, progress=self._progress)

    def _deliver(self, deliver: Deliver) -> list[Notice]:
        """Pass the labelled rows to `deliver`, from memory or by rereading the source file."""
        result, rows = self._result, self._options.rows
        if self._reads_whole_file:
            return self._deliver_whole_file(deliver)
        if self._options.label_source and result.recipe.steps:
            return self._deliver_source_rows(deliver)
        batch = result.table, self._added
        return deliver(
            [batch if rows is None else lists.only_rows(np.asarray(rows, np.intp), batch)]
        )

    def _deliver_whole_file(self, deliver: Deliver) -> list[Notice]:
        from kmeans_core.store.apply import label_file
        from kmeans_core.store.sample_rows import SampleRows
        from kmeans_core.store.saved_model import SavedModel

        result, table = self._result, self._result.table
        if self._options.row_scores:
            raise UserError(
                "Only the sample's rows have a separation. Export without it, or open all rows."
            )
        aside, sample = (
            result.working.sources_of(result.recipe.excluded_rows).tolist(),
            result.source,
        )
        if result.working.is_from_database:
            is_picked = self._options.rows is not None or result.recipe.moves
            if is_picked or (aside and result.working.shaping.summarises):
                raise UserError(
                    "The database's rows get their labels from the model, which knows nothing of "
                    "rows picked, moved or set aside by hand. Export the clustered table instead."
                )
            own, aside = {column.name for column in sample.columns}, [*result.recipe.excluded_rows]
            sample = replace(
                table, columns=tuple(c for c in table.columns if c.name in own or not aside)
            )
        for selection in self._selections:
            aside += np.flatnonzero(selection.mask(result.source.n_rows)).tolist()
        applied = label_file(
            SavedModel.of(result),
            table.input.all_rows(),
            deliver,
            label_source=self._options.label_source,
            joined=result.working_tables.joined,
            sample=SampleRows(sample, sorted({*aside})),
            progress=self._progress,
        )
        return list(applied.notices)

    def _deliver_source_rows(self, deliver: Deliver) -> list[Notice]:
        source = self._result.source
        if self._result.working.is_from_database:
            return self._deliver_whole_file(deliver)
        if not (self._result.working.of_whole_file and source.input.is_external):
            return deliver(self._source_rows([source]))
        return work_through_batches(
            lambda read: deliver(self._source_rows(read())),
            source.input.all_rows(),
            self._progress,
        )

    def _source_rows(self, batches: Iterable[Table]) -> Iterator[Labelled]:
        """Yield the file's original rows with their clusters, only those behind any chosen rows."""
        working, start = self._result.working, 0
        chosen = None if self._options.rows is None else working.sources_of(self._options.rows)
        for batch in source_labelled(batches, working, self._added):
            end = start + batch[0].n_rows
            if chosen is None:
                yield batch
            elif len(here := chosen[(chosen >= start) & (chosen < end)] - start):
                yield lists.only_rows(here, batch)
            start = end
