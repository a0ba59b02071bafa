"""Compiles the aggregate functions, which reduce a group's rows to one value. All skip blanks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.ranked import RANKED
from kmeans_core.shape.formula.terms import (
    Term,
    as_number,
    as_test,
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
    if term.part and term.part.is_conditional:
        # A conditional sum is 0, not blank, if no row meets the condition.
        node = fill_sql("COALESCE(x, 0e0)", node)
    return like([value], node, inexact=True)


def _sum_once(term: Term, order: Term) -> Term:
    """Compile `sum_once`, which skips a row that repeats another's value for the same order."""
    value = as_number(term)
    # Keep only the first of an order's equal values: the row whose rank equals its row number.
    window = "OVER (PARTITION BY y ORDER BY x)"
    template = f"CASE WHEN y IS NULL OR RANK() {window} = ROW_NUMBER() {window} THEN x END"
    return _sum(replace(value, node=fill_sql(template, value.node, y=_identity(order))))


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


def _identity(term: Term) -> Node:
    """Return SQL for a key that is equal for values which count as the same id."""
    node = as_value(term).node
    if term.field and term.kind != "date":
        node = slot(Placeholder("identity", term.field.name, rule=term.ids))
    elif term.kind == "text":  # `translation.py` replaces EXACT_TEXT with each database's own SQL
        node = fill_sql("LOWER(x)" if term.ids == "loose" else "EXACT_TEXT(x)", node)
    return node


def _distinct(term: Term) -> Term:
    return Term(fill_sql("CAST(COUNT(DISTINCT x) AS DOUBLE)", _identity(term)), "number")


def distinct_where(test: Term, term: Term) -> Term:
    """Compile `distinct(if(test, value))`, which compares values just as `distinct(value)` does."""
    template = "CAST(COUNT(DISTINCT CASE WHEN y THEN x END) AS DOUBLE)"
    return Term(fill_sql(template, _identity(term), y=as_test(test).node), "number")


def _only(term: Term) -> Term:
    """Compile `only`: the value that all rows of a group share, or blank if they differ."""
    value = text_term(term) if term.field and term.field.order else as_value(term)
    key = category_key(value.node) if value.kind == "text" else value.node
    # Where spellings differ, MAX prefers "North" to "NORTH".
    return like([value], fill_sql("CASE WHEN MIN(y) = MAX(y) THEN MAX(x) END", value.node, y=key))


AGGREGATES: dict[str, Callable[..., Term]] = {
    "sum": _sum,
    "sum_once": _sum_once,
    "mean": partial(_of_measures, "AVG(x)"),
    "median": partial(_of_measures, "MEDIAN(x)"),
    "stdev": _stdev,
    "min": partial(_extreme, "MIN(x)"),
    "max": partial(_extreme, "MAX(x)"),
    "count": _count,
    "distinct": _distinct,
    "only": _only,
    **RANKED,
}
