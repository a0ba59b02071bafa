"""Computes the map's axes: columns, principal components and linear discriminants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.wording import percent
from kmeans_core.insight.profiles.short_labels import labels_of, labels_of_long_names
from kmeans_core.numerics.discriminants import discriminants
from kmeans_core.numerics.pca import MOST_DIRECTIONS, Projection, principal_components
from kmeans_core.prepare.fitting import LARGEST_VALUE
from kmeans_core.prepare.place import LARGEST_DEGREES
from kmeans_core.prepare.preparation import Preparation, Prepared
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.prepare.transforms import FORMS, Form
from kmeans_core.present.best_view import (
    Range,
    are_usual,
    best_columns,
    plainest_good_view,
    range_without_outliers,
)
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import AxisKey, ViewState
from kmeans_core.tables.table import Column, Table

FIRST_COMPONENT, SECOND_COMPONENT, ROW_NUMBER = 0, 1, 2
CONTRASTS = (3, 4)  # The keys of the two linear discriminant axes, which change with the clusters.
SPECIAL_AXES = {
    FIRST_COMPONENT: "Overview 1",
    SECOND_COMPONENT: "Overview 2",
    CONTRASTS[0]: "Main difference",
    CONTRASTS[1]: "Second difference",
    ROW_NUMBER: "Row number",
}
AXIS_TIPS: dict[AxisKey, str] = {
    FIRST_COMPONENT: "The blend of columns in which the rows vary most: first principal component.",
    SECOND_COMPONENT: "The blend in which they vary next most: second principal component.",
    CONTRASTS[0]: "The blend of columns that parts the clusters best: first linear discriminant.",
    CONTRASTS[1]: "The blend that parts them next best: second linear discriminant.",
}
_SAMPLE_ROWS, _SAMPLE_CELLS = 3_000, 2_000_000
_MOST_COLUMNS_TRIED = 100
# The fewest rows per dimension for discriminant axes. With fewer, they separate even random labels.
_ROWS_A_DIRECTION = 10
# The highest latitude drawn, since Mercator's projection puts the poles infinitely far away.
_NEAR_THE_POLE = 89.9
# The transforms of an axis. Mercator's projection stretches latitude just as the map stretches
# longitude, so that with equal scales every region has its true proportions and north is up.
AXIS_FORMS = FORMS | {
    "mercator": Form(
        "",
        lambda up: np.degrees(
            np.arcsinh(np.tan(np.radians(np.clip(up, -_NEAR_THE_POLE, _NEAR_THE_POLE))))
        ),
        lambda up: np.degrees(np.arctan(np.sinh(np.radians(np.clip(up, -720, 720))))),
    )
}


@dataclass(frozen=True, eq=False)
class Axis:
    """Holds one axis of the map: its title, and each row's position on it."""

    title: str
    values: Floats  # where each row of the table lies; NaN where it cannot be drawn
    column: Column | None = None
    form: str = "none"  # the transform between the column's units and `values`
    levels: tuple[str, ...] = ()  # a category's levels, drawn at 0, 1, 2 and so on
    place: Callable[[Floats], Floats] | None = None  # projects prepared points onto this axis
    # The labels of the columns that weigh most in a component or discriminant axis.
    leading: tuple[str, ...] = ()

    @cached_property
    def usual_range(self) -> Range:
        return range_without_outliers(self.values)


def are_geographic(across: Axis, up: Axis) -> bool:
    """Return whether the axes are a longitude and a latitude, which need equal scales."""
    return {axis.column and axis.column.format.kind for axis in (across, up)} == {
        "latitude",
        "longitude",
    }


