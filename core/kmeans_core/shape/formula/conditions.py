"""Compiles the comparisons and logical operators of the formula language.

A blank equals no value, so `<>` and `not` are true for it. Whether a blank is above or below a
value is unknown (NULL): a filter then drops the row, and a computed column is blank.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, double
from kmeans_core.shape.formula.fields import Field, Placeholder, is_percent
from kmeans_core.shape.formula.terms import (
    Misuse,
    Term,
    alike,
    as_date,
    as_number,
    as_test,
    category_key,
    fill_sql,
    join_balanced,
    last_day_of_month,
    lowered,
    number_in,
    slot,
    text_term,
)

# Comparisons ignore the last digits, as in a spreadsheet: in binary, 6 * 2.55 is just under 15.3.
_TOLERANCE = 1e-13


def both(*terms: Term) -> Term:
    return Term(join_balanced(exp.And, [as_test(term).node for term in terms]), "test")


def either(*terms: Term) -> Term:
    return Term(join_balanced(exp.Or, [as_test(term).node for term in terms]), "test")


def negation(term: Term) -> Term:
    return Term(fill_sql("CASE WHEN x THEN 1 ELSE 0 END = 0", as_test(term).node), "test")


def truth(value: bool) -> Term:
    return Term(exp.Literal.number(1).eq(int(value)), "test")


def blank_test(term: Term) -> Term:
    return Term(
        fill_sql("x IS NULL", (as_number(term) if term.kind == "test" else term).node), "test"
    )


def among_test(left: Term, *choices: Term) -> Term:
    """Compile `left in (choices)`. Typed values share one SQL IN, which keeps long lists fast."""
    tests, lists = [], dict[Node, list[Node]]()
    for choice in choices:
        if choice.is_blank or (choice.literal is not None and not choice.literal.strip()):
            tests.append(blank_test(left).node)
            continue
        if left.field and (mark := _mark_meant(choice, left.field)):
            written = exp.Lower(this=slot(Placeholder("written", left.field.name)))
            lists.setdefault(written, []).append(exp.Literal.string(mark))
            continue
        ours, other = alike([left, _as_meant(choice, left)])
        if _month_end(other) is not None:
            tests.append(
                fill_sql("x AND y IS NOT NULL", between_test(ours, other, other).node, y=ours.node)
            )
        elif other.literal is None or ours.inexact:
            tests.append(_equal(*_by_day(ours, other)))
        elif other.kind == "text":
            word = lowered(other.literal).strip()
            key = exp.Lower(this=ours.node.copy())
            if re.search("ss|[ßςσ]", word):  # Straße and STRASSE are one category
                key, word = category_key(ours.node), word.casefold().rstrip(".")
            # Match the word with and without a final dot, as files are read with "Ltd" and "Ltd."
            # as one category.
            spellings = (word.removesuffix(".") or word, word, word.removesuffix(".") + ".")
            lists.setdefault(key, []).extend(map(exp.Literal.string, dict.fromkeys(spellings)))
        else:
            lists.setdefault(_by_day(ours, other)[0].node, []).append(other.node)
    for node, values in lists.items():
        listed = exp.In(this=fill_sql("x", node), expressions=values)
        bare = node.this if isinstance(node, exp.Lower) else node
        tests.append(fill_sql("x AND y IS NOT NULL", listed, y=bare))
    return Term(join_balanced(exp.Or, tests), "test")


def _mark_meant(term: Term, field: Field) -> str:
    """Return the typed value if it is a missing-value code of the column, and otherwise "".

    Such a cell counts as blank, yet `Age <> 999` must still recognise it.
    """
    typed = lowered(term.literal).strip() if field.marks and term.literal else ""
    return typed if typed in map(lowered, field.marks) else ""


def equal(left: Term, right: Term) -> Term:
    is_value = left.literal is not None or left.is_blank
    return among_test(right, left) if is_value else among_test(left, right)


def _equal(left: Term, right: Term) -> Node:
    test = "x = y"
    if left.kind == "text" and not left.legacy:
        left, right = (replace(term, node=category_key(term.node)) for term in (left, right))
    elif left.kind == "text":
        test = "LOWER(x) = LOWER(y)"
    elif left.inexact or right.inexact:
        test = f"ABS(x - y) <= {_TOLERANCE} * ABS(y)"
    return fill_sql(f"{test} AND x IS NOT NULL AND y IS NOT NULL", left.node, y=right.node)


def ordered(sign: str, left: Term, right: Term) -> Term:
    """Compile <, <=, > or >=."""
    convert = as_date if "date" in (left.kind, right.kind) else as_number
    left, right = _by_day(convert(_as_meant(left, right)), convert(_as_meant(right, left)))
    # A month as the upper end of a range counts up to its last day.
    if sign in (">", "<=") and (last := _month_end(right)) is not None:
        right = replace(right, node=double(last))
    if sign in ("<", ">=") and (last := _month_end(left)) is not None:
        left = replace(left, node=double(last))
    limit = "y"
    if left.inexact or right.inexact:
        limit = f"y {'+' if sign in ('>', '<=') else '-'} {_TOLERANCE} * ABS(y)"
    return Term(fill_sql(f"x {sign} {limit}", left.node, y=right.node), "test")


def _month_end(term: Term) -> float | None:
    return last_day_of_month(term.literal) if term.kind == "date" and term.literal else None


def between_test(value: Term, low: Term, high: Term) -> Term:
    return both(ordered(">=", value, low), ordered("<=", value, high))


def _as_meant(term: Term, other: Term) -> Term:
    """Read a typed value in the terms of the column that it is compared with.

    Beside ratings, 'Agree' is its position on the scale. Beside percentages, 15 is 15%.
    """
    typed = term.literal
    ratings = [lowered(rating) for rating in other.field.order] if other.field else []
    if term.kind == "text" and typed and (word := lowered(typed).strip()) in ratings:
        return Term(double(ratings.index(word) + 1), "number")
    if typed is None or typed.endswith("%") or not is_percent(other.unit):
        return term
    if (value := number_in(typed)) is None:
        return term
    if 0 < abs(value) <= 1:
        raise Misuse(f"Write {value:g}% or {100 * value:g}%, whichever you mean.", term.part)
    return replace(term, node=double(value / 100), kind="number")


def _by_day(left: Term, right: Term) -> tuple[Term, Term]:
    """Drop the time of day from one side if the other is a typed date without a time."""

    def is_day(term: Term) -> bool:
        typed = term.literal
        return term.kind == "date" and typed is not None and ":" not in typed

    def day_of(term: Term) -> Term:
        return replace(term, node=fill_sql("FLOOR(x)", term.node))

    return (day_of(left) if is_day(right) else left), (day_of(right) if is_day(left) else right)


def _has(template: str, whole: Term, piece: Term) -> Term:
    """Compile `contains`, `starts with` or `ends with`, ignoring letter case."""
    if not piece.literal:
        raise Misuse("Give the text to look for in quotation marks.", piece.part)
    word = lowered(piece.literal)
    node = fill_sql(
        f"{template} AND x IS NOT NULL",
        text_term(whole).node,
        y=exp.Literal.string(word),
        n=exp.Literal.number(len(word)),
    )
    return Term(node, "test")


def _has_option(cell: Term, option: Term, separator: Term) -> Term:
    """Compile `has_option`, which looks for a whole option. Case and spaces do not count."""
    for typed in (option, separator):
        if typed.kind != "text" or not typed.literal:
            raise Misuse("Give the option and the separator in quotation marks.", typed.part)
    mark, word = (lowered(term.literal or "") for term in (separator, option))
    listed = fill_sql("LOWER(x)", text_term(cell).node)
    if mark.strip(" "):
        mark, word = mark.replace(" ", ""), word.replace(" ", "")
        listed = fill_sql("REPLACE(x, ' ', '')", listed)
    if mark == "\n":  # Windows ends a line with a carriage return as well.
        listed = fill_sql("REPLACE(x, y, '')", listed, y=exp.Literal.string("\r"))
    node = fill_sql(
        "STR_POSITION(mark || COALESCE(x, '') || mark, y) > 0",
        listed,
        mark=exp.Literal.string(mark),
        y=exp.Literal.string(mark + word + mark),
    )
    return Term(node, "test")


TESTS: dict[str, Callable[..., Term]] = {
    "and": both,
    "or": either,
    "not": negation,
    "true": lambda: truth(True),
    "false": lambda: truth(False),
    "isblank": blank_test,
    "in": among_test,
    "=": equal,
    "<>": lambda left, right: negation(equal(left, right)),
    **{sign: partial(ordered, sign) for sign in ("<", "<=", ">", ">=")},
    "between": between_test,
    "has_option": _has_option,
    "contains": partial(_has, "STR_POSITION(LOWER(x), y) > 0"),
    "starts_with": partial(_has, "SUBSTRING(LOWER(x), 1, n) = y"),
    "ends_with": partial(_has, "SUBSTRING(LOWER(x), LENGTH(x) - n + 1, n) = y"),
}
