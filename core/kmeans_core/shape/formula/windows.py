"""Moves window functions out of aggregates and other windows, where SQL does not allow them."""

from collections.abc import Sequence

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node


def lift_windows(aggregates: Sequence[Node], group: Node) -> list[list[Node]]:
    """Replace each window in `aggregates` by a column, and return those columns' definitions.

    They come in layers, each of which may read the earlier ones. A query must compute them before
    it groups the rows. Each window is confined to the rows of one `group`.
    """
    names: dict[Node, str] = {}
    layers = []
    while windows := [each for node in aggregates for each in _innermost_windows(node)]:
        known = len(names)
        for window in windows:
            own = window.copy()
            own.set("partition_by", [group.copy(), *(own.args.get("partition_by") or [])])
            window.replace(exp.column(names.setdefault(own, f"km_window_{len(names)}")))
        layers.append([window.as_(name) for window, name in [*names.items()][known:]])
    return layers


def _innermost_windows(node: Node) -> list[Node]:
    return [each for each in node.find_all(exp.Window) if len([*each.find_all(exp.Window)]) == 1]
