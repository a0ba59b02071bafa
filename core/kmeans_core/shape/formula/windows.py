"""Moves window functions out of aggregates, where SQL does not allow them."""

from collections.abc import Sequence

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node


def lift_windows(aggregates: Sequence[Node], group: Node) -> list[Node]:
    """Replace each window in `aggregates` by a column, and return those columns' definitions.

    A query must compute them before it groups the rows. Each window is confined to the rows of one
    `group`.
    """
    names: dict[Node, str] = {}
    for window in [each for node in aggregates for each in node.find_all(exp.Window)]:
        own = window.copy()
        own.set("partition_by", [group.copy(), *(own.args.get("partition_by") or [])])
        window.replace(exp.column(names.setdefault(own, f"km_window_{len(names)}")))
    return [window.as_(name) for window, name in names.items()]
