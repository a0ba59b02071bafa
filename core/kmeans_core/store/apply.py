"""Labels the rows of a file of any size with a saved model, a batch at a time."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from kmeans_core.base.arrays import Mask
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import join_names, percent, plural, shortened
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.run.usual_range import RangeCheck
from kmeans_core.store.added_columns import added_columns
from kmeans_core.store.joined_tables import JoinedFiles, lookups_for, tables_to_apply
from kmeans_core.store.matching.columns import ModelReader, doubts_settled
from kmeans_core.store.needed_joins import needed_tables, without_unused_joins
from kmeans_core.store.sample_rows import SampleRows
from kmeans_core.store.saved_model import SavedModel, largest_measurable
from kmeans_core.store.shaped_files import Deliver, Labelled, ShapedFile
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import File, Files, Input
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import Batches, read_batches, work_through_batches
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.write import Added, refuse_overwrite, write_batches

FAR_NOTE = "Far from every centre"
_MOST_REASONS_NAMED = 3
# Warn when at least this many rows, and this share of the labelled rows, are far from every centre.
_FEWEST_FAR, _MANY_FAR = 5, 0.2
# A column with no readable cell is refused once it has this many unreadable ones. Fewer may be
# typing errors.
_FEWEST_UNREADABLE = 10


@dataclass(frozen=True)
class Applied:
    """Reports how many rows of a new file each cluster got, beside its size in the fit."""

    rows: int
    sizes: tuple[int, ...]
    old_sizes: tuple[int, ...]
    names: tuple[str, ...]
    unplaced: int  # rows that got no cluster
    far: int  # labelled rows that lie far from every centre
    notices: tuple[Notice, ...]


def apply_to_file(
    saved: SavedModel,
    source: Input | Files,
    target: File,
    options: ReadOptions | None = None,
    *,
    guard_formulas: bool = True,
    overwrite_source: bool = False,
    label_source: bool = False,
    join: JoinedFiles = None,
    held: Mapping[str, Table] | None = None,
    progress: Progress = SILENT,
) -> Applied:
    """Label the rows of a file with a saved model's clusters, and write them to another file.

    If the model filters or summarises, the resulting table is written, unless `label_source` asks
    for the file's own rows. A failure leaves an existing `target` unchanged. A joined table comes
    from the files in `join`, or else from those `held` by a project.
    """
    source = input_of(source, options)
    joined, notices = tables_to_apply(saved, held or {}, source, join, progress)
    for table in () if overwrite_source else joined.values():
        refuse_overwrite(table.input.files, Path(target), "a file that is joined to the table")
    deliver = partial(
        write_batches,
        path=target,
        guard_formulas=guard_formulas,
        overwrite_source=overwrite_source,
        progress=progress,
    )
    # Join a table that the clusters do not depend on only if the user gave it, since the new file
    # may lack its key.
    asked_for = [name for name, table in joined.items() if table is not (held or {}).get(name)]
    saved = without_unused_joins(saved, [*asked_for, *needed_tables(saved)])
    applied = label_file(
        saved, source, deliver, label_source=label_source, joined=joined, progress=progress
    )
    return replace(applied, notices=(*notices, *applied.notices))


def label_file(
    saved: SavedModel,
    source: Input,
    deliver: Deliver,
    *,
    label_source: bool,
    sample: SampleRows | None = None,
    joined: Mapping[str, Table],
    progress: Progress = SILENT,
) -> Applied:
    """Label a file in batches, pass them to `deliver`, and return the counts.

    `deliver` is called again from the first row if the file must be reread with other options. Pass
    `sample` when exporting a result that was fitted on a sample of `source`.
    """
    if missing := [name for name in needed_tables(saved) if name not in joined]:
        raise UserError(
            f"The model joins {join_names(missing, 9)}, and a model file holds no table. "
            f"Give {'that file' if len(missing) == 1 else 'each'} with --join."
        )
    lookups = lookups_for(saved, joined, progress) if saved.joined else []

    def write(read: Batches) -> Applied:
        scorer = _Scorer(saved, progress)
        shaped = (
            ShapedFile(saved, read, scorer.watch, progress, lookups)
            if saved.shaping.steps
            else None
        )

        def labelled() -> Generator[Labelled]:
            if sample:
                sample.rewind()
            if shaped:
                yield from shaped.labelled(scorer.label, sample, label_source=label_source)
            else:
                for batch in read():
                    yield batch, scorer.label(batch, sample.set_aside_in(batch) if sample else None)
            if sample:
                sample.check_all_found()
            scorer.check_readable()

        with closing(_one_ahead(labelled())) as batches:
            written = deliver(batches)
        return Applied(
            scorer.rows,
            tuple(scorer.sizes.tolist()),
            saved.model.sizes,
            saved.model.names,
            scorer.rows - int(scorer.sizes.sum()),
            scorer.far,
            (*(shaped.notices() if shaped else ()), *scorer.notices(), *written),
        )

    return _read_as_fitted(write, saved, source, progress)


class _InDoubtError(Exception):
    """Signals that ambiguous cells, such as 1,250, were read differently than in the fit."""


def _read_as_fitted(
    write: Callable[[Batches], Applied],
    saved: SavedModel,
    source: Input,
    progress: Progress,
) -> Applied:
    """Call `write` on the file's batches, reading ambiguous numbers and dates as the fit did."""

    def in_one_pass(batches: Batches) -> Applied:
        def read() -> Iterator[Table]:
            for batch in batches():
                if doubts_settled(saved, batch) != source.options:
                    raise _InDoubtError
                yield batch

        return write(read)

    try:
        return work_through_batches(in_one_pass, source, progress)
    except _InDoubtError:
        # The first batch can be read in several ways, as with 01/02/2024. Later rows may settle
        # that, so survey the whole file before using the fit's options.
        settled = doubts_settled(saved, next(read_batches(source, progress)))
    return write(lambda: read_batches(source.with_options(settled), progress))


