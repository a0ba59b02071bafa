"""Cuts a deeply nested formula into parts that every database can parse.

SQL Server nests CASE ten deep and counts COALESCE and NULLIF as one. Older SQLite has a parser's
stack of fixed size, which about a dozen levels fill.
"""

from collections.abc import Callable

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node

_MOST_LEVELS = 3  # leaves room for the calls between them, and for the query around them


def flatten_nesting(formula: Node, as_helper: Callable[[Node], Node]) -> Node:
    """Return `formula`, changed in place, with what `as_helper` gives for each deep CASE.

    Only a whole CASE is taken out, so that a guard, as in `CASE WHEN x > 0 THEN LN(x) END`, stays
    with what it guards. A part that has an aggregate stays, since a helper belongs to one row.
    """
    levels: dict[int, int] = {}
    for node in reversed(list(formula.walk())):  # children before their parents
        below = max((levels[id(child)] for child in node.iter_expressions()), default=0)
        levels[id(node)] = below + isinstance(node, exp.Case | exp.Coalesce | exp.Nullif)
        is_deep = isinstance(node, exp.Case | exp.Coalesce) and levels[id(node)] >= _MOST_LEVELS
        if is_deep and node is not formula and not node.find(exp.AggFunc):
            levels[id(node.replace(as_helper(node.copy())))] = 0
    return formula
