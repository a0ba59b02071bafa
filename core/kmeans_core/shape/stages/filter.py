"""Runs a `Filter` step, which has either a condition or a list of selected rows."""

import numpy as np

from kmeans_core.shape.causes import why_nothing_passes
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.terms import as_test
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages.base import QueryWriter, Stage, StageInput, StageOutput
from kmeans_core.shape.steps import Filter
from kmeans_core.shape.working import Passage, trace_rows


class FilterStage(Stage[Filter]):
    def __init__(self, step: Filter, compiler: RowCompiler) -> None:
        super().__init__(step, compiler)
        self._test = compiler.compile(step.condition, as_test).node
        self.trees = [self._test]

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        kept = runner.test_rows(self._test, rows.frame)
        return StageOutput(rows.frame.keeping(kept), Passage(kept, self.step.why_left_out()))

    def write_sql(self, query: QueryWriter) -> None:
        query.filter_rows(self._test)

    def why_no_rows(self, frame: Frame, runner: Runner) -> str:
        return why_nothing_passes(self.step.condition, self.compiler, frame, runner)


class SelectionStage(Stage[Filter]):
    """Keeps or removes the rows that come from those which the user selected in the file."""

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        selection = self.step.selection
        assert selection is not None
        places = trace_rows(rows.passages, rows.source_rows)[selection.mask(rows.source_rows)]
        selected = np.zeros(rows.frame.n_rows, bool)
        selected[places[places >= 0]] = True
        kept = selected if selection.keep else ~selected
        return StageOutput(rows.frame.keeping(kept), Passage(kept, self.step.why_left_out()))

    def write_sql(self, query: QueryWriter) -> None:
        """Add nothing to the SQL query, since row numbers mean nothing in another table."""

    def why_no_rows(self, frame: Frame, runner: Runner) -> str:
        return "The selection leaves no rows. Select other rows."
