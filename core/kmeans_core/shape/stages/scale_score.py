"""Runs the step that averages a questionnaire's items into one score."""

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.formula.fields import is_percent
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.scale_score import RELIABLE_SCALE, ScaleItems
from kmeans_core.shape.stages.compute import ComputeStage
from kmeans_core.shape.steps import ScaleScore
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.table import Table


class ScaleScoreStage(ComputeStage[ScaleScore]):
    @classmethod
    def with_defaults(cls, step: ScaleScore, frame: Frame, progress: Progress) -> ScaleScore:
        table = Table(tuple(view.column for view in frame.views.values()), "The table")
        names = tuple(dict.fromkeys(find_column(table, item) for item in step.items))
        if len(names) < 2:
            raise UserError("A scale score needs two or more items.")
        for column in map(table.column, names):
            if column.kind != "number" or is_percent((column.prefix, column.suffix)):
                raise UserError(
                    f"{column.name} holds no ratings. Put its values in order, or leave it out."
                )
        if step.reverse is not None and step.ends:
            return step
        items = _items(frame, names)
        given = tuple(find_column(table, item) for item in step.reverse or ())
        ends = step.ends or items.ends()
        reverse = items.find_reversed() if step.reverse is None else given
        return ScaleScore(step.name, names, reverse, ends)

    def describe(self, frame: Frame) -> list[Notice]:
        step, items = self.step, _items(frame, self.step.items)
        alpha = items.alpha_sentence(step.reverse or ())
        text = f"{step.name}: {alpha} The score is the mean of {step.listed_items()}."
        is_reliable = items.is_reliable(step.reverse or ())
        found = [Notice(RELIABLE_SCALE if is_reliable else "weak-scale", text)]
        for name in items.beyond(step.ends) if step.reverse and step.ends else ():
            text = f"{name} has answers beyond the scale of {step.name}. Change that step."
            found.append(Notice("beyond-scale", text))
        return found


def _items(frame: Frame, names: tuple[str, ...]) -> ScaleItems:
    return ScaleItems.of([frame.views[name].copied() for name in names])
