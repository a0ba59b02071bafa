"""All that a map of a clustering shows. Plain data, so that a worker can make it."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.arrays import Floats, Ints
from kmeans_core.insight.groups import Groups
from kmeans_gui.plots.coloring import Coloring
from kmeans_gui.plots.marks import ellipses
from kmeans_gui.plots.scatter import Scatter
from kmeans_gui.space import Axis


@dataclass(frozen=True, eq=False)
class MapPicture:
    axes: tuple[Axis, Axis]
    coloring: Coloring
    centers: Floats
    outlines: list[Floats]

    def draw_on(self, scatter: Scatter, *, glide: bool = False) -> None:
        same_axes = scatter.axes is self.axes
        scatter.show_axes(self.axes, self.coloring)
        scatter.marks.show_centers(self.centers, glide=glide and same_axes)
        scatter.marks.show_lines(self.outlines)


def map_picture(
    axes: tuple[Axis, Axis],
    labels: Ints,
    coloring: Coloring | None = None,
    *,
    outlined: bool = False,
) -> MapPicture:
    """`labels` has one for each row of the table. Without a `coloring` they give the colours."""
    x, y, k = axes[0].values, axes[1].values, int(labels.max()) + 1
    outlines = ellipses(x, y, labels, k) if outlined else []
    centers = np.column_stack([_middles(axis, Groups(labels, k)) for axis in axes])
    return MapPicture(axes, coloring or Coloring(labels, k), centers, outlines)


def _middles(axis: Axis, groups: Groups) -> Floats:
    """Each cluster's mean on the axis, or its commonest level."""
    means = groups.means(axis.values)[0][:-1]
    if not axis.levels:
        return means
    drawn, width = ~np.isnan(axis.values), len(axis.levels)
    cells = groups.bins[drawn] * width + np.rint(axis.values[drawn]).astype(int)
    counts = np.bincount(cells, minlength=(groups.k + 1) * width).reshape(-1, width)[1:]
    side_by_side = 0.5 * (np.arange(groups.k) + 0.5) / groups.k - 0.25
    return np.where(np.isnan(means), np.nan, counts.argmax(axis=1) + side_by_side)
