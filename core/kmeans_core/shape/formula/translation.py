"""Rewrites the few nodes of a formula's tree that sqlglot does not translate by itself."""

from sqlglot import exp

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_dialects import Dialect
from kmeans_core.base.sql_nodes import Node, filled_in, text
from kmeans_core.base.sql_text import lower_case
from kmeans_core.tables.values.dates import FIRST_DAY, LAST_DAY


class DialectLacks(UserError):
    """Says that a step needs something which the database does not have."""


def date_of_day(day: Node, dialect: Dialect) -> Node:
    """Return a count of whole days since 1970 as the database's own date."""
    in_range = filled_in(f"CASE WHEN x BETWEEN {FIRST_DAY} AND {LAST_DAY} THEN x END", day)
    return filled_in(dialect.date_of_day, in_range, dialect.syntax)


def moment_of_day(days: Node, dialect: Dialect) -> Node:
    """Return days since 1970, with their fraction, as the database's own date and time."""
    seconds = filled_in("CAST(FLOOR(x * 86400 + 0.5) AS BIGINT)", days)
    return filled_in(dialect.timestamp_of_second, seconds, dialect.syntax)


def in_dialect(tree: Node, dialect: Dialect) -> Node:
    """Return a copy of `tree` that means in that database what it means in DuckDB."""
    holder = exp.Paren(this=tree.copy())
    for lower in holder.find_all(exp.Lower):
        lower.meta["compared_with"] = _words_compared_with(lower)
    for node in reversed(list(holder.walk())):  # visit children before their parents
        if (other := _rewritten(node, dialect)) is not node:
            node.replace(other)
    return holder.this.pop()


def _rewritten(node: Node, dialect: Dialect) -> Node:
    if isinstance(node, exp.Median) and not dialect.has_median:
        raise _lacks(dialect, "median")
    if isinstance(node, exp.StddevSamp):
        if dialect.stdev is None:
            raise _lacks(dialect, "stdev")
        return exp.Anonymous(this=dialect.stdev, expressions=[node.this.copy()])
    if isinstance(node, exp.Anonymous) and node.name == "CALENDAR":
        part, day = node.expressions
        template = {"YEAR": dialect.year, "MONTH": dialect.month, "DAY": dialect.day}[part.name]
        return exp.cast(filled_in(template, date_of_day(day, dialect), dialect.syntax), "double")
    if isinstance(node, exp.Anonymous) and node.name == "NUMBER_TEXT":
        return filled_in(dialect.number_text, node.expressions[0], dialect.syntax)
    if isinstance(node, exp.Anonymous) and node.name == "EXACT_TEXT":
        return filled_in(dialect.exact_text, node.expressions[0], dialect.syntax)
    if isinstance(node, exp.Literal) and node.is_string:
        written = text(node.this, dialect)
        return node if isinstance(written, exp.Literal) else written
    if isinstance(node, exp.Lower) and dialect.translate:
        return lower_case(node.this, dialect, node.meta["compared_with"])
    if isinstance(node, exp.DataType) and node.is_type("text"):
        return exp.DataType.build(dialect.text_type, dialect=dialect.syntax)
    return node


def _words_compared_with(lower: Node) -> list[str] | None:
    """Return the literals that a SQL LOWER is compared with, or None if it meets other cells."""
    test = lower.find_ancestor(exp.Predicate, exp.AggFunc)
    if not isinstance(test, exp.Predicate):
        return None
    around = list(test.walk(prune=lambda node: isinstance(node, exp.Lower)))
    if sum(isinstance(node, exp.Lower) for node in around) > 1:
        return None
    return [node.this for node in around if isinstance(node, exp.Literal) and node.is_string]


def _lacks(dialect: Dialect, aggregate: str) -> UserError:
    return DialectLacks(
        f"{dialect.title} has no {aggregate} for groups of rows, which a summary uses. "
        "Use another summary, or apply the model to a file."
    )
