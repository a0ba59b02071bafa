"""Reads the form's answers back from a summary's formulas, and puts a summary into sentences."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import product

from kmeans_core.base.notices import Fix
from kmeans_core.base.wording import join_names
from kmeans_core.shape.form.answers import CellValue, Figure, Form
from kmeans_core.shape.form.lines import MOST_MARKS
from kmeans_core.shape.form.marks import may_be_currency
from kmeans_core.shape.formula.rewriting import counting_to, since_arguments
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.steps import Aggregate
from kmeans_core.tables.column_names import free_name

FORM_NOTICE = "summary-form"  # the name of the notice that explains a summary's columns
CHECK_FORM = Fix("Check…", "action", {"name": "check-summary"})  # the button that opens the form
# The most count formulas that are tried as the count of orders; a pivot table can have hundreds.
_MOST_COUNTS = 3


@lru_cache(maxsize=16)
def form_of(summaries: tuple[Aggregate, ...]) -> Form:
    """Return the answers that write these formulas, or as many of them as answers can write.

    The formulas are read loosely, and an answer is kept only if it writes its formula exactly. So
    a formula that was changed by hand is never described as something that it is not.
    """
    calls = []
    for summary in summaries:
        with suppress(FormulaError):
            calls.append(parse(summary.formula))
    formulas = {counting_to(summary.formula, "") for summary in summaries}

    def n_written(form: Form) -> int:
        return len(formulas.intersection(figure.formula for figure in form.figures()))

    def completed(form: Form) -> Form:
        for read, call in product((_read_spend, _read_recency, _read_action), calls):
            if (trial := read(form, call)) != form and n_written(trial) > n_written(form):
                form = trial
        return form

    # Read the formula that counts orders first, since it holds all the rules on which lines count.
    counts = [_read_frequency(call) for call in calls if _is_call(call, "count", "distinct")]
    forms = (completed(form) for form in [*counts[:_MOST_COUNTS], Form()])
    return max((form for form in forms if n_written(form)), key=n_written, default=Form())


def figures_among(form: Form, summaries: Sequence[Aggregate]) -> dict[int, Figure]:
    """Return the form's figures that are among `summaries`, by their places there."""
    wanted = {figure.formula: figure for figure in form.figures()}
    found = {}
    for place, summary in enumerate(summaries):
        if figure := wanted.pop(counting_to(summary.formula, ""), None):
            found[place] = figure
    return found


def is_from_form(summaries: tuple[Aggregate, ...]) -> bool:
    """Return whether the summaries begin as the form's do, and so were not all typed by hand."""
    form = form_of(summaries)
    figures = figures_among(form, summaries)
    is_whole = len(figures) == len(form.figures())
    return is_whole and (bool(form.rules()) or summaries[0].name == form.figures()[0].name)


def sentences(summaries: tuple[Aggregate, ...]) -> list[str]:
    """Return what the summaries mean: the form's columns, the lines that count, and the rest."""
    form = form_of(summaries)
    figures = figures_among(form, summaries)
    names: dict[str, list[str]] = {}
    for place, figure in figures.items():
        names.setdefault(figure.meaning, []).append(summaries[place].name)
    said = [f"{join_names(own, 4)}: {meaning}." for meaning, own in names.items()]
    if others := [each.name for place, each in enumerate(summaries) if place not in figures]:
        return [*said, *form.rules(), f"{'Also' if said else 'Columns'}: {join_names(others, 6)}."]
    return [*said, *form.rules()]


def with_form(summaries: tuple[Aggregate, ...], form: Form, per: str) -> tuple[Aggregate, ...]:
    """Return the summaries with `form`'s columns in place of those of their present form.

    A name or an end date that the user gave stays, and so do all other columns.
    """
    old = figures_among(form_of(summaries), summaries)
    others = [each for place, each in enumerate(summaries) if place not in old]
    typed = {figure.role: (figure, summaries[place]) for place, figure in old.items()}
    made: list[Aggregate] = []
    for role, name, formula, _ in form.figures():
        if role in typed:
            before, own = typed[role]
            name = name if own.name == before.name else own.name
            for end in since_arguments(own.formula)[1:]:
                formula = counting_to(formula, own.formula[end.start : end.end])
        taken = [per, *(each.name for each in (*made, *others))]
        made.append(Aggregate(free_name(name, taken), formula))
    return (*made, *others)


