"""Typed expression trees, and the conversions between numbers, dates, text and conditions.

Numbers and dates are doubles, dates as days since 1970, and a blank is NULL.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc
from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, double, filled_in
from kmeans_core.shape.formula.fields import (
    NO_UNIT,
    Field,
    Placeholder,
    Unit,
    ValueKind,
    is_percent,
)
from kmeans_core.shape.formula.syntax import Part
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.dates import read_dates
from kmeans_core.vocabulary.cells import ANSWERS

_NOUNS = {"number": "a number", "date": "a date", "text": "text", "test": "a condition"}
_PLURALS = {"number": "numbers", "date": "dates", "text": "text", "test": "conditions"}


class Misuse(Exception):
    """An error in a formula's meaning, such as a wrong type, with the expression that caused it."""

    def __init__(self, problem: str, part: Part | None = None) -> None:
        self.problem, self.part = problem, part


@dataclass(frozen=True)
class Term:
    """A compiled piece of a formula: its sqlglot tree, and the kind and unit of its values."""

    node: Node
    kind: ValueKind
    unit: Unit = NO_UNIT
    inexact: bool = False
    origin: str = ""  # the source column that a date comes from
    field: Field | None = None  # the column, if the term is just a column's name
    part: Part | None = None
    yes_no: bool = False
    legacy: bool = False  # whether the term is inside `legacy`, which keeps old formulas' rules
    padded: bool = False  # whether the term is text that may have spaces around it
    ids: IdRule = "loose"  # the rule by which `distinct` and `zscore` compare the term's values

    @property
    def literal(self) -> str | None:
        """Return the text as typed if the term is a constant, and otherwise None."""
        part = self.part
        return part.value if part and part.kind in ("number", "text", "date") else None

    @property
    def is_blank(self) -> bool:
        return isinstance(self.node, exp.Null)

    def misuse(self, wanted: str) -> Misuse:
        """Return the error for using this term where another kind of value is `wanted`."""
        what = f"{self.field.name} holds" if self.field else "This is"
        noun = (_PLURALS if self.field else _NOUNS)[self.kind]
        hint = ""
        if self.kind == "text" and wanted == "a number" and self.field:
            hint = f" To take the numbers in it, write number({written_name(self.field.name)})."
        elif self.kind == "text" and wanted == "a number" and self.literal:
            hint = " A column's name goes in [brackets], not in quotation marks."
        elif wanted == "a date":
            hint = " Write a date as in '2024-12-31'."
        return Misuse(f"{what} {noun}, but {wanted} is needed here.{hint}", self.part)


def fill_sql(template: str, x: Node, **others: Node) -> Node:
    """Put nodes in place of a SQL template's variables, in parentheses where they need them."""
    return filled_in(template, _enclosed(x), None, **{k: _enclosed(n) for k, n in others.items()})


def _enclosed(node: Node) -> Node:
    is_loose = isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg)
    return exp.Paren(this=node.copy()) if is_loose else node


def join_balanced(operator: Callable[..., Node], nodes: Sequence[Node]) -> Node:
    """Join nodes with an associative operator into a balanced tree, as databases limit depth."""
    if len(nodes) == 1:
        return nodes[0].copy()
    half = (len(nodes) + 1) // 2
    left, right = join_balanced(operator, nodes[:half]), join_balanced(operator, nodes[half:])
    left = left if type(left) is operator else _enclosed(left)
    return operator(this=left, expression=_enclosed(right))


def slot(wanted: Placeholder) -> Node:
    """Return a placeholder node, which is later replaced by a column's values or by SQL."""
    return exp.Placeholder(this=wanted)


def inputs_of(nodes: Iterable[Node]) -> list[Placeholder]:
    """Return the distinct placeholders in these trees."""
    return list(dict.fromkeys(gap.this for node in nodes for gap in node.find_all(exp.Placeholder)))


def bound(node: Node, fill: Callable[[Placeholder], Node]) -> Node:
    """Return a copy of the tree with each placeholder replaced by what `fill` gives for it."""
    return node.transform(lambda n: fill(n.this) if isinstance(n, exp.Placeholder) else n)


def column_term(field: Field, legacy: bool = False) -> Term:
    node = slot(Placeholder("number", field.name))
    if field.kind == "text":
        node = slot(Placeholder("commonest" if legacy else "text", field.name))
    if percent := is_percent(field.unit):  # as in a spreadsheet, 12% is 0.12 in a formula
        node = fill_sql("x / 100", node)
    inexact = field.inexact or percent
    return Term(node, field.kind, field.unit, inexact, field.origin, field, yes_no=field.yes_no)


def number_in(literal: str) -> float | None:
    try:
        value = float(literal.removesuffix("%"))
    except ValueError:
        return None
    return (value / 100 if literal.endswith("%") else value) if math.isfinite(value) else None


def day_in(term: Term) -> float:
    """Return a typed date as days since 1970. Refuse one that is invalid or ambiguous."""
    cells = from_texts([term.literal or ""])
    day_first, month_first = (read_dates(cells, order)[0] for order in (True, False))
    days = {float(day) for day in (day_first, month_first) if not math.isnan(day)}
    if len(days) != 1:
        fault = "can be read two ways" if days else "is no date"
        raise Misuse(f"{term.literal} {fault}. Write it as in '2024-12-31'.", term.part)
    return days.pop()


