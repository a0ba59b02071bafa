"""The way in: a source table after its steps."""

from collections.abc import Sequence

from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table


def run_steps(
    source: Table, steps: Sequence[Step], progress: Progress = SILENT, kept: Shaping | None = None
) -> Working:
    """Return the source after the steps. Recent answers are remembered, with their first steps.

    With `kept`, the steps use what they learned from an earlier file, as a model's steps do.
    """
    if not steps:
        return Working(source, source.n_rows)
    from kmeans_core.shape.stepping import working_after  # loads DuckDB and sqlglot

    return working_after(source, tuple(steps), progress, kept)
