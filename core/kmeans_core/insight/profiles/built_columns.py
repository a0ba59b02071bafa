"""Reads what a computed column measures from its formula, whatever the column is called."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from kmeans_core.shape.form.recognise import figures_among, form_of, is_from_form
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.steps import Aggregate, Step
from kmeans_core.shape.steps.spread import is_share
from kmeans_core.vocabulary import amounts, labels, orders
from kmeans_core.vocabulary.names import id_words, names_people

Measure = Literal[
    "amount",
    "count",  # a column that counts things, described as many or few
    "action",  # a column that counts how often one kind of thing was done
    "age",
    "date",
    "latitude",
    "longitude",
    "recency",  # the time since a customer's latest order or visit
    "tenure",  # the time since a customer's first order or visit
    "frequency",  # the number of orders, visits or lines
    "spend",
    "rank",  # a place in a ranking, where 1 is the best
    "rating",  # an answer in words on an ordered scale
    "flag",  # a yes/no column: a tick, or 1 for yes and 0 for no
    "code",  # a column of 0 and 1 in which neither means yes
    "category",
]
# The customer measures that have words of their own, such as "lapsed", which do not mention the
# column.
OF_CUSTOMERS: tuple[Measure, ...] = ("tenure", "recency", "frequency", "spend")
_MONEY = amounts.MONEY | orders.TOTALS | orders.PRICES
_OF_THE_FORM: dict[str, Measure] = {"when": "recency", "order": "frequency", "spend": "spend"}


def measures_of_steps(steps: Sequence[Step], used: Collection[str]) -> dict[str, Measure]:
    """Return what each clustered column measures, such as spend, where its formula shows that.

    If two columns are both a spend, say, neither counts as one: "big spenders" could mean either.
    """
    found: dict[str, Measure] = {}
    added: dict[str, Part] = {}
    for step in steps:
        formulas, key = _parsed(step.column_formulas()), step.group_key
        if key:
            found = _of_summaries(step.column_formulas(), formulas, added, key.column)
        else:
            found |= {name: m for name, part in formulas.items() if (m := _time_since(part))}
        added |= formulas
    uses = Counter(measure for name, measure in found.items() if name in used)
    return {
        name: measure
        for name, measure in found.items()
        if name in used and (uses[measure] == 1 or measure not in OF_CUSTOMERS)
    }


def share_labels(steps: Sequence[Step]) -> dict[str, str]:
    """Return labels such as "Coffee share" for the columns of shares that a pivot made."""
    found = {}
    for step in steps:
        for name, whole in _parsed(step.column_formulas()).items():
            for part in whole.walk():
                if (part.kind, part.value) == ("call", "among") and is_share(part.arguments[0]):
                    value = [*part.arguments[-1].walk()][-1]
                    if value.kind == "text" and name == f"Share {value.value}":
                        found[name] = f"{value.value} share"
    return found


def _parsed(formulas: Mapping[str, str]) -> dict[str, Part]:
    parts = {}
    for name, formula in formulas.items():
        with suppress(FormulaError):
            parts[name] = parse(formula)
    return parts


def _of_summaries(
    texts: Mapping[str, str], parts: Mapping[str, Part], added: Mapping[str, Part], per: str
) -> dict[str, Measure]:
    """Return what each aggregated column measures, such as spend, judged by its formula.

    `added` has the formulas of the columns that were computed before the grouping.
    """
    found = {name: m for name, part in parts.items() if (m := _of_summary(part, added))}
    summaries = tuple(Aggregate(name, formula) for name, formula in texts.items())
    if summaries and is_from_form(summaries):
        for place, figure in figures_among(form_of(summaries), summaries).items():
            role = "action" if figure.role.startswith("action ") else _OF_THE_FORM.get(figure.role)
            found[summaries[place].name] = role or "amount"
    # Call a total "spend" only for people: a shop or a product with high sales is no big spender.
    return {name: m for name, m in found.items() if m != "spend" or names_people(per)}


def _of_summary(part: Part, added: Mapping[str, Part]) -> Measure | None:
    if part.kind != "call":
        return None
    if not part.arguments:
        return "frequency" if part.value == "count" else None
    first = part.arguments[0]
    if part.value == "distinct":
        is_a_day = (first.kind, first.value) == ("call", "date")
        is_an_order = first.kind == "name" and id_words(first.value) & orders.OCCASIONS.keys()
        return "frequency" if is_a_day or is_an_order else "count"
    if any(each.is_conditional for each in part.walk()):
        return None  # the spend on one product, say, is not the customer's spend
    if part.value in ("sum", "sum_once"):
        value = added.get(first.value, first) if first.kind == "name" else first
        is_plain = all(each.kind != "call" or each.value == "*" for each in value.walk())
        words = {w for each in value.walk() if each.kind == "name" for w in id_words(each.value)}
        return "spend" if is_plain and words & _MONEY and not words & orders.NOT_THE_SALE else None
    return _time_since(part)


def _time_since(part: Part) -> Measure | None:
    """Return whether a formula is the time since the latest date or since the first, if either."""
    if part.kind != "call" or part.value not in ("days_since", "years_since") or not part.arguments:
        return None
    date = part.arguments[0]
    words = id_words(date.value)
    if date.kind == "call":
        return "recency" if date.value == "max" else "tenure" if date.value == "min" else None
    return "recency" if words & labels.LATEST else "tenure" if words & labels.EARLIEST else None
