"""Runs a step that only adds the columns of its formulas."""

from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.outputs import new_column_name, output_of
from kmeans_core.shape.formula.terms import as_value
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages.base import QueryWriter, Stage, StageInput, StageOutput, StepKind


class ComputeStage(Stage[StepKind]):
    def __init__(self, step: StepKind, compiler: RowCompiler) -> None:
        super().__init__(step, compiler)
        taken = list(compiler.fields)
        self._outputs = [
            output_of(new_column_name(name, taken), compiler.compile(formula, as_value))
            for name, formula in step.column_formulas().items()
        ]
        self.fields = {**compiler.fields, **{field.name: field for field, _ in self._outputs}}
        self.trees = [node for _, node in self._outputs]

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        frame = rows.frame
        for output in self._outputs:
            frame = runner.add_column(output, frame)
        return StageOutput(frame)

    def write_sql(self, query: QueryWriter) -> None:
        for output in self._outputs:
            query.add_column(output)
