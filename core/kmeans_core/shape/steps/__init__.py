"""The steps that shape a table, one kind a module.

A step holds plain text, so that a project or a command can repeat it. `stages` compiles and runs
it. This package loads neither DuckDB nor sqlglot.
"""

from collections.abc import Iterable

from kmeans_core.shape.steps.base import GroupKey
from kmeans_core.shape.steps.compute import Compute
from kmeans_core.shape.steps.filter import Filter
from kmeans_core.shape.steps.join import Join
from kmeans_core.shape.steps.scale_score import ScaleScore
from kmeans_core.shape.steps.summarise import Aggregate, Summarise
from kmeans_core.shape.steps.ticks import Ticks

__all__ = [
    "Aggregate",
    "Compute",
    "Filter",
    "GroupKey",
    "Join",
    "ScaleScore",
    "Step",
    "Summarise",
    "Ticks",
    "group_keys",
    "joins_in",
]

Step = Filter | Compute | Summarise | Join | Ticks | ScaleScore


def group_keys(steps: Iterable[Step]) -> list[GroupKey]:
    """Return the id column of each grouping step. The last is what a final row stands for."""
    return [key for step in steps if (key := step.group_key)]


def joins_in(steps: Iterable[Step]) -> list[Join]:
    """Return the steps that add another table's columns."""
    return [join for step in steps if (join := step.join)]
