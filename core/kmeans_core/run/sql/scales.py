"""Writes as SQL the means, deviations and cut points that `zscore` and `ntile` learned."""

from collections.abc import Callable

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case, double
from kmeans_core.run.sql.ids import as_number_key
from kmeans_core.run.sql.nodes import is_null
from kmeans_core.shape.formula.context import ScalingCall
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.terms import join_balanced, slot
from kmeans_core.shape.learned import CutPoints, GroupScales
from kmeans_core.tables.ids import IdRule


def group_figure(
    call: ScalingCall, scales: GroupScales, is_mean: bool, is_whole_id: Callable[[str], bool]
) -> Node:
    """Return a formula for the mean, or else the standard deviation, of a row's group."""
    inputs = [
        Placeholder("number", key.name)
        if _goes_by_value(field, key.rule) or is_whole_id(key.name)
        else key
        for field, key in zip(call.groups, call.keys, strict=True)
    ]

    def is_in(keys: tuple[str, ...]) -> Node:
        pairs = zip(inputs, keys, strict=True)
        return join_balanced(exp.And, [slot(it).eq(_key_literal(it, key)) for it, key in pairs])

    values, overall = (scales.means, scales.mean) if is_mean else (scales.spreads, scales.spread)
    if not inputs:
        return double(values[0])
    branches = [(is_null(slot(each)), exp.null()) for each in inputs]
    branches += [(is_in(k), double(v)) for k, v in zip(scales.keys, values, strict=True)]
    return case(branches, double(overall))


def band_of(value: Node, points: CutPoints) -> Node:
    """Return SQL for the band that a value falls in."""
    pairs = zip(points.cuts, points.bands, strict=False)
    below = [(value.copy() < double(cut), double(band)) for cut, band in pairs]
    return case(below, double(points.bands[-1]))


def _goes_by_value(field: Field, rule: IdRule) -> bool:
    return field.kind != "text" and (rule == "loose" or field.kind == "date" or field.computed)


def _key_literal(column: Placeholder, key: str) -> Node:
    """Return an SQL literal for the value that identifies one group of a grouped `zscore`."""
    if column.view == "number":
        return double(float(key))
    return exp.Literal.string(as_number_key(key) if column.rule == "number" else key)
