"""Rewrites pieces of a formula's text, and leaves the rest as it was typed."""

from collections.abc import Callable, Iterable

from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError, written_name

TextEdit = tuple[int, int, str]  # the start and end of some characters, and their replacement


def apply_text_edits(formula: str, edits: Iterable[TextEdit]) -> str:
    """Return the formula with these edits, which must not overlap."""
    for start, end, text in sorted(set(edits), reverse=True):
        formula = formula[:start] + text + formula[end:]
    return formula


def with_end_dates(formula: str, column_for: Callable[[Part], str]) -> str:
    """Return the formula with `latest(column)` as the end date of each call that needs one.

    Those are a `years_since` with one argument, and a `days_since` whose one argument names no
    column. `column_for` gets that argument and returns the column, or "" to leave the call alone.
    """
    starts = (part.arguments[0] for part in parse(formula).walk() if _lacks_end_date(part))
    return apply_text_edits(
        formula,
        (
            (start.end, start.end, f", latest({written_name(column)})")
            for start in starts
            if (column := column_for(start))
        ),
    )


def _lacks_end_date(part: Part) -> bool:
    if part.kind != "call" or len(part.arguments) != 1:
        return False
    if part.value == "days_since":
        return not any(inner.kind == "name" for inner in part.walk())
    return part.value == "years_since"


def since_arguments(formula: str) -> tuple[Part, ...]:
    """Return the arguments if the whole formula is a `days_since` or `years_since` call."""
    return call_arguments(formula, "days_since", "years_since")


def counting_to(formula: str, end: str) -> str:
    """Return a `days_since` or `years_since` formula with `end` as its end date.

    `end` is itself a formula. If it is empty, the app chooses the date.
    """
    arguments = since_arguments(formula)
    if not arguments:
        return formula
    until = f", {end}" if end else ""
    return formula[: arguments[0].end] + until + formula[arguments[-1].end :]


def call_arguments(formula: str, *functions: str) -> tuple[Part, ...]:
    """Return the arguments if the whole formula is a call of one of these functions."""
    try:
        call = parse(formula)
    except FormulaError:
        return ()
    return call.arguments if call.kind == "call" and call.value in functions else ()