class Space:
    """Offers the axes on which a table's rows can be drawn.

    Computing an axis passes over all rows, so call it from a worker thread.
    """

    def __init__(
        self, table: Table, preparation: Preparation, prepared: Prepared, labels: Ints | None = None
    ) -> None:
        """Store the table to plot. `labels` has each row's cluster, or is None before a fit."""
        self._labels = labels
        self.table, self.preparation, self.prepared = table, preparation, prepared
        self._numbers = {s.name: s for s in preparation.steps if isinstance(s, NumberStep)}

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(
            result.table, result.model.preparation, result.prepared, result.assignment.labels
        )

    @property
    def overview_axes(self) -> tuple[AxisKey, AxisKey]:
        """Return the first two principal components, or the first and the row number."""
        only_one = self.prepared.points.shape[1] == 1
        return FIRST_COMPONENT, ROW_NUMBER if only_one else SECOND_COMPONENT

    @property
    def plain_axes(self) -> tuple[AxisKey, AxisKey]:
        """Return axes that ignore the clusters: longitude and latitude, if the table has them.

        Otherwise they are the columns, if there are only one or two, or the principal components.
        """
        for place in self.preparation.places:
            return place.longitude.name, place.latitude.name
        names = list(self._numbers)
        if len(names) != len(self.preparation.steps) or len(names) > 2:
            return self.overview_axes
        return names[0], names[1] if len(names) == 2 else ROW_NUMBER

    @cached_property
    def default_axes(self) -> tuple[AxisKey, AxisKey]:
        """Return the easiest pair of axes that separates the clusters well.

        Two columns are preferred, then principal components, then discriminants.
        """
        points, labels = self._sample
        if self.preparation.places or points.shape[1] <= 2 or not np.ptp(labels):
            return self.plain_axes
        drawn = 0.98 * len(self.prepared.rows)  # an axis must have a value for nearly all rows
        columns = {
            name: points[:, self.preparation.spans[name].start]
            for name in list(self._numbers)[:_MOST_COLUMNS_TRIED]
            if self.table.n_rows - self.table.column(name).missing >= drawn
        }
        kinds: list[dict[tuple[AxisKey, AxisKey], Floats]] = [
            {(x, y): places for (x, y), places in best_columns(columns, labels).items()},
            {(FIRST_COMPONENT, SECOND_COMPONENT): points @ self._overview.axes},
        ]
        if len(points) >= _ROWS_A_DIRECTION * min(points.shape[1], MOST_DIRECTIONS):
            kinds.append({CONTRASTS: points @ self._contrasts.axes})
        return plainest_good_view(kinds, labels)

    def chosen_axes(self, view: ViewState) -> tuple[AxisKey, AxisKey]:
        """Return the axes that the user picked, with defaults for any that were not picked."""
        known = {*SPECIAL_AXES, *(column.name for column in self.table.columns)}
        x, y = (picked if picked in known else None for picked in (view.x, view.y))
        if x is None:
            x = next(key for key in self.default_axes if key != y)
        if y is None:
            y = next(key for key in reversed(self.default_axes) if key != x)
        return x, y

    def axis(self, key: AxisKey) -> Axis:
        """Compute the axis for a column's name or a key of `SPECIAL_AXES`."""
        if isinstance(key, str):
            return self._column_axis(self.table.column(key))
        if key in CONTRASTS:
            return self._mixed_axis(SPECIAL_AXES[key], self._contrasts, CONTRASTS.index(key))
        if key != ROW_NUMBER:
            title = f"{SPECIAL_AXES[key]} ({percent(self._overview.shares[key])})"
            return self._mixed_axis(title, self._overview, key)
        n_rows = self.table.n_rows
        numbers = np.arange(1.0, n_rows + 1)
        return Axis("Row number", numbers, place=lambda points: np.full(len(points), n_rows / 2))

    @cached_property
    def _sample(self) -> tuple[Floats, Ints]:
        """Return a sample of the prepared points and their labels, without far outliers."""
        n_rows, width = self.prepared.points.shape
        rows = sample_rows(n_rows, int(np.clip(_SAMPLE_CELLS // width, 500, _SAMPLE_ROWS)))
        rows = rows[are_usual(self.prepared.points[rows])]
        labels = np.zeros(len(rows), np.intp) if self._labels is None else self._labels[rows]
        return self.prepared.points[rows], labels

    @cached_property
    def _overview(self) -> Projection:
        return principal_components(self._sample[0])

    @cached_property
    def _contrasts(self) -> Projection:
        points, labels = self._sample
        return discriminants(points, labels) if np.ptp(labels) else self._overview

    def _mixed_axis(self, title: str, projection: Projection, component: int) -> Axis:
        weights = projection.axes[:, component] ** 2
        shares = {name: weights[span].sum() for name, span in self.preparation.spans.items()}
        ranked = sorted(shares, key=lambda name: -shares[name])
        labels = labels_of([self.table.column(name) for name in self.preparation.spans])
        leading = [labels[name] for name in ranked[:2] if shares[name] > 0.4 * shares[ranked[0]]]

        def place(points: Floats) -> Floats:
            return projection.place(points, component)

        values = self.prepared.for_all_rows(place(self.prepared.points), np.nan)
        return Axis(title, values, place=place, leading=tuple(leading))

    def _column_axis(self, column: Column) -> Axis:
        title = labels_of_long_names(self.table).get(column.name, column.title)
        if column.numbers is None:
            codes, levels = column.categories()
            jitter = np.random.default_rng(len(column.name)).uniform(-0.3, 0.3, len(codes))
            return Axis(title, np.where(codes < 0, np.nan, codes + jitter), column, "none", levels)
        step = self._numbers.get(column.name)
        on_ground = any(column.name in place.names for place in self.preparation.places)
        if on_ground or (step is None and column.format.kind in ("latitude", "longitude")):
            return self._geographic_axis(column, column.numbers)
        if step is None:
            return Axis(title, column.numbers.clip(-LARGEST_VALUE, LARGEST_VALUE), column)
        index = self.preparation.spans[step.name].start
        spacing = (
            "" if step.form == "none" else " (log scale)" if "log" in step.form else " (root scale)"
        )
        return Axis(
            title + spacing,
            FORMS[step.form].apply(column.numbers),
            column,
            step.form,
            place=lambda points: points[:, index] / step.factor + step.center,
        )

    def _geographic_axis(self, column: Column, degrees: Floats) -> Axis:
        is_latitude = column.format.kind == "latitude"
        form = "mercator" if is_latitude else "none"
        degrees = np.where(np.abs(degrees) <= LARGEST_DEGREES[not is_latitude], degrees, np.nan)
        west = np.fmin.reduce(degrees)

        def place(points: Floats) -> Floats:
            own = self.preparation.in_degrees(points)[column.name]
            # Wrap longitudes to start at the map's west edge. The small margin keeps rounding from
            # sending the westernmost row to the east edge.
            return AXIS_FORMS[form].apply(own if is_latitude else (own - west + 1e-6) % 360 + west)

        values, is_used = AXIS_FORMS[form].apply(degrees), column.name in self._numbers
        return Axis(column.title, values, column, form, place=place if is_used else None)
