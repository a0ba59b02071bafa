"""Compiles the operators and functions that work within a row. An undefined result is NULL.

To add one, write it here and list it in `FUNCTIONS`, in `catalog.py` and in the manual.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, double
from kmeans_core.shape.formula.fields import NO_UNIT, Placeholder, Unit
from kmeans_core.shape.formula.terms import (
    Misuse,
    Term,
    alike,
    as_date,
    as_number,
    as_test,
    as_value,
    fill_sql,
    join_balanced,
    like,
    number_in,
    slot,
    text_term,
)
from kmeans_core.tables.values.numerals import CURRENCY

DAYS: Unit = ("", " days")
# The largest argument of EXP. A larger one overflows a double, and some databases then fail.
_LARGEST_EXPONENT = 700
# A sum is 0 if it is less than this share of its terms. A computed column keeps 15 figures, so its
# values can be off by half of this.
_CANCELLED = 1e-14
# Before rounding, a value moves by a share of its size that covers the errors of binary arithmetic,
# but by at most this part of the last place that is kept.
_LARGEST_NUDGE = 5e-4


def _money(*terms: Term) -> Unit:
    """Return the currency of a product, if exactly one of its factors has one."""
    units = [term.unit for term in terms if re.fullmatch(CURRENCY, "".join(term.unit).strip())]
    return units[0] if len(units) == 1 else NO_UNIT


def _minus(term: Term) -> Term:
    if term.kind == "text" and term.literal and number_in(term.literal) is None:
        term = as_date(term)
    value = term if term.kind == "date" else as_number(term)
    return like([value], fill_sql("-x", value.node))


def _total(nodes: list[Node], terms: Sequence[Term]) -> Node:
    """Return SQL that adds up the terms. As in a spreadsheet, 6 * 2.55 - 15.3 is exactly 0."""
    total = join_balanced(exp.Add, nodes)
    is_exact = len(terms) < 3 and not any(term.inexact for term in terms)
    if is_exact or len(terms) == 1 or terms[0].legacy:
        return total
    # Measure the terms' size without the longest expression, to keep the tree small. If the sum is
    # near 0, that term is no larger than the others together.
    shorter = sorted(nodes, key=lambda node: sum(1 for _ in node.walk()))[:-1]
    size = join_balanced(exp.Add, [fill_sql("ABS(x)", node) for node in shorter])
    return fill_sql(f"CASE WHEN ABS(x) < {_CANCELLED} * y THEN 0e0 ELSE x END", total, y=size)


def _plus(*terms: Term) -> Term:
    """Compile a sum, whose subtracted terms are already negated. Date minus date gives days."""
    if not any(term.kind == "date" for term in terms):
        numbers = [as_number(term) for term in terms]
        return like(numbers, _total([term.node for term in numbers], terms), inexact=True)
    values = [as_date(term) if term.kind in ("date", "text") else as_number(term) for term in terms]
    dates = [term for term in values if term.kind == "date"]
    balance = sum(-1 if term.part and term.part.value == "-" else 1 for term in dates)
    if balance not in (0, 1):
        raise Misuse("Subtract a date from a date, or add a number of days to one.")
    node = join_balanced(exp.Add, [term.node for term in values])
    return like(dates, node) if balance else Term(node, "number", DAYS, inexact=True)


def _times(left: Term, right: Term) -> Term:
    left, right = as_number(left), as_number(right)
    return Term(
        fill_sql("x * y", left.node, y=right.node), "number", _money(left, right), inexact=True
    )


def _divided(left: Term, right: Term) -> Term:
    left, right = as_number(left), as_number(right)
    unit = NO_UNIT if _money(right) != NO_UNIT else _money(left)
    return Term(fill_sql("x / NULLIF(y, 0)", left.node, y=right.node), "number", unit, inexact=True)


def _of_numbers(template: str, *terms: Term) -> Term:
    nodes = dict(zip("xy", (as_number(term).node for term in terms), strict=False))
    return Term(fill_sql(template, **nodes), "number", inexact=True)


def _power(base: Term, exponent: Term) -> Term:
    if exponent.literal in ("2", "3"):
        return _of_numbers("POWER(x, y)", base, exponent)
    real = "x > 0 OR (x < 0 AND y = FLOOR(y)) OR (x = 0 AND y >= 0)"
    return _of_numbers(f"CASE WHEN {real} THEN POWER(x, y) END", base, exponent)


def _in_same_unit(template: str, term: Term) -> Term:
    value = as_number(term)
    return like([value], fill_sql(template, value.node))


def _nudge(size: Node, share: float, term: Term) -> Node:
    """Return the tiny amount by which a value is moved before rounding, to undo binary error."""
    nudge = fill_sql("x * y", size, y=double(share))
    return nudge if term.legacy else fill_sql(f"LEAST(x, {_LARGEST_NUDGE:e})", nudge)


def _to_whole(template: str, term: Term) -> Term:
    """Round down or up. The nudge keeps 0.1 * 30, a little over 3 in binary, from becoming 4."""
    value = as_number(term)
    nudge = _nudge(fill_sql("ABS(x)", value.node), 1e-13, term) if value.inexact else double(0)
    node = fill_sql(f"CAST({template} AS DOUBLE)", value.node, nudge=nudge)
    return like([value], node, inexact=False)


def _round(term: Term, digits: Term | None = None) -> Term:
    """Round halves away from zero, as a spreadsheet does. Databases disagree on their own ROUND."""
    value, places = as_number(term), 0 if digits is None else whole_number(digits, -15, 15)
    up, down = ("*", "/") if places >= 0 else ("/", "*")
    scale = f"1e{abs(places)}"
    size = fill_sql(f"ABS(x) {up} {scale}", value.node)
    share = 1e-15 + 1e-13 * value.inexact
    nudged = (
        fill_sql("x * y", size, y=double(1 + share))
        if term.legacy
        else fill_sql("x + y", size, y=_nudge(size, share, term))
    )
    whole = f"SIGN(x) * CAST(FLOOR(y + 0.5e0) AS DOUBLE) {down} {scale}"
    node = fill_sql(f"CAST({whole} AS DOUBLE)", value.node, y=nudged)
    return like([value], node, inexact=places > 0 and not term.legacy)


def whole_number(term: Term, lowest: int, highest: int) -> int:
    value = number_in(term.literal or "")
    if value is None or value % 1 or not lowest <= value <= highest:
        raise Misuse(f"Give a whole number from {lowest:,} to {highest:,}.", term.part)
    return int(value)


def choice(test: Term, then: Term, otherwise: Term | None = None) -> Term:
    """Compile `if(test, then, otherwise)`."""
    answers = alike([then, otherwise or blank_term()])
    template = "CASE WHEN x THEN y END"
    if not answers[1].is_blank:
        template = "CASE WHEN x THEN y WHEN NOT x THEN z END"
    return like(
        answers, fill_sql(template, as_test(test).node, y=answers[0].node, z=answers[1].node)
    )


def blank_term() -> Term:
    return Term(exp.null(), "number")


def _first_known(first: Term, second: Term, *more: Term) -> Term:
    values = alike([first, second, *more])
    return like(values, _coalesce([term.node for term in values]))


def _coalesce(nodes: list[Node]) -> Node:
    if len(nodes) > 100:  # SQLite's limit on a function's arguments is 127
        return _coalesce([*nodes[:99], _coalesce(nodes[99:])])
    return exp.Coalesce(this=nodes[0].copy(), expressions=[node.copy() for node in nodes[1:]])


def _known_count(terms: list[Term]) -> Node:
    return join_balanced(
        exp.Add, [fill_sql("CASE WHEN x IS NULL THEN 0 ELSE 1 END", t.node) for t in terms]
    )


def _row_sum(template: str, *terms: Term) -> Term:
    """Compile `sum` or `mean` across columns. Blanks are skipped; all blanks give a blank."""
    values = [as_number(term) for term in terms]
    total = _total([fill_sql("COALESCE(x, 0e0)", term.node) for term in values], terms)
    return like(values, fill_sql(template, total, n=_known_count(values)), inexact=True)


def _row_extreme(name: str, *terms: Term) -> Term:
    """Compile `min` or `max` across columns, skipping blanks.

    Some databases give NULL if any argument is NULL, so an extreme number stands in for a blank.
    """
    convert = as_date if any(term.kind == "date" for term in terms) else as_number
    values = [convert(term) for term in terms]
    loser = double(1e308 if name == "LEAST" else -1e308)
    nodes = [fill_sql("COALESCE(x, y)", term.node, y=loser) for term in values]
    function = exp.Least if name == "LEAST" else exp.Greatest
    return like(
        values, fill_sql("NULLIF(x, y)", join_balanced(partial(_of_two, function), nodes), y=loser)
    )


def _of_two(function: type[Node], this: Node, expression: Node) -> Node:
    return function(this=this, expressions=[expression], ignore_nulls=False)


def _concatenated(*terms: Term) -> Term:
    pieces = [fill_sql("COALESCE(x, '')", text_term(term).node) for term in terms]
    return _text("x", join_balanced(exp.DPipe, pieces))


def _text(template: str, node: Node, **others: Node) -> Term:
    return Term(fill_sql(template, node, **others), "text", padded=True)


def _end_of_text(template: str, term: Term, length: Term) -> Term:
    return _text(template, text_term(term).node, n=exp.Literal.number(whole_number(length, 1, 999)))


def _number(term: Term) -> Term:
    if term.kind == "text" and term.field and not term.field.computed and not term.yes_no:
        return Term(slot(Placeholder("number", term.field.name)), "number")
    return as_number(term)


def calendar(part: str, term: Term) -> Term:
    """Compile `year`, `month` or `day` as a call that `translation.py` writes per database."""
    day = fill_sql("FLOOR(x)", as_date(term).node)
    return Term(exp.Anonymous(this="CALENDAR", expressions=[exp.var(part), day]), "number")


def _weekday(term: Term) -> Term:
    """Compile `weekday`, with 1 for Monday. Day 0, 1 January 1970, was a Thursday."""
    node = fill_sql("FLOOR(x) + 4e0 - 7 * FLOOR((FLOOR(x) + 3e0) / 7)", as_date(term).node)
    return Term(node, "number")


def _week(term: Term) -> Term:
    """Compile `week` as in ISO 8601: a week starts on Monday, and is in its Thursday's year."""
    thursday = Term(fill_sql("7 * FLOOR((FLOOR(x) + 3e0) / 7)", as_date(term).node), "date")
    years_before = fill_sql("x - 1", calendar("YEAR", thursday).node)
    # Compute 1 January of the year in days since 1970. The year 1 began 719,162 days before 1970.
    new_year = "FLOOR(365.25e0 * y) - FLOOR(y / 100e0) + FLOOR(y / 400e0) - 719162"
    node = fill_sql(f"FLOOR((x - ({new_year})) / 7e0) + 1e0", thursday.node, y=years_before)
    return Term(node, "number")


