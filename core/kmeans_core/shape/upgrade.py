"""Rewrites the formulas in files of format 2, so that they still give the values they gave then.

Most changes of the language can be undone by explicit writing: -A^2 becomes -(A^2), and '2024-03'
becomes '2024-03-01'. A formula that depends on the old rounding, or on the old reading of text, is
wrapped in `legacy(…)`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from msgspec import structs

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_nodes import Node
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.shape.formula.ambiguities import AmbiguousFormula, answers_of
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.formula.rewriting import TextEdit, apply_text_edits, with_end_dates
from kmeans_core.shape.formula.syntax import COMPARISONS, Part, parse
from kmeans_core.shape.formula.terms import bound, last_day_of_month, slot
from kmeans_core.shape.formula.tokens import written_text
from kmeans_core.shape.plan import Plan
from kmeans_core.shape.steps import Step, Summarise
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.values.arrow_buffers import from_texts
from kmeans_core.tables.values.dates import read_dates
from kmeans_core.tables.values.display import day_text

_MATCHED_IN_KIND = ("=", "<>", "in", "if", "ifblank", "coalesce")
_TEXT_BUILDERS = ("&", "left", "right")
_DIFFERS_BY_SPELLING = re.compile(r"[.ßςσ]|ss", re.IGNORECASE)


def upgraded_steps(steps: Sequence[Step], fields: Sequence[Field], last_dated: str) -> list[Step]:
    """Return an old file's steps in today's formula language, up to the first that cannot run.

    `last_dated` is the column that `years_since` counted to.
    """
    plan = Plan(fields)
    done: list[Step] = []
    with suppress(UserError):
        for step in steps:
            new = _upgraded(step, plan, last_dated)
            plan.add(new)
            done.append(new)
    return [*done, *steps[len(done) :]]


def _upgraded(step: Step, plan: Plan, last_dated: str) -> Step:
    """Return one step of an old file with its formulas rewritten in today's formula language."""
    if not isinstance(step, Summarise):
        return step.map_formulas(lambda old: _upgraded_formula(old, step, plan, last_dated))
    summaries = list(step.summaries)
    for place, summary in enumerate(step.summaries):  # a summary may name the earlier ones
        so_far = structs.replace(step, summaries=tuple(summaries[: place + 1]))
        formula = _upgraded_formula(summary.formula, so_far, plan, last_dated)
        summaries[place] = structs.replace(summary, formula=formula)
    return structs.replace(step, summaries=tuple(summaries))


def _upgraded_formula(old: str, step: Step, plan: Plan, last_dated: str) -> str:
    """Rewrite an old file's formula so that it gives the same values under today's rules."""

    def compiled(formula: str) -> tuple[list[Node], Plan]:
        trial = plan.copy()
        stage = trial.add(step.map_formulas(lambda each: formula if each == old else each))
        nodes = [*(scaling.value for scaling in trial.context.scalings), *stage.trees]
        return list(map(_as_typed, nodes)), trial

    formula = with_end_dates(old, lambda _: last_dated).strip().removeprefix("=")
    while True:
        try:
            fields = {**compiled(f"legacy({formula})")[1].fields, **plan.fields}
            break
        except AmbiguousFormula as error:
            edit = error.start, error.end, error.spelled_out
            formula = apply_text_edits(error.formula, [edit]).removeprefix("legacy(")[:-1]
    formula = apply_text_edits(formula, _typed_values_spelled_out(parse(formula), fields))
    legacy = f"legacy({formula})"
    # The formula may be too large to compile under today's rules, though it was not under the old
    # ones.
    with suppress(UserError):
        is_same = compiled(formula)[0] == compiled(legacy)[0]
        if is_same and not _depends_on_spelling(parse(formula), fields):
            return formula
    return legacy


def _as_typed(node: Node) -> Node:
    """Return the tree with every column's text read as typed, so that two trees can be compared."""
    return bound(node, lambda it: slot(replace(it, view="text") if it.view == "commonest" else it))


def _typed_values_spelled_out(whole: Part, fields: Mapping[str, Field]) -> Iterator[TextEdit]:
    """Yield edits that keep an old formula's constants meaning what they did.

    Those are a number beside yes or no, a date without a day, and a time with a zone.
    """
    for call in (part for part in whole.walk() if part.kind == "call"):
        values = call.arguments[call.value == "if" :]
        columns = [f for value in values for f in _columns_in(answers_of(value), fields)]
        if call.value in _MATCHED_IN_KIND and any(f.yes_no and f.kind == "text" for f in columns):
            yield from (
                (v.start, v.end, written_text(v.value)) for v in values if v.kind == "number"
            )
        if call.value in (*COMPARISONS, "in", "between") and _has_dates(values, fields):
            for value in (value for value in values if value.kind == "text"):
                if (last := last_day_of_month(value.value)) is not None:
                    yield value.start, value.end, written_text(f"{day_text(last)[:-2]}01")
                elif moment := _in_utc(value.value):
                    yield value.start, value.end, written_text(moment)


def _in_utc(literal: str) -> str:
    """Return a typed time with a zone as the same moment in UTC, and "" for any other text."""
    written, utc = (read_dates(from_texts([literal]), True, in_utc=way)[0] for way in (False, True))
    if np.isnan(utc) or written == utc:
        return ""
    return str(np.datetime64(round(utc * SECONDS_PER_DAY), "s"))


def _has_dates(values: Sequence[Part], fields: Mapping[str, Field]) -> bool:
    sides = (value for value in values if value.kind != "call" or value.value not in _TEXT_BUILDERS)
    return any(f.kind == "date" for side in sides for f in _columns_in(side.walk(), fields))


def _depends_on_spelling(whole: Part, fields: Mapping[str, Field]) -> bool:
    """Return whether a formula's result could differ for Ltd and Ltd., or Straße and Strasse."""
    for call in (part for part in whole.walk() if part.kind == "call"):
        is_sensitive = call.value in (*_TEXT_BUILDERS, "ends_with") or (
            call.value in ("contains", "starts_with")
            and _DIFFERS_BY_SPELLING.search(call.arguments[-1].value)
        )
        if is_sensitive and any(f.kind == "text" for f in _columns_in(call.walk(), fields)):
            return True
    return False


def _columns_in(parts: Iterator[Part], fields: Mapping[str, Field]) -> list[Field]:
    typed = (part.value for part in parts if part.kind == "name")
    return [fields[name] for each in typed for name in names_alike(each, [*fields])]