def _read_frequency(call: Part) -> Form:
    tests, order = list(call.arguments), ""
    if call.value == "distinct" and call.arguments:
        tests, value = _split_if(call.arguments[0])
        order = _name(value)
    tests = [each for test in tests for each in _operands(test, "and")]
    negated = [test.arguments[0] for test in tests if _is_call(test, "not") and test.arguments]
    # The count of orders excludes returns and left-out lines alike. The formula for spend tells
    # them apart later.
    return Form(
        order=order,
        negative_returns=any(_is_call(test, "<") for test in negated),
        left_out=tuple(value for test in negated for value in _values(test, "in")),
    )


def _read_recency(form: Form, call: Part) -> Form:
    if form.when or not (_is_call(call, "days_since") and call.arguments):
        return form
    *_, last = call.arguments[0].walk()
    return replace(form, when=_name(last))


def _read_spend(form: Form, call: Part) -> Form:
    if not (_is_call(call, "sum", "sum_once") and call.arguments):
        return form
    tests, value = _split_if(call.arguments[0])
    currencies = [found for test in tests for found in _values(test, "=")]
    if form.amount:  # a second formula for spend can only be for another currency
        codes = tuple(code for _, code in currencies if code not in form.currencies)
        return replace(form, currencies=form.currencies + codes) if form.currencies else form
    if _is_call(value, "if") and len(value.arguments) == 3:
        marks = _operands(value.arguments[0], "or")
        returns = tuple(found for test in marks for found in _values(test, "in"))
        left_out = tuple(each for each in form.left_out if each not in returns)
        form, value = replace(form, returns=returns, left_out=left_out), value.arguments[2]
    gross, *less = _operands(value, "+")
    *quantity, amount = map(_name, _operands(gross, "*"))
    form = replace(
        form,
        amount=amount,
        quantity="".join(quantity[:1]),
        refund=next((p.value for each in less for p in each.walk() if p.kind == "name"), ""),
        once_per_order=call.value == "sum_once",
    )
    if currencies and may_be_currency(currencies[0][1]):
        return replace(form, currency=currencies[0][0], currencies=(currencies[0][1],))
    return form


def _read_action(form: Form, call: Part) -> Form:
    if not (_is_call(call, "count") and call.arguments) or len(form.actions) > MOST_MARKS:
        return form
    test = _operands(call.arguments[0], "and")[-1]
    if _is_call(test, "not") and form.actions:
        return replace(form, other_actions=True)
    for name, value in _values(test, "="):
        if name == (form.action or name) and value not in form.actions:
            return replace(form, action=name, actions=(*form.actions, value))
    return form


def _is_call(part: Part, *names: str) -> bool:
    return part.kind == "call" and part.value in names


def _name(part: Part) -> str:
    return part.value if part.kind == "name" else ""


def _operands(part: Part, operator: str) -> list[Part]:
    """Return the parts that `operator` joins, or `part` itself if it joins none."""
    return list(part.arguments) if _is_call(part, operator) and part.arguments else [part]


def _split_if(part: Part) -> tuple[list[Part], Part]:
    """Return the tests and the value of `if(a and b, value)`. Any other part has no tests."""
    if part.is_conditional:
        return _operands(part.arguments[0], "and"), part.arguments[1]
    return [], part


def _values(test: Part, operator: str) -> list[CellValue]:
    """Return the texts with which `test` compares a column, if it does so by `operator`."""
    if not (_is_call(test, operator) and test.arguments and _name(test.arguments[0])):
        return []
    column, *typed = test.arguments
    return [(column.value, part.value) for part in typed if part.kind == "text"]
