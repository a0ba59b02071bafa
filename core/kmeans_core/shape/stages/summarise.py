"""Runs the step that groups the rows by an id and aggregates each group."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, plural, shortened
from kmeans_core.shape.form.recognise import (
    CHECK_FORM,
    FORM_NOTICE,
    form_of,
    is_from_form,
    sentences,
)
from kmeans_core.shape.formula.compiler import RowCompiler, SummaryCompiler
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.formula.outputs import Grouping, Output, new_column_name, output_of
from kmeans_core.shape.formula.syntax import parse
from kmeans_core.shape.formula.terms import as_value, inputs_of
from kmeans_core.shape.formula.tokens import FormulaError, written_name
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.id_notices import spelling_notices
from kmeans_core.shape.running.runner import Grouped, Runner
from kmeans_core.shape.stages.base import QueryWriter, Stage, StageInput, StageOutput
from kmeans_core.shape.steps import Summarise
from kmeans_core.shape.steps.spread import NEW_VALUES, Spread
from kmeans_core.shape.steps.summarise import spread_columns
from kmeans_core.shape.suggest import beside_a_spread, suggested_summaries
from kmeans_core.shape.working import Passage
from kmeans_core.tables.column_names import free_name, name_among
from kmeans_core.tables.ids import choose_rule
from kmeans_core.tables.table import numbers_of

MAX_SUMMARIES = 500
_MOST_LOOKED_AT = 1_000  # the most ids searched for examples of a value that has no pivot column


class SummariseStage(Stage[Summarise]):
    grouping: Grouping

    def __init__(self, step: Summarise, compiler: RowCompiler) -> None:
        super().__init__(step, compiler)
        if len(step.summaries) + sum(len(s.values) for s in step.spreads) > MAX_SUMMARIES:
            raise UserError(f"A summary may have {MAX_SUMMARIES} columns. Remove some.")
        per = compiler.fields[name_among(step.per, list(compiler.fields), "The table")]
        helpers, spreads = _across_columns(step, compiler)
        own = {helper.field.name: helper.field for helper in helpers}
        rows = RowCompiler({**compiler.fields, **own}, compiler.context)
        groups, outputs = SummaryCompiler(rows, per), []
        for summary in step.summaries:
            name = new_column_name(summary.name, [per.name, *groups.earlier])
            groups.earlier[name] = groups.compile(summary.formula, as_value)
            field, node = output_of(name, groups.earlier[name])
            outputs.append(Output(dataclasses.replace(field, trait=summary.is_trait), node))
        outputs += _spread_outputs(step, spreads, groups, rows)
        aggregates = tuple(term.node for term in groups.aggregates)
        self._untallied = Grouping(
            per,
            step.ids or "exact",
            aggregates,
            tuple(outputs),
            helpers=tuple(helpers),
            confinements=tuple(groups.confinements),
        )
        self.grouping = _with_report(self._untallied, step, groups)
        self.grouping = _with_new_values(self.grouping, step, spreads, groups)
        self.fields = {per.name: per} | {output.field.name: output.field for output in outputs}
        self.trees = [*aggregates, *(output.node for output in (*helpers, *outputs))]

    @classmethod
    def with_defaults(cls, step: Summarise, frame: Frame, progress: Progress) -> Summarise:
        per = frame.views[name_among(step.per, list(frame.views), "The table")]
        ids = step.ids or choose_rule(per.column)
        summaries = step.summaries
        if not (summaries or (step.spreads and all(s.values and s.empty for s in step.spreads))):
            summaries = suggested_summaries(frame, step.per, progress, ids)
            summaries = beside_a_spread(summaries) if step.spreads else summaries
        return replace(step, summaries=summaries, ids=ids)

    def direct_inputs(self) -> list[Placeholder]:
        own = {helper.field.name for helper in self.grouping.helpers}
        read = inputs_of(
            [*self.grouping.aggregates, *(helper.node for helper in self.grouping.helpers)]
        )
        per = Placeholder("identity", self.grouping.per.name)
        return [per, *(wanted for wanted in read if wanted.name not in own)]

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        grouped = runner.group_rows(self.grouping, with_helpers(self.grouping, rows.frame, runner))
        return summary_output(self.grouping, grouped, rows.place)

    def write_sql(self, query: QueryWriter) -> None:
        for helper in self.grouping.helpers:
            query.add_column(helper)
        query.group_rows(self._untallied)

    def why_no_rows(self, frame: Frame, runner: Runner) -> str:
        name = self.grouping.per.name
        return f"{name} is blank in every row. Choose another column for the summary."


def with_helpers(grouping: Grouping, frame: Frame, runner: Runner) -> Frame:
    """Return the rows that are to be grouped, plus the computed columns that are pivoted on."""
    for helper in grouping.helpers:
        frame = runner.add_column(helper, frame)
    return frame


def _across_columns(step: Summarise, rows: RowCompiler) -> tuple[list[Output], list[Spread]]:
    """Return a helper column for each formula that is pivoted on, and pivots that use those.

    A formula such as week(Date) is thus worked out once, and not again for each of its values.
    """
    helpers, spreads = [], []
    for place, spread in enumerate(step.spreads):
        if parse(spread.across).kind != "name":
            name = free_name(f"What spread {place} goes across", [*rows.fields])
            helpers.append(output_of(name, rows.compile(spread.across, as_value)))
            spread = replace(spread, across=written_name(name))
        spreads.append(spread)
    return helpers, spreads


def _spread_outputs(
    step: Summarise, spreads: list[Spread], groups: SummaryCompiler, rows: RowCompiler
) -> Iterator[Output]:
    """Yield the columns of the step's pivots. Those over numbers or dates form a series."""
    for spread, columns in zip(spreads, spread_columns(step), strict=True):
        is_ordered = rows.compile(spread.across, as_value).kind != "text"
        for column, (_, formula) in zip(columns, spread.columns(), strict=True):
            try:
                field, node = output_of(column.name, groups.compile(formula, as_value))
            except FormulaError:
                # Compile the formula as the user typed it, so that the error quotes their own text.
                groups.compile(spread.formula, as_value)
                raise
            series = columns[0].name if is_ordered else ""
            yield Output(dataclasses.replace(field, series=series, spread=True), node)


