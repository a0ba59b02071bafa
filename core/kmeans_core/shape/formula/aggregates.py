"""Compiles the aggregate functions, which reduce a group's rows to one value. All skip blanks."""

from collections.abc import Callable
from functools import partial

from sqlglot import exp

from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.terms import (
    Term,
    as_number,
    as_value,
    category_key,
    fill_sql,
    like,
    slot,
    text_term,
)


def _sum(term: Term) -> Term:
    """Compile `sum`, so that an order and its refund add up to exactly 0 despite rounding."""
    value = as_number(term)
    node = fill_sql(
        "CASE WHEN ABS(SUM(x)) < 1e-13 * MAX(ABS(x)) THEN 0e0 ELSE SUM(x) END", value.node
    )
    part = term.part
    if part and (part.kind, part.value, len(part.arguments)) == ("call", "if", 2):
        # A conditional sum is 0, not blank, if no row meets the condition.
        node = fill_sql("COALESCE(x, 0e0)", node)
    return like([value], node, inexact=True)


def _of_measures(template: str, term: Term) -> Term:
    value = term if term.kind == "date" else as_number(term)
    return like([value], fill_sql(template, value.node), inexact=True)


def _stdev(term: Term) -> Term:
    return _of_measures("STDDEV_SAMP(x)", as_number(term))


def _extreme(template: str, term: Term) -> Term:
    value = term if term.kind == "date" else as_number(term)
    return like([value], fill_sql(template, value.node))


def _count(term: Term | None = None) -> Term:
    if term is None:
        return Term(fill_sql("CAST(COUNT(x) AS DOUBLE)", exp.Star()), "number")
    counted = "CASE WHEN x THEN 1 END" if term.kind == "test" else "x"
    return Term(fill_sql(f"CAST(COUNT({counted}) AS DOUBLE)", term.node), "number")


def _distinct(term: Term) -> Term:
    node = as_value(term).node
    if term.field and term.kind != "date":
        node = slot(Placeholder("identity", term.field.name, rule=term.ids))
    elif term.kind == "text":  # `translation.py` spells EXACT_TEXT out for each database
        node = fill_sql("LOWER(x)" if term.ids == "loose" else "EXACT_TEXT(x)", node)
    return Term(fill_sql("CAST(COUNT(DISTINCT x) AS DOUBLE)", node), "number")


def _only(term: Term) -> Term:
    """Compile `only`: the value that all rows of a group share, or blank if they differ."""
    value = text_term(term) if term.field and term.field.order else as_value(term)
    key = category_key(value.node) if value.kind == "text" else value.node
    # Where spellings differ, MAX prefers "North" to "NORTH".
    return like([value], fill_sql("CASE WHEN MIN(y) = MAX(y) THEN MAX(x) END", value.node, y=key))


AGGREGATES: dict[str, Callable[..., Term]] = {
    "sum": _sum,
    "mean": partial(_of_measures, "AVG(x)"),
    "median": partial(_of_measures, "MEDIAN(x)"),
    "stdev": _stdev,
    "min": partial(_extreme, "MIN(x)"),
    "max": partial(_extreme, "MAX(x)"),
    "count": _count,
    "distinct": _distinct,
    "only": _only,
}
