"""Matches the rows of two files by an id, and counts who went from which cluster to which."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import counted, shortened
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy
from kmeans_core.tables.values.cells import as_text, is_blank, pieces

NO_CLUSTER, ABSENT = -1, -2  # in place of a cluster: the row was left out, or is not in that file
_EXACT_BELOW = 2.0**53  # larger whole numbers share a float with their neighbours


@dataclass(frozen=True, eq=False)
class Moves:
    """Clusters count from 0, and `NO_CLUSTER` and `ABSENT` index `counts` from its end."""

    previous: Ints  # for each new row, its earlier cluster
    current: Ints  # for each new row, its cluster
    earlier: Ints  # for each earlier row, its earlier cluster
    gone_rows: Ints  # the earlier rows that the new file lacks
    counts: Ints  # (earlier k + 2, k + 2): from, to
    stays: Mask  # of the same shape: the pairs that are one cluster, whatever their numbers

    @classmethod
    def of(cls, places: Ints, earlier: Ints, current: Ints, same: Mask) -> "Moves":
        """`places` has each new row's place among the earlier rows, or -1.

        `same` says, for each earlier and each present cluster, whether they are one.
        """
        previous = np.append(earlier, ABSENT)[places].astype(np.int32)
        is_gone = np.ones(len(earlier) + 1, bool)
        is_gone[places] = False
        gone_rows = np.flatnonzero(is_gone[:-1])
        stays = np.pad(same, (0, 2))
        height, width = stays.shape
        cells = (previous % height).astype(np.intp) * width + current % width
        counts = np.bincount(cells, minlength=height * width).reshape(height, width)
        counts[:, ABSENT] = np.bincount(earlier[gone_rows] % height, minlength=height)
        return cls(previous, current, earlier, gone_rows, counts, stays)

    @property
    def new(self) -> int:
        return int(self.counts[ABSENT].sum())

    @property
    def gone(self) -> int:
        return len(self.gone_rows)

    @property
    def in_both(self) -> int:
        """The rows that have a cluster in both files."""
        return int(self.counts[:ABSENT, :ABSENT].sum())

    @property
    def moved(self) -> int:
        return self.in_both - int(self.counts[self.stays].sum())

    def rows(self, start: int, end: int) -> Ints:
        """The rows of one count: the earlier file's if `end` is `ABSENT`, or else the new one's."""
        if end == ABSENT:
            return self.gone_rows[self.earlier[self.gone_rows] == start]
        return np.flatnonzero((self.previous == start) & (self.current == end))

    def leavers(self, start: int) -> Ints:
        """The new file's rows that were in this cluster, and now are in another or in none."""
        return np.flatnonzero((self.previous == start) & ~self.stays[start, self.current])


def matched_rows(earlier: Table, later: Table, name: str) -> Ints:
    """Each later row's place among the earlier rows. It is -1 for a new id, and for a blank one."""
    old, new = id_codes(earlier.column(name), later.column(name))
    for table, own in (earlier, old), (later, new):
        _refuse_repeats(table, name, own)
    places = np.full(max(old.max(), new.max()) + 2, -1)
    places[old] = np.arange(len(old))
    places[-1] = -1
    return places[new]


def id_codes(earlier: Column, later: Column) -> tuple[Ints, Ints]:
    """For the rows of both, numbers that are equal for the same id, and -1 for a blank."""
    old, new = _keys(earlier, later)
    encoded = pa.chunked_array([*old.chunks, *new.chunks], old.type).dictionary_encode()
    codes = np.concatenate([to_numpy(chunk.indices, -1) for chunk in encoded.chunks])
    return codes[: len(old)], codes[len(old) :]


def _keys(earlier: Column, later: Column) -> list[pa.ChunkedArray]:
    """Values that are equal for the same id, and null for none."""
    columns = earlier, later
    numbers = [column.numbers for column in columns]
    if earlier.kind == later.kind and all(map(_are_exact, columns)):
        return [pa.chunked_array([from_numpy(n, np.isnan(n))]) for n in numbers if n is not None]

    def key(cells: pa.Array) -> pa.Array:
        texts = pc.utf8_trim_whitespace(as_text(cells))
        if earlier.kind != later.kind:  # a spreadsheet saves the id 007 as 7 or as 7.0
            texts = pc.replace_substring_regex(texts, r"^0*(\d+)(?:\.0+)?$", r"\1")
        return texts.take(from_numpy(np.arange(len(texts)), is_blank(texts)))

    return [
        pa.chunked_array([key(cells) for _, cells in pieces(column.cells)], pa.string())
        for column in columns
    ]


def _are_exact(column: Column) -> bool:
    numbers = column.numbers
    if numbers is None or len(column.strays()):
        return False
    return not (np.abs(numbers) >= _EXACT_BELOW).any()


def _refuse_repeats(table: Table, name: str, codes: Ints) -> None:
    uses = np.bincount(codes + 1)
    uses[0] = 0
    if not (repeated := int(np.count_nonzero(uses > 1))):
        return
    rows = np.flatnonzero(codes == codes[np.argmax(uses[codes + 1] > 1)])
    example = shortened(table.column(name).texts(rows[:1])[0])
    raise UserError(
        f'{name} repeats in {table.name}: "{example}" is in rows {rows[0] + 1:,} and '
        f"{rows[1] + 1:,} ({counted(repeated, 'repeated value')} in all). "
        "Remove the repeats, or match the rows by another column."
    )
