"""Pieces of SQL that both formulas and scoring queries are built from. This loads sqlglot."""

import re
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

from sqlglot import exp, parse_one
from sqlglot.generator import Generator

from kmeans_core.base.sql_dialects import Dialect

Node = Any  # a node of a sqlglot expression tree
SOURCE = "source"  # a query's name for the table that it reads


def quoted(name: str) -> Node:
    return exp.to_identifier(name, quoted=True)


def table_path(parts: Sequence[str]) -> Node:
    """Return a table's name, such as "sales"."customers", from its parts."""
    return reduce(lambda schema, name: exp.Dot(this=schema, expression=name), map(quoted, parts))


def source_table(table: Node) -> Node:
    """Return a table or a subquery for a FROM clause, under the alias that columns refer to."""
    return exp.Table(this=table.copy(), alias=exp.TableAlias(this=quoted(SOURCE)))


def cell(name: str) -> Node:
    """Return a reference to a column of the table that the query reads."""
    # Qualify the column with its table. Otherwise SQLite would read an unknown quoted name as a
    # string.
    return exp.column(quoted(name), quoted(SOURCE))


def verbatim(sql: str) -> Node:
    """Return a node that sqlglot's pretty printer writes as exactly this SQL.

    sqlglot would indent its lines, also inside a text, unless they end in its own marker.
    """
    return exp.Var(this=sql.replace("\n", Generator.SENTINEL_LINE_BREAK))


def double(value: float) -> Node:
    """Return a floating-point literal.

    It always has an exponent, or some databases would read it as a decimal and round it otherwise.
    """
    digits = repr(abs(float(value)))
    literal = exp.Literal(this=digits if "e" in digits else f"{digits}e0", is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def text(value: str, dialect: Dialect) -> Node:
    """Return a literal that the database reads as exactly `value`."""
    if dialect.national_literals:
        return exp.National(this=value)
    if dialect.expands_variables and "${" in value:
        parts = re.split(r"(?<=\$)(?=\{)", value)
        return exp.Concat(expressions=[exp.Literal.string(part) for part in parts])
    return exp.Literal.string(value)


def case(branches: Sequence[tuple[Node, Node]], otherwise: Node = None, *, of: Node = None) -> Node:
    """Return a SQL CASE expression from pairs of a test and a result. `of` makes it CASE x WHEN."""
    if not branches:
        return otherwise or exp.null()
    ifs = [exp.If(this=test.copy(), true=answer.copy()) for test, answer in branches]
    return exp.Case(this=of and of.copy(), ifs=ifs, default=otherwise and otherwise.copy())


def filled_in(template: str, x: Node, syntax: str | None = None, **others: Node) -> Node:
    """Parse a SQL template, and replace its variables, such as x, by copies of these expressions.

    The template must be our own text, and never a user's.
    """
    nodes = {"x": x, **others}
    return _parsed(template, syntax).transform(
        lambda node: nodes[node.name].copy() if isinstance(node, exp.Column) else node
    )


@cache
def _parsed(template: str, syntax: str | None) -> Node:
    return parse_one(template, dialect=syntax)
