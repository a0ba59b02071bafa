"""Small pieces of SQL that mean the same in every dialect. A piece copies the pieces in it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from sqlglot import exp

Node = Any  # a sqlglot expression

SOURCE = "source"
_MOST_ARGUMENTS = 100  # databases limit a function's arguments and an expression's depth


def quoted(name: str) -> Node:
    return exp.to_identifier(name, quoted=True)


def cell(name: str) -> Node:
    # Without its table, SQLite would read the name of a column that is not there as a string.
    return exp.column(quoted(name), quoted(SOURCE))


def double(value: float) -> Node:
    """With an exponent, or some databases would read it as a decimal and round it otherwise."""
    digits = repr(abs(float(value)))
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def text(value: str, dialect: str) -> Node:
    if dialect == "tsql":  # a plain literal would lose what the database's code page lacks
        return exp.National(this=value)
    if dialect == "spark" and "${" in value:  # Spark fills in ${…} even between quotes
        parts = re.split(r"(?<=\$)(?=\{)", value)
        return exp.Concat(expressions=[exp.Literal.string(part) for part in parts])
    return exp.Literal.string(value)


def minus(node: Node, value: float) -> Node:
    operator = exp.Sub if value >= 0 else exp.Add
    return operator(this=node.copy(), expression=double(abs(value)))


def times(node: Node, other: Node) -> Node:
    return exp.Mul(this=exp.paren(node), expression=other.copy())


def case(branches: Sequence[tuple[Node, Node]], otherwise: Node = None, *, of: Node = None) -> Node:
    if not branches:
        return otherwise or exp.null()
    ifs = [exp.If(this=test.copy(), true=answer.copy()) for test, answer in branches]
    return exp.Case(this=of and of.copy(), ifs=ifs, default=otherwise and otherwise.copy())


def total(terms: Sequence[Node]) -> Node:
    def add(some: Sequence[Node]) -> Node:
        return exp.Paren(this=reduce(lambda a, b: exp.Add(this=a, expression=b), some))

    return _in_groups(add, terms)


def cheapest(costs: Mapping[int, Node], dialect: str) -> Node:
    """The key of the lowest cost, and of several such the first."""
    number = exp.Literal.number
    if dialect not in ("duckdb", "spark"):
        *others, last = ((cost, number(key)) for key, cost in costs.items())
        return case(others, last[1], of=_least(list(costs.values())))
    # These two would work out that CASE's minimum again for each branch, but they can order tuples.
    row = "ROW" if dialect == "duckdb" else "STRUCT"
    lowest = _least(
        [
            exp.Anonymous(this=row, expressions=[cost, number(place), number(key)])
            for place, (key, cost) in enumerate(costs.items())
        ]
    )
    if dialect == "duckdb":
        return exp.Anonymous(this="STRUCT_EXTRACT", expressions=[lowest, number(3)])
    return exp.Dot(this=lowest, expression=exp.to_identifier("col3"))


def _least(values: Sequence[Node]) -> Node:
    def smallest(some: Sequence[Node]) -> Node:
        return exp.Least(this=some[0], expressions=some[1:]) if len(some) > 1 else some[0]

    return _in_groups(smallest, values)


def _in_groups(combine: Callable[[Sequence[Node]], Node], nodes: Sequence[Node]) -> Node:
    starts = range(0, len(nodes), _MOST_ARGUMENTS)
    groups = [combine([n.copy() for n in nodes[at : at + _MOST_ARGUMENTS]]) for at in starts]
    return groups[0] if len(groups) == 1 else _in_groups(combine, groups)