def _one_ahead(batches: Generator[Labelled]) -> Generator[Labelled]:
    """Yield the batches, preparing the next on a thread while the caller handles this one."""
    with closing(batches), ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while batch := coming.result():
            coming = thread.submit(next, batches, None)
            yield batch


class _Scorer:
    """Labels batches with a model, and counts the sizes and problems to report at the end."""

    def __init__(self, saved: SavedModel, progress: Progress) -> None:
        self._saved, self._progress = saved, progress
        self._reader = ModelReader(saved, progress)
        self.rows = self.far = self._source_rows = 0
        self.sizes = np.zeros(saved.model.k, np.int64)
        self._far_out = np.zeros(sum(step.width for step in saved.model.preparation.steps))
        self._reasons = Counter[str]()  # how often each note explains a row without a cluster
        self._remarks = Counter[str]()  # how often each note appears on a labelled row
        self._strays = Counter[str]()  # the number of unreadable cells in each column
        self._first_strays: dict[str, str] = {}  # each column's first unreadable cell and its row
        self._with_values = set[str]()  # the columns in which some cell could be read
        self._file_notices: tuple[Notice, ...] = ()
        self._levels = [RangeCheck(column.name, column.usual_range) for column in saved.columns]

    def label(self, batch: Table, set_aside: Mask | None = None) -> Added:
        model, progress = self._saved.model, self._progress
        table = self._reader.columns_of(batch)
        prepared = model.preparation.apply(table, self._left_out(table, set_aside), progress)
        prepared, assignment = model.place(prepared, progress)
        far = self._saved.far(prepared.points, assignment)

        self._count_notes(prepared.notes)
        for level, column in zip(self._levels, table.columns, strict=True):
            level.add(column)
        self._count_strays(table.columns, self.rows)
        self._file_notices = (*self._reader.notices, *batch.notices)
        self.rows += batch.n_rows
        self.far += int(far.sum())
        self._far_out += np.abs(prepared.points[far]).sum(axis=0)
        self.sizes += np.bincount(assignment.labels, minlength=model.k)

        prepared.notes.add(prepared.for_all_rows(far, False), FAR_NOTE)
        return added_columns(batch, prepared, assignment, model.names)

    def watch(self, source: Table) -> None:
        """Count the unreadable cells in the columns that the model's filters and formulas read.

        Columns that are also clustered on are skipped, because `label` counts those.
        """
        saved = self._saved
        later = set() if saved.shaping.summarises else {column.name for column in saved.columns}
        self._count_strays([c for c in source.columns if c.name not in later], self._source_rows)
        self._source_rows += source.n_rows

    def check_readable(self) -> None:
        """Refuse the file if a column has many unreadable cells and no readable one.

        Otherwise every row would be placed without that column, and the run would seem to succeed.
        """
        for name, count in self._strays.items():
            if count >= _FEWEST_UNREADABLE and name not in self._with_values:
                raise UserError(
                    f"No cell of {name} could be read as in the fit, starting with "
                    f"{self._first_strays[name]}. Write it as the fitted file did, or fit again."
                )

    def notices(self) -> Iterator[Notice]:
        levels = {level.name: notice for level in self._levels if (notice := level.notice())}
        if self.far >= max(_FEWEST_FAR, _MANY_FAR * self.sizes.sum()):
            spans = self._saved.model.preparation.spans
            cause = max(spans, key=lambda name: self._far_out[spans[name]].max())
            text = (
                f"{percent(self.far / self.sizes.sum())} of the placed rows lie far from every "
                f"centre, most of all in {cause}. Check its unit, or fit again."
            )
            yield Notice("many-far", text)
            # This column was just named in a notice, so drop its notice about unusual values.
            levels.pop(cause, None)
        yield from levels.values()
        if self._reasons:
            rows = plural(self._reasons.total(), "row")
            yield Notice("unplaced", f"No cluster for {rows}: {_commonest(self._reasons)}.")
        if self._remarks:
            rows = plural(self._remarks.total(), "row")
            yield Notice("assumed", f"{rows} placed with a note: {_commonest(self._remarks)}.")
        if self._strays:
            first = next(iter(self._first_strays.values()))
            text = (
                f"{plural(self._strays.total(), 'cell')} could not be read and counted as "
                f"missing: {_commonest(self._strays)}. The first is {first}."
            )
            yield Notice("stray-cells", text)
        yield from self._file_notices

    def _left_out(self, table: Table, set_aside: Mask | None) -> RowNotes:
        notes = RowNotes(table.n_rows)
        if set_aside is not None:
            notes.leave_out(set_aside, "set aside")
        for step, column in zip(self._saved.model.preparation.steps, table.columns, strict=True):
            if isinstance(step, NumberStep):
                too_large = np.abs(numbers_of(column)) > largest_measurable(step)
                notes.leave_out(too_large, f"{step.name} is too large to measure")
        return notes

    def _count_notes(self, notes: RowNotes) -> None:
        counts = np.bincount(notes.codes + 1, minlength=len(notes.notes) + 1)[1:].tolist()
        for note, count in zip(notes.notes, counts, strict=True):
            if count:
                (self._reasons if note.left_out else self._remarks)[note.words] += count

    def _count_strays(self, columns: Sequence[Column], start: int) -> None:
        for column in columns:
            if len(rows := column.strays()):
                cell, row = shortened(column.texts(rows[:1])[0]), start + rows[0] + 1
                self._first_strays.setdefault(column.name, f'"{cell}" in row {row:,}')
                self._strays[column.name] += len(rows)
            if column.numbers is not None and column.missing < len(column.cells):
                self._with_values.add(column.name)


def _commonest(counts: Counter[str]) -> str:
    named = [f"{text} ({count:,})" for text, count in counts.most_common(_MOST_REASONS_NAMED)]
    return "; ".join(named + ["and others"] * (len(counts) > len(named)))
