"""Restricts an aggregate to some of a group's rows, as SQL's FILTER clause does where it exists."""

from typing import NamedTuple

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.terms import fill_sql


class Rows(NamedTuple):
    """The rows of each group that an aggregate is restricted to, as a SQL condition."""

    test: Node  # SQL that is true for these rows
    key: Node  # SQL that has one value in all of these rows, and that value in no other row


def confined(aggregate: Node, rows: Rows) -> Node:
    """Return a copy of a compiled aggregate that sees only these rows."""
    holder = exp.Paren(this=aggregate.copy())
    for window in [*holder.find_all(exp.Window)]:
        window.set("partition_by", [rows.key.copy(), *(window.args.get("partition_by") or [])])
    for call in [
        call for call in holder.find_all(exp.AggFunc) if not call.find_ancestor(exp.Window)
    ]:
        value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        counted = exp.Literal.number(1) if isinstance(value, exp.Star) else value
        value.replace(fill_sql("CASE WHEN y THEN x END", counted, y=rows.test))
    return holder.this.pop()
