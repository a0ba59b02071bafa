"""A stage is a compiled step: it knows its columns, runs on rows, and writes itself as SQL."""

from typing import Any, assert_never

from kmeans_core.shape.stages.base import Stage
from kmeans_core.shape.stages.compute import ComputeStage
from kmeans_core.shape.stages.filter import FilterStage, SelectionStage
from kmeans_core.shape.stages.join import JoinStage
from kmeans_core.shape.stages.scale_score import ScaleScoreStage
from kmeans_core.shape.stages.summarise import SummariseStage
from kmeans_core.shape.stages.ticks import TicksStage
from kmeans_core.shape.steps import Compute, Filter, Join, ScaleScore, Step, Summarise, Ticks


def stage_class(step: Step) -> type[Stage[Any]]:
    """Return the class that compiles this step."""
    match step:
        case Filter():
            return SelectionStage if step.selection else FilterStage
        case Compute():
            return ComputeStage
        case Summarise():
            return SummariseStage
        case Join():
            return JoinStage
        case Ticks():
            return TicksStage
        case ScaleScore():
            return ScaleScoreStage
        case _:
            assert_never(step)
