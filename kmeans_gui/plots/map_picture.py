"""All that a map of a clustering shows. Plain data, so that a worker can make it."""

from dataclasses import dataclass

from kmeans_core.arrays import Floats, Ints
from kmeans_gui.plots.coloring import Coloring
from kmeans_gui.plots.marks import center_places, ellipses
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
    return MapPicture(
        axes, coloring or Coloring(labels, k), center_places(x, y, labels, k), outlines
    )
