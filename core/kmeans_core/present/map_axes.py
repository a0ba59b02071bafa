"""The axes along which a prepared table can be drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import listed, percent
from kmeans_core.numerics.pca import Projection, principal_components
from kmeans_core.prepare.fitting import LARGEST_VALUE
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import AxisKey, ViewState
from kmeans_core.tables.table import Column, Table

FIRST_COMPONENT, SECOND_COMPONENT, ROW_NUMBER = 0, 1, 2
SPECIAL_AXES = {
    FIRST_COMPONENT: "Overview 1",
    SECOND_COMPONENT: "Overview 2",
    ROW_NUMBER: "Row number",
}


@dataclass(frozen=True, eq=False)
class Axis:
    title: str
    values: Floats  # where each row of the table lies; NaN where it cannot be drawn
    column: Column | None = None
    form: str = "none"  # the transform between the column's units and `values`
    levels: tuple[str, ...] = ()  # of a category, at 0, 1, 2 and so on
    place: Callable[[Floats], Floats] | None = None  # prepared points onto this axis
    detail: str = ""  # follows the title, on a line of its own where room is short


class Space:
    """Working out an axis passes over all rows, so do it on a worker."""

    def __init__(self, table: Table, preparation: Preparation, prepared: Prepared) -> None:
        self.table, self.preparation, self.prepared = table, preparation, prepared
        self._numbers = {s.name: s for s in preparation.steps if isinstance(s, NumberStep)}

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.table, result.model.preparation, result.prepared)

    @property
    def overview_axes(self) -> tuple[AxisKey, AxisKey]:
        only_one = self.prepared.points.shape[1] == 1
        return FIRST_COMPONENT, ROW_NUMBER if only_one else SECOND_COMPONENT

    @property
    def default_axes(self) -> tuple[AxisKey, AxisKey]:
        """The columns themselves where there are at most two, and otherwise the overview."""
        names = list(self._numbers)
        if len(names) != len(self.preparation.steps) or len(names) > 2:
            return self.overview_axes
        return names[0], names[1] if len(names) == 2 else ROW_NUMBER

    def chosen_axes(self, view: ViewState) -> tuple[AxisKey, AxisKey]:
        """The axes that the user picked, and the default ones where they picked none."""
        known = {*SPECIAL_AXES, *(column.name for column in self.table.columns)}
        x, y = (
            picked if picked is not None and picked in known else default
            for picked, default in zip((view.x, view.y), self.default_axes, strict=True)
        )
        return x, y

    def axis(self, key: AxisKey) -> Axis:
        if isinstance(key, str):
            return self._column_axis(self.table.column(key))
        if key != ROW_NUMBER:
            return self._component_axis(key)
        n_rows = self.table.n_rows
        numbers = np.arange(1.0, n_rows + 1)
        return Axis("Row number", numbers, place=lambda points: np.full(len(points), n_rows / 2))

    @cached_property
    def _projection(self) -> Projection:
        return principal_components(self.prepared.points)

    def _component_axis(self, component: int) -> Axis:
        projection = self._projection
        weights = projection.axes[:, component] ** 2
        shares = {name: weights[span].sum() for name, span in self.preparation.spans.items()}
        ranked = sorted(shares, key=lambda name: -shares[name])
        leading = [name for name in ranked[:2] if shares[name] > 0.4 * shares[ranked[0]]]
        title = f"{SPECIAL_AXES[component]} ({percent(projection.shares[component])})"

        def place(points: Floats) -> Floats:
            return projection.place(points, component)

        values = self.prepared.for_all_rows(place(self.prepared.points), np.nan)
        return Axis(title, values, place=place, detail=listed(leading) if leading else "")

    def _column_axis(self, column: Column) -> Axis:
        if column.numbers is None:
            codes, levels = column.categories()
            jitter = np.random.default_rng(len(column.name)).uniform(-0.3, 0.3, len(codes))
            return Axis(
                column.name, np.where(codes < 0, np.nan, codes + jitter), column, "none", levels
            )
        step = self._numbers.get(column.name)
        if step is None:
            return Axis(column.name, column.numbers.clip(-LARGEST_VALUE, LARGEST_VALUE), column)
        index = self.preparation.spans[step.name].start
        spacing = (
            "" if step.form == "none" else " (log scale)" if "log" in step.form else " (√ scale)"
        )
        return Axis(
            column.name + spacing,
            FORMS[step.form].apply(column.numbers),
            column,
            step.form,
            place=lambda points: points[:, index] / step.factor + step.center,
        )