def _hour(term: Term) -> Term:
    """Compile `hour`. A millisecond is added, since a day's fraction is not exact in binary."""
    node = fill_sql("CAST(FLOOR((x - FLOOR(x)) * 24 + 3e-7) AS DOUBLE)", as_date(term).node)
    return Term(node, "number")


def _date(term: Term) -> Term:
    value = as_date(term)
    return replace(value, node=fill_sql("CAST(FLOOR(x) AS DOUBLE)", value.node), field=None)


FUNCTIONS: dict[str, Callable[..., Term]] = {
    "+": _plus,
    "-": _minus,
    "*": _times,
    "/": _divided,
    "&": _concatenated,
    "power": _power,
    "abs": partial(_in_same_unit, "ABS(x)"),
    "sqrt": lambda x: _of_numbers("CASE WHEN x >= 0 THEN SQRT(x) END", x),
    "ln": lambda x: _of_numbers("CASE WHEN x > 0 THEN LN(x) END", x),
    "log10": lambda x: _of_numbers("CASE WHEN x > 0 THEN LN(x) / LN(10e0) END", x),
    "exp": lambda x: _of_numbers(
        f"CASE WHEN x < -{_LARGEST_EXPONENT} THEN 0e0 WHEN x < {_LARGEST_EXPONENT} THEN EXP(x) END",
        x,
    ),
    "round": _round,
    "floor": partial(_to_whole, "FLOOR(x + nudge)"),
    "ceiling": partial(_to_whole, "CEIL(x - nudge)"),
    "if": choice,
    "blank": blank_term,
    "ifblank": _first_known,
    "sum": partial(_row_sum, "CASE WHEN n > 0 THEN x END"),
    "mean": partial(_row_sum, "x / NULLIF(n, 0)"),
    "min": partial(_row_extreme, "LEAST"),
    "max": partial(_row_extreme, "GREATEST"),
    "count": lambda *terms: Term(
        fill_sql("CAST(x AS DOUBLE)", _known_count([as_value(term) for term in terms])), "number"
    ),
    "left": partial(_end_of_text, "SUBSTRING(x, 1, n)"),
    "right": partial(
        _end_of_text, "CASE WHEN LENGTH(x) > n THEN SUBSTRING(x, LENGTH(x) - n + 1, n) ELSE x END"
    ),
    "number": _number,
    "date": _date,
    **{part: partial(calendar, part.upper()) for part in ("year", "month", "day")},
    "weekday": _weekday,
    "week": _week,
    "hour": _hour,
}
