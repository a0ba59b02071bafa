"""Describes the prepared array to the methods: each column's kind, levels and position."""

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.methods.columns import Columns, PointColumn
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.tables.table import Table

_POOLED_LEVEL = "Other"
_ROWS_CHECKED = 1_000  # the number of rows examined to recognise dummy variables


def describe_columns(table: Table, preparation: Preparation, points: Floats) -> Columns:
    """Return a description of each column that `preparation` made `points` from.

    A table may come with a category already spread over dummy variables. Those count as one
    category, whose levels are their names.
    """
    in_batteries = {name for battery in preparation.rules.batteries for name in battery}
    columns = []
    for step in preparation.steps:
        start = preparation.spans[step.name].start
        if isinstance(step, CategoryStep):
            levels = (*step.levels, _POOLED_LEVEL)[: step.width]
            columns.append(PointColumn(step.name, "category", start, levels))
        elif (words := table.column(step.name).style.order) or step.name in in_batteries:
            columns.append(PointColumn(step.name, "rating", start, tuple(words), step.factor))
        else:
            # A longitude that is measured on the globe becomes two prepared columns.
            starts = range(start, start + step.width)
            columns += [PointColumn(step.name, "number", at, factor=step.factor) for at in starts]
    return _join_dummies(columns, points[sample_rows(len(points), _ROWS_CHECKED)])


def _join_dummies(columns: list[PointColumn], sample: Floats) -> Columns:
    """Make one category of each run of two-valued columns that has exactly one yes in each row."""
    if not len(sample):
        return tuple(columns)
    yes = sample > sample.min(axis=0)
    two_valued = (~yes | (sample == sample.max(axis=0))).all(axis=0)
    is_flag = [column.kind == "number" and two_valued[column.start] for column in columns]
    joined, first = [], 0
    while first < len(columns):
        end, covered = first + 1, yes[:, columns[first].start]
        while end < len(columns) and is_flag[first] and is_flag[end]:
            if (covered & yes[:, columns[end].start]).any():
                break
            end, covered = end + 1, covered | yes[:, columns[end].start]
        # If every row is yes in exactly one of these columns, they are one category's dummy
        # variables.
        if covered.all():
            names = tuple(column.name for column in columns[first:end])
            joined.append(PointColumn(names[0], "category", columns[first].start, names))
            first = end
        else:
            joined.append(columns[first])
            first += 1
    return tuple(joined)
