"""Offers to make one row per customer when ids repeat. It loads neither DuckDB nor sqlglot."""

from collections.abc import Sequence

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.steps import Step, Summarise, group_keys
from kmeans_core.shape.suggest import repeating_id, suggested_summaries
from kmeans_core.tables.table import Table


def suggested_summary(table: Table, per: str, progress: Progress = SILENT) -> Summarise:
    """Return the step that makes one row per `per`, with the default summaries."""
    return Summarise(per, suggested_summaries(Frame.of(table.columns), per, progress))


def summary_offer(
    table: Table, steps: Sequence[Step], progress: Progress = SILENT
) -> Notice | None:
    """Return a notice that offers a summary if ids repeat in `table`, the result of `steps`."""
    if group_keys(steps):
        return None
    if (found := repeating_id(table, progress)) is None:
        return None
    per, count = found
    step = suggested_summary(table, per, progress)
    text = (
        f"{per} repeats: these {table.n_rows:,} rows have {count:,} different ones. "
        f"Each row is clustered by itself, so one {per} can fall into several clusters."
    )
    changes = {"steps": (*steps, step)}
    return Notice("repeating-id", text, (Fix(step.label(), "recipe", changes),))
