"""Bundles a model with what is needed to read a new table the way the fitted one was read."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.kmeans.fit import NearestCenter
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.distances import apply_metric
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.run.model import Model
from kmeans_core.run.model_columns import JoinedSource, ModelColumn, StepsModel, shared_reading
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import source_for_steps
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.added_columns import free_stem
from kmeans_core.tables.options import ReadOptions

# A new row is "far" if its distance to the nearest centre exceeds `FAR_MULTIPLE` times the
# `FAR_QUANTILE` quantile of that distance among the fitted rows.
FAR_MULTIPLE = 1.5
FAR_QUANTILE = 0.99
# The limit on a new row's scaled values: larger than any in a fit, yet safe to square.
_LARGEST_PREPARED = 1e120


def largest_measurable(step: NumberStep) -> float:
    """Return the largest value, in the column's units, whose distance cannot overflow."""
    if step.limits:
        return np.inf
    with np.errstate(over="ignore"):
        return float(step.in_own_units(np.array(_LARGEST_PREPARED)))


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Holds all that labels a new file: the model, the steps before it, and how to read columns."""

    model: Model
    method: str
    columns: tuple[ModelColumn, ...]  # a description of each clustered column
    reading: ReadOptions  # the fitted file's separator, decimal mark and order of dates
    far_distance: float
    label_column: str  # the name of the cluster column in an export of the fitted table
    shaping: Shaping = field(default_factory=Shaping)  # the steps that run before clustering
    source_columns: tuple[ModelColumn, ...] = ()  # a description of each column that the steps read
    joined: tuple[JoinedSource, ...] = ()  # a description of each table that the steps join

    @classmethod
    def of(cls, result: Result, progress: Progress = SILENT) -> Self:
        """Build the saved form of a result's model, with the cluster names that the user sees."""
        model = result.named_model
        columns = [result.table.column(name) for name in model.preparation.spans]
        found, shaping = result.table.reading, result.working.shaping
        source = source_for_steps(result.source, result.recipe)
        shaped = [source.column(each.name) for each in shaping.fields]
        made = {name for step in shaping.steps for name in step.new_columns()}
        read = [*shaped, *(column for column in columns if column.name not in made)]
        return cls(
            model,
            result.recipe.method,
            tuple(map(ModelColumn.of, columns)),
            shared_reading(read, found.separator),
            _far_distance(result, progress),
            free_stem(result.table),
            shaping,
            tuple(map(ModelColumn.for_steps, shaped)),
            tuple(map(JoinedSource.of, result.working.lookups)),
        )

    @property
    def steps_model(self) -> StepsModel:
        return StepsModel(self.shaping, self.source_columns, self.reading, self.joined)

    def of_joined(self, place: int) -> Self:
        """Return a copy of the model whose main table is the joined table at this index."""
        return replace(self, **vars(self.steps_model.of_joined(place)))

    def copied_columns(self) -> dict[str, ReadOptions]:
        """Return the columns that joins copy unchanged to the output, with their files' options."""
        steps = self.shaping.steps
        last = max((place for place, step in enumerate(steps) if step.group_key), default=-1)
        sources = self.joined[len(joins_in(steps[: last + 1])) :]
        return {
            name: source.reading
            for step, source in zip(joins_in(steps[last + 1 :]), sources, strict=True)
            for name in step.new_columns()
            if step.summaries is None
        }

    def far(self, points: Floats, assignment: Assignment) -> Mask:
        """Return a mask of the prepared points that lie far from every centre."""
        limit = self.far_distance**2
        far = assignment.squared_distances > limit
        if far.any() and not _goes_by_nearest_center(self.model, self.method):
            doubtful = apply_metric(points[far], self.model.metric)
            far[far] = NearestCenter(self.model.centers).assign(doubtful).squared_distances > limit
        return far


def _goes_by_nearest_center(model: Model, method: str) -> bool:
    return METHODS[method].by_nearest_center and model.part_map is None and model.prices is None


def _far_distance(result: Result, progress: Progress) -> float:
    centers = result.model.centers
    nearest = result.assignment
    if not _goes_by_nearest_center(result.model, result.recipe.method):
        nearest = NearestCenter(centers).assign(result.points, progress)
    usual = np.sqrt(np.quantile(nearest.squared_distances, FAR_QUANTILE))
    # Keep the limit for "far" above rounding error, for fits in which nearly all rows sit exactly
    # on their centres.
    distance = max(FAR_MULTIPLE * usual, 1e-6 * np.abs(centers).max())
    # Round the limit, so that a saved model does not reveal one row's distance.
    return float(f"{distance:.3g}")
