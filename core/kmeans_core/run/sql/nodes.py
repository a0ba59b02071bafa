"""Builds SQL arithmetic that means the same in every dialect. Arguments are copied, not shared."""

from collections.abc import Callable, Sequence
from functools import reduce

from sqlglot import exp

from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, double

_MOST_ARGUMENTS = 100  # databases limit a function's arguments and an expression's depth


def minus(node: Node, value: float) -> Node:
    operator = exp.Sub if value >= 0 else exp.Add
    return operator(this=node.copy(), expression=double(abs(value)))


def times(node: Node, other: Node) -> Node:
    first = node.copy() if isinstance(node, exp.Column) else exp.paren(node)
    return exp.Mul(this=first, expression=other.copy())


def divided_by(node: Node, other: Node) -> Node:
    """Return SQL for `node / other`. `node` must be a double, to avoid integer division."""
    return exp.Div(this=exp.paren(node), expression=other.copy(), typed=True)


def squared(node: Node) -> Node:
    return exp.Pow(this=node.copy(), expression=exp.Literal.number(2))


def is_null(node: Node) -> Node:
    return node.is_(exp.null())


def total(terms: Sequence[Node]) -> Node:
    """Return SQL for the sum of the terms, grouped so that databases can parse it."""
    return _in_groups(lambda some: exp.Paren(this=_joined(exp.Add, some)), terms)


def any_of(tests: Sequence[Node]) -> Node:
    return _in_groups(lambda some: exp.Paren(this=_joined(exp.Or, some)), tests)


def least(values: Sequence[Node], dialect: Dialect) -> Node:
    """Return SQL for the smallest of the values.

    sqlglot's own LEAST is avoided: it adds a NULL test for each value, and some versions drop
    values.
    """

    def smallest(some: Sequence[Node]) -> Node:
        return exp.Anonymous(this=dialect.least, expressions=some) if len(some) > 1 else some[0]

    return _in_groups(smallest, values)


def _joined(operator: type[exp.Binary], nodes: Sequence[Node]) -> Node:
    return reduce(lambda first, second: operator(this=first, expression=second), nodes)


def _in_groups(combine: Callable[[Sequence[Node]], Node], nodes: Sequence[Node]) -> Node:
    starts = range(0, len(nodes), _MOST_ARGUMENTS)
    groups = [combine([n.copy() for n in nodes[at : at + _MOST_ARGUMENTS]]) for at in starts]
    return groups[0] if len(groups) == 1 else _in_groups(combine, groups)
