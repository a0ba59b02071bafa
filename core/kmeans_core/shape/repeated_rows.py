"""Offers to count once the rows that two files of a stack share."""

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
    """Yield the source's notices. That on shared rows gets a button which drops the later copies.

    It is left out once the steps remove those copies. A sample gets no button, since it shows
    only some of them.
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
