"""Runs a `Compute` step."""

from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.outputs import new_column_name, output_of
from kmeans_core.shape.formula.terms import as_value
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages.base import QueryWriter, Stage, StageInput, StageOutput
from kmeans_core.shape.steps import Compute


class ComputeStage(Stage[Compute]):
    def __init__(self, step: Compute, compiler: RowCompiler) -> None:
        super().__init__(step, compiler)
        name = new_column_name(step.name, list(compiler.fields))
        self._output = output_of(name, compiler.compile(step.formula, as_value))
        self.fields = {**compiler.fields, name: self._output.field}
        self.trees = [self._output.node]

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        return StageOutput(runner.add_column(self._output, rows.frame))

    def write_sql(self, query: QueryWriter) -> None:
        query.add_column(self._output)
