"""Compiles the steps that shape a table, alike for fitting, for new files and for SQL export."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kmeans_core.base.notices import UserError
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.context import Context
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.formula.terms import inputs_of
from kmeans_core.shape.learned import CutPoints, JoinShaping, Shaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.stages import stage_class
from kmeans_core.shape.stages.base import Stage
from kmeans_core.shape.steps import Step, joins_in
from kmeans_core.tables.table import Column

MAX_STEPS = 500


class Plan:
    """The steps compiled so far, such as filters and summaries, for a table with given columns."""

    def __init__(self, source: Iterable[Field]) -> None:
        self.source = {field.name: field for field in source}
        dates = [name for name, field in self.source.items() if field.kind == "date"]
        self.context = Context(dates)
        self.stages: list[Stage[Any]] = []

    @property
    def fields(self) -> Mapping[str, Field]:
        """Return the table's columns after the last step."""
        return self.stages[-1].fields if self.stages else self.source

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(stage.step for stage in self.stages)

    @property
    def lookups(self) -> list[Lookup]:
        """Return the tables that the steps join."""
        return [stage.lookup for stage in self.stages if stage.lookup]

    def joined_columns(self) -> dict[str, Column]:
        """Return the columns that the joins add, by name, with the joined tables' own rows."""
        return {column.name: column for lookup in self.lookups for column in lookup.columns}

    def copy(self) -> "Plan":
        plan = Plan(self.source.values())
        plan.stages, plan.context.scalings = list(self.stages), list(self.context.scalings)
        plan.context.id_rules = dict(self.context.id_rules)
        plan.context.source_dates = self.context.source_dates
        return plan

    def add(
        self, step: Step, joined: JoinShaping | None = None, lookup: Lookup | None = None
    ) -> Stage[Any]:
        """Compile one more step, and return the result. A join needs its table described."""
        check_step_count(len(self.stages) + 1)
        self.stages.append(stage_class(step)(step, RowCompiler(self.fields, self.context)))
        if joined:
            self.stages[-1].attach(joined, lookup)
            dates = (field.name for field in joined.fields if field.kind == "date")
            self.context.source_dates = [*self.context.source_dates, *dates]
        return self.stages[-1]

    def dates_counted_to(self, stages: Sequence[Stage[Any]] = ()) -> list[str]:
        """Return the date columns whose last day the compiled steps use, as "days since" does."""
        inputs = inputs_of(tree for stage in stages or self.stages for tree in stage.trees)
        return [wanted.name for wanted in inputs if wanted.view == "latest"]

    def source_columns(self) -> list[str]:
        """Return the file's columns that the steps read, in the file's order."""
        names = set(self.dates_counted_to())
        for stage in self.stages:
            names.update(wanted.name for wanted in stage.row_inputs)
            if stage.grouping:  # later stages see only the summary's columns
                break
        return [name for name in self.source if name in names]


def plan_of(shaping: Shaping, lookups: Sequence[Lookup] = ()) -> Plan:
    """Compile a saved model's steps, and check that its learned figures belong to them."""
    plan = Plan(shaping.fields)
    plan.context.id_rules = dict(shaping.id_rules)
    assert len(shaping.joins) == len(joins_in(shaping.steps))
    joins, tables = iter(shaping.joins), iter(lookups)
    for step in shaping.steps:
        plan.add(step, *((next(joins), next(tables, None)) if step.join else ()))
    calls = plan.context.scalings
    if len(calls) != len(shaping.scales) or not all(
        isinstance(scales, CutPoints) == bool(call.n_bands) and scales.fits(len(call.groups))
        for call, scales in zip(calls, shaping.scales, strict=True)
    ):
        raise UserError(
            "The model is damaged: its figures for zscore or ntile do not fit its steps. "
            "Copy it again, or open a backup."
        )
    return plan


def check_step_count(count: int) -> None:
    if count > MAX_STEPS:
        raise UserError(f"A table may have {MAX_STEPS} steps. Remove some.")
