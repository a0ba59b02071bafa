"""Offers to remove the duplicates of rows that occur in two of the stacked files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.shape.selection import selection_condition
from kmeans_core.shape.steps import Filter, Step
from kmeans_core.shape.working import Passage, trace_rows
from kmeans_core.tables.stacking.shared_rows import SHARED_ROWS
from kmeans_core.tables.table import Table


def with_count_once_button(
    source: Table, steps: Sequence[Step], passages: Sequence[Passage]
) -> Iterator[Notice]:
    """Yield the notices from reading, adding a button to the one on rows that two files share.

    The button drops the later copies, and the notice is left out once the steps remove them. A
    sample gets no button, since it shows only some of them.
    """
    for notice in source.notices:
        # A notice that has its button came with rows cut from a working table, as for a trial.
        if notice.name != SHARED_ROWS or source.source_rows or notice.fixes:
            yield notice
            continue
        rows = np.array(notice.rows, np.intp)
        if (trace_rows(passages, rows) >= 0).any():
            first = Filter(selection_condition(rows, keep=False))
            fix = Fix("Count them once", "recipe", {"steps": (first, *steps)})
            yield replace(notice, fixes=(fix,))