def last_day_of_month(literal: str) -> float | None:
    """Return the month's last day if a date literal has no day, as in 2024-03 or Mar 2024."""
    first = float(read_dates(from_texts([literal]), day_first=True)[0])
    if math.isnan(first) or len(re.findall(r"\d+|[^\W\d]{3,}", literal)) != 2:
        return None
    following = np.datetime64(int(first), "D").astype("M8[M]") + 1
    return float(following.astype("M8[D]").astype(int) - 1)


def as_number(term: Term) -> Term:
    if term.kind == "number":
        return term
    if term.kind == "test":
        node = fill_sql("CASE WHEN x THEN 1e0 WHEN NOT x THEN 0e0 END", term.node)
    elif term.kind == "text" and term.yes_no:
        yes, no = (among(term.node, ANSWERS[answer]) for answer in (1.0, 0.0))
        node = fill_sql("CASE WHEN x THEN 1e0 WHEN y THEN 0e0 END", yes, y=no)
    elif term.field and term.field.numeric:
        node = slot(Placeholder("number", term.field.name))
    elif term.literal and (value := number_in(term.literal)) is not None:
        node = double(value)
    else:
        raise term.misuse("a number")
    return Term(node, "number", part=term.part)


def as_date(term: Term) -> Term:
    if term.kind == "text" and term.literal is not None:
        return Term(double(day_in(term)), "date", part=term.part)
    if term.kind != "date" and not term.is_blank:
        raise term.misuse("a date")
    return replace(term, kind="date")


def text_term(term: Term) -> Term:
    if term.kind == "text" or term.is_blank:
        return replace(term, kind="text")
    if term.literal is not None:
        node = exp.Literal.string(term.literal)
    elif term.field and not term.field.computed:
        node = slot(Placeholder("text", term.field.name))
    elif term.kind == "number":
        whole = "WHEN x = FLOOR(x) AND ABS(x) < 1e15 THEN CAST(CAST(x AS BIGINT) AS TEXT)"
        # `translation.py` replaces NUMBER_TEXT with each database's own SQL.
        other = "CAST(x AS TEXT)" if term.legacy else "NUMBER_TEXT(x)"
        node = fill_sql(f"CASE {whole} ELSE {other} END", term.node)
    else:
        raise term.misuse("text")
    return Term(node, "text", field=term.field, part=term.part, legacy=term.legacy)


def trimmed(term: Term) -> Term:
    """Return the term without the spaces around its text. Empty text becomes a blank."""
    if not term.padded:
        return term
    return replace(term, node=fill_sql("NULLIF(TRIM(x), '')", term.node), padded=False)


def category_key(node: Node) -> Node:
    """Return SQL for a key that is equal for a category's spellings, such as "Ltd." and "ltd"."""
    return fill_sql("REPLACE(REPLACE(RTRIM(LOWER(x), '.'), 'ß', 'ss'), 'ς', 'σ')", node)


def as_test(term: Term) -> Term:
    if term.kind == "test":
        return term
    if term.literal is not None or not (term.yes_no or term.kind == "number"):
        problem = "A condition is needed here, such as Age >= 18 or Region in ('North', 'East')."
        raise Misuse(problem, term.part)
    return Term(fill_sql("x <> 0", as_number(term).node), "test", part=term.part)


def as_value(term: Term) -> Term:
    """Return the term as a column can hold it, which turns a condition into 1 or 0."""
    return as_number(term) if term.kind == "test" else term


def alike(terms: Sequence[Term]) -> list[Term]:
    """Convert expressions to one type. Columns and formulas decide which, and constants follow."""
    known = [as_value(term) for term in terms if not term.is_blank]
    kinds = {term.kind for term in known if term.literal is None}
    kinds = kinds or {term.kind for term in known}
    if "date" in kinds:
        return [as_date(term) for term in terms]
    if all(t.kind == "number" or t.yes_no for t in known) and any(
        t.kind == "number" for t in known
    ):
        return [as_number(term) for term in terms]  # beside a number, yes and no are 1 and 0
    has_words = any(t.kind == "text" and not _may_be_number(t) for t in known)
    return [(text_term if has_words or kinds == {"text"} else as_number)(term) for term in terms]


def _may_be_number(term: Term) -> bool:
    if term.literal is not None:
        return number_in(term.literal) is not None
    return term.yes_no or bool(term.field and term.field.numeric)


def like(terms: Sequence[Term], node: Node, **changes: Any) -> Term:
    """Wrap a SQL node as an expression with the type and unit that these expressions share."""
    units = {term.unit for term in terms} - {NO_UNIT}
    shared = Term(
        node,
        terms[0].kind,
        units.pop() if len(units) == 1 else NO_UNIT,
        any(term.inexact for term in terms),
        next((term.origin for term in terms if term.origin), ""),
        yes_no=all(term.yes_no for term in terms),
        padded=any(map(_may_be_padded, terms)),
    )
    return replace(shared, **changes)


def _may_be_padded(term: Term) -> bool:
    typed = term.literal or ""
    return term.padded or (typed != typed.strip() and not term.legacy)


def lowered(text: str) -> str:
    """Return text in lower case as DuckDB writes it. Python differs for İ and for a final Σ."""
    return pc.utf8_lower(from_texts([normalize("NFKC", text)]))[0].as_py()


def among(node: Node, texts: Iterable[str]) -> Node:
    return exp.Lower(this=node.copy()).isin(*map(exp.Literal.string, dict.fromkeys(texts)))
