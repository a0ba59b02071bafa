"""Runs a model's filters, formulas and summaries on a new file, and labels the rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Mask
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import plural
from kmeans_core.shape.frame import View
from kmeans_core.shape.join_notices import ALL_MATCH, refuse_no_match
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.working import Working, no_rows_pass
from kmeans_core.store.added_columns import free_stem
from kmeans_core.store.matching.columns import ModelReader
from kmeans_core.store.needed_joins import needed_tables
from kmeans_core.store.sample_rows import SampleRows
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.column_names import free_name, names_alike
from kmeans_core.tables.read import Batches
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts, to_numpy, whole
from kmeans_core.tables.write import Added

# A join that matches no row is refused only if the file has this many rows. Fewer may all be new
# to the joined table.
_FEWEST_UNMATCHED = 10

Labelled = tuple[Table, Added]
# A function that writes labelled batches and returns any notices.
Deliver = Callable[[Iterable[Labelled]], list[Notice]]
LabelFunction = Callable[[Table, Mask | None], Added]


def source_labelled(batches: Iterable[Table], working: Working, added: Added) -> Iterator[Labelled]:
    """Yield batches of a file's original rows, each with the cluster of the row that it became.

    A row that a filter or summary left out gets a note with the reason.
    """
    (reasons, why), places, start = working.reasons(), working.row_of_source, 0
    stem, *_, note = added
    notes = whole(added[note])
    texts = pa.concat_arrays([notes.dictionary, from_texts(why)])
    note_codes = np.append(to_numpy(notes.indices, -1), -1)
    for batch in batches:
        rows = slice(start, start := start + batch.n_rows)
        if start > len(places):
            # Skip rows beyond the expected number, but read on, since the reader may yet restart
            # the file.
            continue
        own = from_numpy(places[rows], places[rows] < 0)
        spread = {name: cells.take(own) for name, cells in added.items()}
        codes = np.where(
            reasons[rows] < 0, note_codes[places[rows]], reasons[rows] + len(notes.dictionary)
        )
        spread[note] = pa.DictionaryArray.from_arrays(
            from_numpy(codes.astype(np.int32), codes < 0), texts
        )
        free = free_stem(batch)
        yield batch, {free + name.removeprefix(stem): cells for name, cells in spread.items()}
    if start != len(places):
        raise UserError(f"{working.table.name} has changed since it was read. Open it again.")


class ShapedFile:
    """Runs a model's steps on a file in batches. Each call of `read` restarts the file."""

    def __init__(
        self,
        saved: SavedModel,
        read: Batches,
        watch: Callable[[Table], None],
        progress: Progress,
        lookups: Sequence[Lookup],
    ) -> None:
        """Set up the steps. `watch` is called with each batch of the columns that they read."""
        # `Replay` is imported late because it loads DuckDB and sqlglot.
        from kmeans_core.shape.stream import Replay

        self._saved, self._read, self._watch = saved, read, watch
        self._reader = ModelReader(saved, progress)
        self._replay = Replay(saved.shaping, progress, lookups)
        self._lookups = lookups
        self._n_computed = sum(len(step.new_columns()) for step in saved.shaping.steps)
        self._passed = 0
        # Notices about ids, without their buttons, since a saved model cannot be changed.
        self._about_ids: list[Notice] = []
        self._left_out = Counter[str]()

    def labelled(
        self, label: LabelFunction, sample: SampleRows | None, *, label_source: bool
    ) -> Iterator[Labelled]:
        """Yield labelled batches: of the steps' output or, with `label_source`, of the file."""
        # When labelling the file that the fit sampled, reuse the fit's end dates for "days since".
        # For any other file, find them in a first pass.
        if sample:
            self._replay.keep_last_days()
        else:
            self._replay.find_last_days(map(self._reader.source_columns_of, self._read()))
        if self._saved.shaping.summarises:
            working = self._replay.summarise(map(self._watched, self._read()))
            self._count(working)
            self._refuse_no_match(working.source_rows)
            self._about_ids = [replace(n, fixes=()) for n in working.notices if n.fixes]
            added = label(working.table, None)
            if label_source:
                yield from source_labelled(self._read(), working, added)
            else:
                yield working.table, added
            return
        for batch in self._read():
            yield from self._labelled_rows(batch, label, sample, label_source)
        if not self._passed and not label_source:
            raise no_rows_pass(batch.name, self._left_out.most_common(1)[0][0])
        self._refuse_no_match(self._passed)

    def notices(self) -> Iterator[Notice]:
        """Yield notices about left-out rows, ids and units. Call it after `labelled` ends."""
        for reason, count in self._left_out.items():
            if count:
                yield Notice("shaped-out", f"{reason} ({plural(count, 'row')}).")
        yield from self._about_ids
        yield from (notice for notice in self._replay.matches if notice.name != ALL_MATCH)
        yield from (notice for lookup in self._lookups for notice in lookup.notices)
        yield from self._replay.notices()
        yield from self._reader.notices

    def _refuse_no_match(self, n_rows: int) -> None:
        """Refuse a joined table that matched no row, as it is likely the wrong file."""
        if n_rows >= _FEWEST_UNMATCHED:
            refuse_no_match(self._replay.matches, needed_tables(self._saved))

    def _labelled_rows(
        self, batch: Table, label: LabelFunction, sample: SampleRows | None, label_source: bool
    ) -> Iterator[Labelled]:
        working = self._replay.run_batch(self._watched(batch))
        kept = working.row_of_source >= 0
        own = [View(column, None if kept.all() else kept).copied() for column in batch.columns]
        computed = working.table.columns[-self._n_computed :] if self._n_computed else ()
        made = [column.name for column in computed]
        # Drop columns that the steps compute: a file that was exported earlier already has them.
        others = [column for column in own if not names_alike(column.name, made)]
        set_aside = sample.set_aside_in(batch)[kept] if sample else None
        added = label(replace(batch, columns=(*others, *computed)), set_aside)
        self._count(working)
        if label_source:
            yield from source_labelled([batch], working, added)
            return
        taken = [column.name for column in own]
        for column in computed:
            taken.append(name := free_name(column.name, taken))
            own.append(replace(column, name=name, header=name))
        yield replace(batch, columns=tuple(own)), added

    def _watched(self, batch: Table) -> Table:
        table = self._reader.source_columns_of(batch)
        self._watch(table)
        return table

    def _count(self, working: Working) -> None:
        self._passed += working.table.n_rows
        for passage in working.passages:
            self._left_out[passage.reason] += int(np.count_nonzero(passage.stops))
