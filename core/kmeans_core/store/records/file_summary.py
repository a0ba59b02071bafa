"""Stores a summary of a whole large file in a project that holds only a sample of its rows.

Without it, the project would open only while that file exists and is unchanged.
"""

import zipfile
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.records import BadRecord
from kmeans_core.shape.learned import Scales
from kmeans_core.shape.periods import Period
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import FileSummary, Passage
from kmeans_core.store.records import container
from kmeans_core.store.records.table import StoredTable, table_from_parts, table_to_parts
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy


@dataclass(frozen=True)
class StoredSummary:
    """Mirrors the JSON that describes a summary of a whole file."""

    steps: tuple[Step, ...]
    table: StoredTable
    counts: tuple[int, ...]
    reasons: tuple[str, ...]  # for each step that drops or groups rows, why it left rows out
    notices: tuple[Notice, ...]
    periods: tuple[Period, ...]
    scales: tuple[Scales, ...]
    # The summary made by an earlier step, whose tables are in the subfolder "earlier".
    earlier: "StoredSummary | None" = None


def write_summary(
    archive: zipfile.ZipFile, folder: str, summary: FileSummary, progress: Progress
) -> StoredSummary:
    """Write the summary's tables into the zip, and return its JSON record."""
    about, cells = table_to_parts(summary.table)
    container.write_archived_table(archive, f"{folder}/summary.parquet", cells, progress)
    for place, passage in enumerate(summary.passages):
        rows = {"to": from_numpy(passage.rows)}
        container.write_archived_table(archive, f"{folder}/passage-{place}.parquet", rows, progress)
    reasons = tuple(passage.reason for passage in summary.passages)
    return StoredSummary(
        summary.steps,
        about,
        summary.counts,
        reasons,
        summary.notices,
        summary.periods,
        summary.scales,
        write_summary(archive, f"{folder}/earlier", summary.earlier, progress)
        if summary.earlier
        else None,
    )


def read_summary(
    archive: zipfile.ZipFile, folder: str, stored: StoredSummary, progress: Progress
) -> FileSummary:
    """Read what `write_summary` wrote. Raise `BadRecord` if the parts disagree."""

    def part(name: str) -> pa.Table:
        return container.read_archived_table(archive, f"{folder}/{name}.parquet", progress)

    table = table_from_parts(stored.table, part("summary"))
    passages = tuple(
        Passage(to_numpy(part(f"passage-{place}").column(0)), reason)
        for place, reason in enumerate(stored.reasons)
    )
    passed = [int(np.count_nonzero(~passage.stops)) for passage in passages[:-1]]
    fits = passed == [len(passage.rows) for passage in passages[1:]]
    if not (passages and fits and passages[-1].rows.max(initial=-1) == table.n_rows - 1):
        raise BadRecord("summary: Its rows belong to another table")
    earlier = (
        read_summary(archive, f"{folder}/earlier", stored.earlier, progress)
        if stored.earlier
        else None
    )
    return FileSummary(
        stored.steps,
        table,
        stored.counts,
        passages,
        stored.notices,
        stored.periods,
        stored.scales,
        earlier,
    )
