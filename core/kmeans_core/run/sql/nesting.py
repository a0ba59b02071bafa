"""Splits a deeply nested formula into parts that every database can parse.

SQL Server allows ten levels of CASE, and counts COALESCE and NULLIF as CASE. Older SQLite overflows
its parser at about a dozen levels.
"""

from collections.abc import Callable

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node

# The deepest nesting of CASE allowed, which leaves room for other calls and the outer query.
_MOST_LEVELS = 3


def flatten_nesting(formula: Node, as_helper: Callable[[Node], Node]) -> Node:
    """Replace each deeply nested CASE in `formula` by the column that `as_helper` makes of it.

    Only a whole CASE is moved, so that a guard, as in `CASE WHEN x > 0 THEN LN(x) END`, stays with
    what it guards. A CASE with an aggregate is not moved, since a helper column is computed row by
    row.
    """
    levels: dict[int, int] = {}
    for node in reversed(list(formula.walk())):  # visit children before their parents
        below = max((levels[id(child)] for child in node.iter_expressions()), default=0)
        levels[id(node)] = below + isinstance(node, exp.Case | exp.Coalesce | exp.Nullif)
        is_deep = isinstance(node, exp.Case | exp.Coalesce) and levels[id(node)] >= _MOST_LEVELS
        if is_deep and node is not formula and not node.find(exp.AggFunc):
            levels[id(node.replace(as_helper(node.copy())))] = 0
    return formula
