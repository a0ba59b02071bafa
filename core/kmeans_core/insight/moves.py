"""Matches the rows of two files by an id, and counts who went from which cluster to which."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural, shortened
from kmeans_core.tables.ids import IdRule, shared_codes
from kmeans_core.tables.table import Table

NO_CLUSTER, ABSENT = -1, -2  # special labels: the row was left out, or is not in that file


@dataclass(frozen=True, eq=False)
class Moves:
    """Records how rows moved between clusters from an earlier file to a new one.

    Clusters count from 0. `NO_CLUSTER` and `ABSENT` are negative, so they index the last two rows
    and columns of `counts`.
    """

    previous: Ints  # the earlier cluster of each row of the new file
    current: Ints  # the present cluster of each row of the new file
    earlier: Ints  # the cluster of each row of the earlier file
    gone_rows: Ints  # the earlier rows that the new file lacks
    # The number of rows for each earlier and present cluster; shape (earlier k + 2, k + 2).
    counts: Ints
    stays: Mask  # marks the cells of `counts` whose two clusters are the same one

    @classmethod
    def of(cls, places: Ints, earlier: Ints, current: Ints, same: Mask) -> "Moves":
        """Count the rows that went from each cluster of an earlier file to each of a new one.

        `places` has each new row's index among the earlier rows, or -1. `same[i, j]` says whether
        earlier cluster i is present cluster j.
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
        """Return the number of rows that have a cluster in both files."""
        return int(self.counts[:ABSENT, :ABSENT].sum())

    @property
    def moved(self) -> int:
        return self.in_both - int(self.counts[self.stays].sum())

    @property
    def movers(self) -> Ints:
        """Return the new file's rows that went from one cluster to another."""
        in_both = (self.previous >= 0) & (self.current >= 0)
        return np.flatnonzero(in_both & ~self.stays[self.previous, self.current])

    def rows(self, start: int, end: int) -> Ints:
        """Return the rows that went from cluster `start` to cluster `end`.

        They are rows of the earlier file if `end` is `ABSENT`, and otherwise of the new file.
        """
        if end == ABSENT:
            return self.gone_rows[self.earlier[self.gone_rows] == start]
        return np.flatnonzero((self.previous == start) & (self.current == end))

    def leavers(self, start: int) -> Ints:
        """Return the new file's rows that were in cluster `start` and no longer are."""
        return np.flatnonzero((self.previous == start) & ~self.stays[start, self.current])


def matched_rows(earlier: Table, later: Table, name: str, rule: IdRule) -> Ints:
    """Return each later row's index among the earlier rows, or -1 if its id is new or missing."""
    old, new = shared_codes([earlier.column(name), later.column(name)], rule)
    for table, own in (earlier, old), (later, new):
        _refuse_repeats(table, name, own)
    places = np.full(max(old.max(), new.max()) + 2, -1)
    places[old] = np.arange(len(old))
    places[-1] = -1
    return places[new]


def _refuse_repeats(table: Table, name: str, codes: Ints) -> None:
    uses = np.bincount(codes + 1)
    uses[0] = 0
    if not (repeated := int(np.count_nonzero(uses > 1))):
        return
    rows = np.flatnonzero(codes == codes[np.argmax(uses[codes + 1] > 1)])
    example = shortened(table.column(name).texts(rows[:1])[0])
    raise UserError(
        f'{name} repeats in {table.name}: "{example}" is in rows {rows[0] + 1:,} and '
        f"{rows[1] + 1:,} ({plural(repeated, 'repeated value')} in all). "
        "Remove the repeats, or match the rows by another column."
    )
