"""Writes SQL for the date that "days since" counts up to. It mirrors `shape.periods.DayCounts`."""

from sqlglot import exp, parse_one

from kmeans_core.base.sql_nodes import Node, double, filled_in
from kmeans_core.shape import periods
from kmeans_core.shape.periods import Period

DAY = "km_day"


def ranked_days(days: Node) -> Node:
    """Return a query that numbers the rows of the table `days` from the latest, and counts them."""
    day = exp.column(DAY, quoted=True)
    return (
        exp.select(
            filled_in("FLOOR(x)", day).as_("km_whole_day"),
            filled_in("ROW_NUMBER() OVER (ORDER BY x DESC)", day).as_("km_place"),
            parse_one("COUNT(*) OVER ()").as_("km_count"),
        )
        .from_(days)
        .where(filled_in("NOT x IS NULL", day))
    )


def last_day(ranked: Node, fitted: Period) -> Node:
    """Return a subquery for the table's last date, ignoring stray dates far after the rest.

    If it falls within the `fitted` period, that period's end is used. `ranked` names a table made
    by `ranked_days`.
    """
    span = fitted.last - fitted.first
    gap = filled_in(
        "CASE WHEN gaps > least * x THEN gaps / x ELSE least END",
        parse_one("MAX(km_count)"),
        gaps=double(periods.AVERAGE_GAPS * span),
        least=double(max(periods.LEAST_GAP_DAYS, periods.GAP_SHARE_OF_PERIOD * span)),
    )
    limit = (
        exp.select(filled_in("y + x", gap, y=parse_one("MIN(km_whole_day)")))
        .from_(ranked.copy())
        .where(f"(km_place - 2) * {periods.ROWS_PER_STRAY} <= km_count")
    )
    is_usual = exp.or_(
        f"km_count < {periods.FEWEST_PERIOD_ROWS}", exp.column("km_whole_day") <= limit.subquery()
    )
    day = filled_in(
        "CASE WHEN x < early OR x > late THEN x ELSE late END",
        parse_one("MAX(km_whole_day)"),
        early=double(fitted.first),
        late=double(fitted.last),
    )
    return exp.select(day).from_(ranked.copy()).where(is_usual).subquery()