def _with_new_values(
    grouping: Grouping, step: Summarise, spreads: list[Spread], groups: SummaryCompiler
) -> Grouping:
    """Add hidden outputs that count and name the values for which a pivot has no column."""
    outputs = []
    for place, spread in enumerate(spreads):
        test = spread.unlisted_test()
        formulas = {"rows": f"count({test})", "value": f"among(only({spread.across}), {test})"}
        for what, formula in formulas.items():
            outputs.append(output_of(f" {what} {place}", groups.compile(formula, as_value)))
    return dataclasses.replace(
        grouping,
        aggregates=tuple(term.node for term in groups.aggregates),
        outputs=(*grouping.outputs, *outputs),
        spread_across=tuple(spread.across for spread in step.spreads),
    )


def _new_value_notices(grouping: Grouping, frame: Frame, place: int) -> tuple[Frame, list[Notice]]:
    """Return the table without its hidden counts, and notices of values that a pivot lacks."""
    views, notices = dict(frame.views), []
    for at, across in enumerate(grouping.spread_across if frame.n_rows else ()):
        rows, values = (views.pop(f" {what} {at}").column for what in ("rows", "value"))
        if count := int(numbers_of(rows).sum()):
            found = set(values.texts(np.flatnonzero(numbers_of(rows))[:_MOST_LOOKED_AT])) - {""}
            such = f", such as {join_names(sorted(map(shortened, found))[:3])}" if found else ""
            text = (
                f"{across} has values that the spread has no column for{such} "
                f"({plural(count, 'row')}). Its columns stay as they were."
            )
            add = Fix("Add their columns", "action", {"step": place})
            notices.append(Notice(NEW_VALUES, text, (add,)))
    return Frame(views, frame.n_rows), notices


def _with_report(grouping: Grouping, step: Summarise, groups: SummaryCompiler) -> Grouping:
    """Add sentences on generated per-customer columns, and counts of exclusions and returns."""
    if not is_from_form(step.summaries):
        return grouping
    form = form_of(step.summaries)
    failed = form.counted_test() and f"not ({form.counted_test()})"
    tests = {"Left out": failed, "Returns": form.return_test()}
    # Start the names of these hidden counts with a space, so that they cannot clash with a
    # column's.
    tallies = {
        what: output_of(f" {what}", groups.compile(f"count({test})", as_value))
        for what, test in tests.items()
        if test
    }
    return dataclasses.replace(
        grouping,
        aggregates=tuple(term.node for term in groups.aggregates),
        outputs=(*grouping.outputs, *tallies.values()),
        sentences=tuple(sentences(step.summaries)),
        tallies=tuple(tallies),
    )


def summary_output(grouping: Grouping, grouped: Grouped, place: int) -> StageOutput:
    """Return grouped rows with the notices about their ids. `place` is the step's number."""
    name, spellings = grouping.per.name, grouped.spellings
    notices = spelling_notices(spellings, grouping.ids, place) if spellings else []
    if count := int(np.count_nonzero(grouped.groups < 0)) + grouped.rows_not_fetched:
        has, are = ("has", "is") if count == 1 else ("have", "are")
        text = f"{plural(count, 'row')} {has} no {name} and {are} left out."
        notices.append(Notice("no-id", text))
    frame, about_values = _new_value_notices(grouping, grouped.frame, place)
    notices += about_values
    if grouping.sentences and frame.n_rows:
        views, said = dict(frame.views), list(grouping.sentences)
        for what in grouping.tallies:
            if count := int(numbers_of(views.pop(f" {what}").column).sum()):
                said.append(f"{what}: {plural(count, 'line')}.")
        frame = Frame(views, frame.n_rows)
        text = " ".join([f"One row per {name}.", *said])
        notices.append(Notice(FORM_NOTICE, text, (CHECK_FORM,)))
    return StageOutput(frame, Passage(grouped.groups, f"Left out: no {name}"), notices)
