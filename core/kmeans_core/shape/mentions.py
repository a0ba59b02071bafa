"""The columns and values that a step names. This reads only the syntax, and loads no library."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.selection import selection_in
from kmeans_core.shape.steps import Compute, Step, Summarise
from kmeans_core.tables.column_names import names_alike


def formulas_of(step: Step) -> list[str]:
    if isinstance(step, Summarise):
        return [summary.formula for summary in step.summaries]
    if isinstance(step, Compute):
        return [step.formula]
    return [] if selection_in(step.condition) else [step.condition]


def parts_in(formula: str) -> Iterator[Part]:
    """Yield a formula's parts, or none if it cannot be parsed. Running it says what is wrong."""
    with suppress(FormulaError):
        yield from parse(formula).walk()


def parts_of(step: Step) -> Iterator[Part]:
    return (part for formula in formulas_of(step) for part in parts_in(formula))


def columns_read(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    """Those of a table's columns that the steps name. After a summary its columns are gone."""
    typed = set()
    for step in steps:
        typed |= {part.value for part in parts_of(step) if part.kind == "name"}
        if isinstance(step, Summarise):
            typed.add(step.per)
            break
    found = {name for each in typed for name in names_alike(each, names)}
    return [name for name in names if name in found]


def values_named(step: Step, names: Sequence[str]) -> dict[str, list[str]]:
    """For each of these columns, the typed values that the step asks it to equal or not."""
    found: dict[str, list[str]] = {}
    for test in parts_of(step):
        if test.kind == "call" and test.value in ("=", "<>", "in"):
            values = [p.value for p in test.arguments if p.kind in ("text", "number")]
            for column in (part for part in test.arguments if part.kind == "name"):
                for name in names_alike(column.value, names):
                    found.setdefault(name, []).extend(filter(str.strip, values))
    return {name: values for name, values in found.items() if values}


def with_values_replaced(step: Step, values: Collection[str], text: str) -> Step:
    """With `text` wherever a formula has one of these typed values."""

    def rewritten(formula: str) -> str:
        parts = (part for part in parse(formula).walk() if part.kind in ("text", "number"))
        spans = {(part.start, part.end) for part in parts if part.value in values}
        for start, end in sorted(spans, reverse=True):
            formula = f"{formula[:start]}'{text}'{formula[end:]}"
        return formula

    if not values:
        return step
    if isinstance(step, Summarise):
        summaries = (replace(each, formula=rewritten(each.formula)) for each in step.summaries)
        return replace(step, summaries=tuple(summaries))
    if isinstance(step, Compute):
        return replace(step, formula=rewritten(step.formula))
    return replace(step, condition=rewritten(step.condition))


def columns_made(step: Step) -> list[str]:
    if isinstance(step, Summarise):
        return [summary.name for summary in step.summaries]
    return [step.name] if isinstance(step, Compute) else []
