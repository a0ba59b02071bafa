"""Compiles the aggregates that pick a group's values by rank: mode, first, last and percentile.

They use window functions, which every database has. Ties are broken by value, so the order of the
rows never matters.
"""

from collections.abc import Callable
from functools import partial

from kmeans_core.base.sql_nodes import Node, double
from kmeans_core.shape.formula.terms import (
    Misuse,
    Term,
    as_number,
    as_value,
    category_key,
    fill_sql,
    like,
    number_in,
    text_term,
)


def partition_key(term: Term) -> Node:
    """Return what a window partitions equal values by. BigQuery cannot partition by a double."""
    if term.kind == "text":
        return category_key(term.node)
    return fill_sql("NUMBER_TEXT(x + 0e0)", term.node)


def _picked(term: Term) -> Term:
    """Return the value for `mode`, `first` or `last` to pick. A rating stays a word."""
    return text_term(term) if term.field and term.field.order else as_value(term)


def _mode(term: Term) -> Term:
    """Compile `mode`: the commonest value, and the lowest of equally common ones."""
    value = _picked(term)
    key = partition_key(value)
    rank = "RANK() OVER (ORDER BY COUNT(x) OVER (PARTITION BY y) DESC, z)"
    order = key if value.kind == "text" else value.node
    return like(
        [value], fill_sql(f"MAX(CASE WHEN {rank} = 1 THEN x END)", value.node, y=key, z=order)
    )


def _at_end(extreme: str, term: Term, by: Term) -> Term:
    """Compile `first` with MIN or `last` with MAX, among the rows that have both values."""
    value, order = _picked(term), by if by.kind == "date" else as_number(by)
    end = f"{extreme}(CASE WHEN x IS NOT NULL THEN y END) OVER ()"
    node = fill_sql(f"{extreme}(CASE WHEN y = {end} THEN x END)", value.node, y=order.node)
    return like([value], node)


def _percentile(term: Term, share: Term) -> Term:
    """Compile `percentile` by linear interpolation (Hyndman and Fan 1996, type 7)."""
    value, p = term if term.kind == "date" else as_number(term), number_in(share.literal or "")
    if p is None or not 0 <= p <= 1:
        raise Misuse("Give a share from 0% to 100%, such as 90% or 0.9.", share.part)
    rank = "ROW_NUMBER() OVER (ORDER BY x NULLS LAST) - 1"
    below, above = (
        f"{extreme}(CASE WHEN {rank} {sign} (COUNT(x) OVER () - 1) * p THEN x END)"
        for extreme, sign in (("MAX", "<="), ("MIN", ">="))
    )
    fraction = "((COUNT(x) - 1) * p - FLOOR((COUNT(x) - 1) * p))"
    node = fill_sql(f"{below} + ({above} - {below}) * {fraction}", value.node, p=double(p))
    return like([value], node, inexact=True)


RANKED: dict[str, Callable[..., Term]] = {
    "mode": _mode,
    "first": partial(_at_end, "MIN"),
    "last": partial(_at_end, "MAX"),
    "percentile": _percentile,
}
