"""Builds the SQL expressions behind the functions `days_since` and `years_since`."""

from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.functions import calendar
from kmeans_core.shape.formula.terms import Term, as_date, fill_sql, slot


def last_day(column: str) -> Term:
    return Term(slot(Placeholder("latest", column)), "date", origin=column)


def days_between(start: Term, end: Term) -> Node:
    """Return the number of calendar days between two dates, ignoring the times of day."""
    return fill_sql("CAST(FLOOR(y) - FLOOR(x) AS DOUBLE)", start.node, y=as_date(end).node)


def whole_on_anniversaries(years: Node, start: Term, end: Term) -> Node:
    """Make elapsed years whole on an anniversary, which 365.25-day years could just miss."""
    month, day = (
        fill_sql("x = y", calendar(unit, start).node, y=calendar(unit, end).node)
        for unit in ("MONTH", "DAY")
    )
    template = "CASE WHEN same_day AND same_month THEN FLOOR(x + 0.5e0) ELSE x END"
    return fill_sql(template, years, same_day=day, same_month=month)
