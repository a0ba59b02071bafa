"""Runs the step that adds another table's columns by key."""

from kmeans_core.base.notices import UserError
from kmeans_core.base.threads import parallel_map
from kmeans_core.shape.formula.fields import Placeholder
from kmeans_core.shape.frame import View
from kmeans_core.shape.join_notices import matches_of
from kmeans_core.shape.learned import JoinShaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages.base import QueryWriter, Stage, StageInput, StageOutput
from kmeans_core.shape.steps import Join
from kmeans_core.tables.column_names import name_among, names_alike


class JoinStage(Stage[Join]):
    def attach(self, joined: JoinShaping, lookup: Lookup | None) -> None:
        self.lookup, fields = lookup, dict(self.compiler.fields)
        self._keys = [name_among(key.column, [*fields], "The table") for key in self.step.on]
        for field in joined.fields:
            if names_alike(field.name, [*fields]):
                raise UserError(f"There is a column {field.name} already. Join it by another name.")
            fields[field.name] = field
        self.fields = fields

    def direct_inputs(self) -> list[Placeholder]:
        return [Placeholder("identity", name) for name in self._keys]

    def run(self, rows: StageInput, runner: Runner) -> StageOutput:
        lookup, frame = self.lookup, rows.frame
        assert lookup is not None
        keys = [frame.views[name] for name in self._keys]
        found = lookup.rows_for(keys, runner.progress)
        for column in parallel_map(lambda own: lookup.column_at(own, found), lookup.columns):
            runner.progress.check()
            frame = frame.adding(column)
        theirs = [View(lookup.source.column(key.theirs)) for key in lookup.step.on]
        notice = matches_of(lookup.step, keys, found, theirs)
        return StageOutput(frame, None, [notice, *lookup.notices])

    def write_sql(self, query: QueryWriter) -> None:
        query.left_join(self.step, [self.compiler.fields[name] for name in self._keys])
