"""Finds the columns and values that steps mention. It only parses, and loads no large library."""

from collections.abc import Collection, Iterator, Sequence

from kmeans_core.shape.formula.rewriting import apply_text_edits
from kmeans_core.shape.formula.syntax import Part, parse, parts_in
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike


def columns_read(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    """Return those of a table's column `names` that the steps read."""
    typed = set()
    for step in steps:
        typed |= step.columns_named()
        if step.group_key:  # later steps see only the summary's columns
            break
    found = {name for each in typed for name in names_alike(each, names)}
    return [name for name in names if name in found]


def joined_columns_read(steps: Sequence[Step]) -> list[str]:
    """Return the columns that a join adds and a later step reads."""
    joins = (place for place, step in enumerate(steps) if step.join)
    return [n for at in joins for n in columns_read(steps[at + 1 :], steps[at].new_columns())]


def values_named(step: Step, names: Sequence[str]) -> dict[str, list[str]]:
    """Return, for each of these columns, the typed values that the step compares it with."""
    found: dict[str, list[str]] = {}
    for test in step.formula_parts():
        if test.kind == "call" and test.value in ("=", "<>", "in"):
            values = [p.value for p in test.arguments if p.kind in ("text", "number")]
            for column in (part for part in test.arguments if part.kind == "name"):
                for name in names_alike(column.value, names):
                    found.setdefault(name, []).extend(filter(str.strip, values))
    return {name: values for name, values in found.items() if values}


def compared_values(formula: str) -> Iterator[Part]:
    """Yield the ids that a formula compares without saying whether their spelling counts."""
    for call in (part for part in parts_in(formula) if part.kind == "call"):
        after_first = call.value in ("zscore", "sum_once")
        compared = call.arguments[after_first:] if after_first or call.value == "distinct" else ()
        values = (each.arguments[1] if each.is_conditional else each for each in compared)
        yield from (v for v in values if v.kind != "call" or v.value not in ("exact", "loose"))


def with_id_rule(step: Step, column: str, rule: str) -> Step:
    """Return the step with `exact` or `loose` around each compared value that reads `column`."""

    def rewrite(formula: str) -> str:
        edits = (
            (value.start, value.end, f"{rule}({formula[value.start : value.end]})")
            for value in compared_values(formula)
            if any(p.kind == "name" and names_alike(p.value, [column]) for p in value.walk())
        )
        return apply_text_edits(formula, edits)

    return step.map_formulas(rewrite)


def with_values_replaced(step: Step, values: Collection[str], text: str) -> Step:
    """Return the step with `text` in place of each of these typed values in its formulas."""

    def rewrite(formula: str) -> str:
        parts = (part for part in parse(formula).walk() if part.kind in ("text", "number"))
        edits = ((part.start, part.end, f"'{text}'") for part in parts if part.value in values)
        return apply_text_edits(formula, edits)

    return step.map_formulas(rewrite) if values else step
