"""Learns the figures of `zscore` and `ntile` from all rows of a database's table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.run.pushdown.whole_table import CANNOT_RUN, WholeTable, numbers_in
from kmeans_core.shape.formula.context import ScalingCall
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.terms import slot
from kmeans_core.shape.frame import View
from kmeans_core.shape.learned import Scales
from kmeans_core.shape.running.computed import computed_column
from kmeans_core.shape.running.group_scaling import crossed, learn_scales
from kmeans_core.shape.running.quantile_bands import learn_cut_points
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.state import ShapeState
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases.columns import plain_values


def learn_in_database(table: WholeTable, before: ShapeState, runner: Runner) -> list[Notice]:
    """Fetch the means, deviations or cut points that the last step needs from the database.

    If that fails, they are computed from the sample, and a notice that says so is returned.
    """
    calls = before.plan.context.scalings
    for index in range(len(runner.scales), len(calls)):
        try:
            scales = _learned(table, before, runner, calls[index])
        except CANNOT_RUN:
            scales = None
        if scales is None:
            runner.learn_from(before.frame)
            step = before.plan.steps[-1].label()
            text = f"The means or cut points of “{step}” come from the sample, not from all rows."
            return [Notice("scales-of-sample", text)]
        runner.scales[index] = scales
    return []


def _learned(
    table: WholeTable, before: ShapeState, runner: Runner, call: ScalingCall
) -> Scales | None:
    """Fetch a `zscore`'s means and deviations or an `ntile`'s cut points, or None if too many."""
    keys = [
        slot(Placeholder("text" if f.kind == "text" else "number", f.name)) for f in call.groups
    ]
    with table.writer(before.plan, len(before.plan.stages) - 1, runner) as (connection, writer):
        query = writer.by_value([call.value]) if call.n_bands else writer.by_value(keys, call.value)
        columns = plain_values(connection.answer(query.limit(limits.DATABASE_VALUES + 1)))
    if len(columns[0]) > limits.DATABASE_VALUES:
        return None
    if call.n_bands:
        return learn_cut_points(numbers_in(columns[0]), call.n_bands, numbers_in(columns[1]))

    def ids(field: Field, key: Placeholder, values: pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
        column = before.frame.views[field.name].column
        column = (
            replace(column, cells=values)
            if field.kind == "text"
            else computed_column(field, values)
        )
        return View(column).ids(key.rule, table.progress)

    rows, means, stdevs = map(numbers_in, columns[len(keys) :])
    codes, names = crossed([*map(ids, call.groups, call.keys, columns)], len(rows))
    # Stand in for each group by two points that have its mean and variance. The app may count
    # several of the database's groups as one, and pools them from these points.
    reach = np.nan_to_num(stdevs) * np.sqrt(1 - 1 / np.maximum(rows, 1))
    points = np.concatenate([means - reach, means + reach])
    return learn_scales(points, (np.tile(codes, 2), names), np.tile(rows / 2, 2))
