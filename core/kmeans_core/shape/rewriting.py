"""Rewrites parts of formulas, and leaves the rest as it was typed."""

from collections.abc import Callable, Iterable
from typing import assert_never

from msgspec.structs import replace

from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.selection import selection_in
from kmeans_core.shape.steps import Compute, Filter, Step, Summarise

TextEdit = tuple[int, int, str]  # the start and end of a stretch, and the text that replaces it


def apply_text_edits(formula: str, edits: Iterable[TextEdit]) -> str:
    """Return the formula with these edits, which must not overlap."""
    for start, end, text in sorted(set(edits), reverse=True):
        formula = formula[:start] + text + formula[end:]
    return formula


def map_formulas(step: Step, rewrite: Callable[[str], str]) -> Step:
    """Return the step with each of its formulas rewritten."""
    match step:
        case Summarise():
            summaries = (replace(each, formula=rewrite(each.formula)) for each in step.summaries)
            return replace(step, summaries=tuple(summaries))
        case Compute():
            return replace(step, formula=rewrite(step.formula))
        case Filter():
            is_selection = selection_in(step.condition)
            return step if is_selection else replace(step, condition=rewrite(step.condition))
        case _:
            assert_never(step)


def with_end_dates(formula: str, column_for: Callable[[Part], str]) -> str:
    """Write `latest(column)` into each `years_since` that has no date to count to.

    The same goes for a `days_since` that names no column, whose own last date it could take.

    `column_for` gets the call's start date, and may answer "" to leave the call as it is.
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
