"""Compiles steps one after another. The app and the scoring query both run what comes out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kmeans_core.base.notices import UserError
from kmeans_core.base.sql_nodes import Node
from kmeans_core.shape.formula.compiler import Context, RowCompiler, SummaryCompiler
from kmeans_core.shape.formula.fields import Field, Placeholder, is_percent
from kmeans_core.shape.formula.terms import Term, as_test, as_value, fill_sql, inputs_of
from kmeans_core.shape.selection import Selection, selection_in
from kmeans_core.shape.steps import Compute, Filter, Step, Summarise
from kmeans_core.tables.column_names import name_among, names_alike
from kmeans_core.tables.ids import IdRule

MAX_STEPS = 500
MAX_SUMMARIES = 500
_LONGEST_NAME = 200

Output = tuple[Field, Node]


@dataclass(frozen=True)
class Keep:
    step: Filter
    test: Node


@dataclass(frozen=True)
class Pick:
    step: Filter
    selection: Selection


@dataclass(frozen=True)
class Add:
    step: Compute
    output: Output


@dataclass(frozen=True)
class Group:
    """`aggregates` read the rows of a group, and `outputs` read the aggregates."""

    step: Summarise
    per: Field
    aggregates: tuple[Node, ...]
    outputs: tuple[Output, ...]

    @property
    def ids(self) -> IdRule:
        return self.step.ids or "exact"


Stage = Keep | Pick | Add | Group


class Plan:
    def __init__(self, source: Iterable[Field]) -> None:
        self.fields = {field.name: field for field in source}  # after the stages so far
        self.source = dict(self.fields)
        dates = [name for name, field in self.fields.items() if field.kind == "date"]
        self.context = Context(dates)
        self.stages: list[Stage] = []
        self._inputs: dict[int, list[Placeholder]] = {}  # by the stage's `id`

    def copy(self) -> "Plan":
        plan = Plan(self.source.values())
        plan.fields, plan.stages = dict(self.fields), list(self.stages)
        plan._inputs = dict(self._inputs)
        plan.context.scalings = list(self.context.scalings)
        return plan

    def add(self, step: Step) -> Stage:
        check_step_count(len(self.stages) + 1)
        rows = RowCompiler(self.fields, self.context)
        stage: Stage
        if isinstance(step, Summarise):
            stage = self._group(step, rows)
            self.fields = {f.name: f for f in (stage.per, *(field for field, _ in stage.outputs))}
        elif isinstance(step, Compute):
            name = _new_name(step.name, list(self.fields))
            output = _output(name, rows.compile(step.formula, as_value))
            stage = Add(step, output)
            self.fields = {**self.fields, name: output[0]}
        elif selection := selection_in(step.condition):
            stage = Pick(step, selection)
        else:
            stage = Keep(step, rows.compile(step.condition, as_test).node)
        self.stages.append(stage)
        self._inputs[id(stage)] = self._find_inputs(stage)
        return stage

    def _group(self, step: Summarise, rows: RowCompiler) -> Group:
        if len(step.summaries) > MAX_SUMMARIES:
            raise UserError(f"A summary may have {MAX_SUMMARIES} columns. Remove some.")
        per = self.fields[name_among(step.per, list(self.fields), "The table")]
        groups, outputs = SummaryCompiler(rows, per), []
        for summary in step.summaries:
            name = _new_name(summary.name, [per.name, *groups.earlier])
            groups.earlier[name] = groups.compile(summary.formula, as_value)
            outputs.append(_output(name, groups.earlier[name]))
        aggregates = tuple(term.node for term in groups.aggregates)
        return Group(step, per, aggregates, tuple(outputs))

    def row_inputs(self, stage: Stage) -> list[Placeholder]:
        """What a stage reads of the rows that reach it, with what its `zscore` calls read."""
        return self._inputs[id(stage)]

    def _find_inputs(self, stage: Stage) -> list[Placeholder]:
        if isinstance(stage, Pick):
            return []
        if isinstance(stage, Group):
            found = [Placeholder("identity", stage.per.name), *inputs_of(stage.aggregates)]
        else:
            found = inputs_of([stage.test if isinstance(stage, Keep) else stage.output[1]])
        for wanted in found:  # the list grows as it is walked, for a zscore within a zscore
            if wanted.view == "mean":
                scaling = self.context.scalings[wanted.index]
                found += [Placeholder("identity", group.name) for group in scaling.groups]
        return list(dict.fromkeys(found))

    def dates_counted_to(self, stages: Sequence[Stage] = ()) -> list[str]:
        """The source's columns whose last date these stages use, or any stage at all."""
        found = []
        for stage in stages or self.stages:
            found += self.row_inputs(stage)
            found += (
                inputs_of(node for _, node in stage.outputs) if isinstance(stage, Group) else []
            )
        return list(dict.fromkeys(wanted.name for wanted in found if wanted.view == "latest"))

    def source_columns(self) -> list[str]:
        """Those that the steps read, in the source's order."""
        names = set(self.dates_counted_to())
        for stage in self.stages:
            names.update(wanted.name for wanted in self.row_inputs(stage))
            if isinstance(stage, Group):
                break
        return [name for name in self.source if name in names]


def check_step_count(count: int) -> None:
    if count > MAX_STEPS:
        raise UserError(f"A table may have {MAX_STEPS} steps. Remove some.")


def _new_name(wanted: str, taken: Sequence[str]) -> str:
    name = " ".join(wanted.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise UserError(f"Give the new column a name of 1 to {_LONGEST_NAME} characters.")
    if same := names_alike(name, taken):
        raise UserError(f"There is a column {same[0]} already. Give the new one another name.")
    return name


def _output(name: str, term: Term) -> Output:
    node = term.node
    if term.kind == "text":
        node = fill_sql("CAST(x AS TEXT)", node) if term.is_blank else node
    else:
        node = fill_sql(
            "CAST(x * 100 AS DOUBLE)" if is_percent(term.unit) else "CAST(x AS DOUBLE)", node
        )
    field = Field(
        name,
        term.kind,
        term.unit,
        computed=True,
        yes_no=term.yes_no,
        inexact=term.inexact,
        origin=term.origin,
    )
    return field, node
