"""Computes what the map shows as plain data, so that a worker can do it off the GUI thread."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.present.map_axes import Axis
from kmeans_gui.plots.map.coloring import Coloring
from kmeans_gui.plots.map.marks import ellipses
from kmeans_gui.plots.map.piles import Piles, find_piles
from kmeans_gui.plots.map.scatter import Scatter

_BADGE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class MapPicture:
    axes: tuple[Axis, Axis]
    coloring: Coloring
    centers: Floats
    outlines: list[Floats]
    names: Sequence[str] = ()  # the clusters' names, for the legend of a saved picture
    cases: Sequence[str] = ()  # each row's name, to write beside its point
    piles: Piles | None = None

    def draw_on(self, scatter: Scatter, *, glide: bool = False) -> None:
        same_axes = scatter.axes is self.axes
        scatter.names = self.names
        scatter.show_axes(self.axes, self.coloring, self.piles)
        scatter.marks.show_centers(self.centers, glide=glide and same_axes)
        scatter.marks.show_lines(self.outlines)
        scatter.cases.show_names(self.cases, *scatter.places)


def map_picture(
    axes: tuple[Axis, Axis],
    labels: Ints,
    coloring: Coloring | None = None,
    *,
    outlined: bool = False,
    curved: bool = False,
    names: Sequence[str] = (),
    cases: Sequence[str] = (),
) -> MapPicture:
    """Return the map of all rows, coloured by their `labels` unless `coloring` is given.

    The mean of a `curved` cluster may lie amid another, so its badge goes on one of its own rows.
    """
    x, y, k = axes[0].values, axes[1].values, int(labels.max()) + 1
    outlines = ellipses(x, y, labels, k) if outlined else []
    groups = Groups(labels, k)
    for axis in axes:
        # Compute the axis's cached range now, on the worker, since that reads all rows.
        _ = axis.usual_range
    centers = np.column_stack([_middles(axis, groups) for axis in axes])
    if curved and not any(axis.levels for axis in axes):
        centers = _on_own_rows(centers, x, y, labels)
    coloring = coloring or Coloring(labels, k)
    piles = find_piles(x, y, coloring.codes)
    return MapPicture(axes, coloring, centers, outlines, names, cases, piles)


def _on_own_rows(centers: Floats, x: Floats, y: Floats, labels: Ints) -> Floats:
    """Return for each cluster the position of one of its rows near its centre, for its badge."""
    rows = sample_rows(len(labels), _BADGE_ROWS)
    places, moved = np.column_stack([x[rows], y[rows]]), centers.copy()
    known = np.isfinite(places).all(axis=1)
    for cluster, center in enumerate(centers):
        if len(own := places[known & (labels[rows] == cluster)]):
            squares = np.square((own - center) / (places[known].std(axis=0) + 1e-300)).sum(axis=1)
            moved[cluster] = own[squares.argsort()[len(own) // 20]]
    return moved


def _middles(axis: Axis, groups: Groups) -> Floats:
    """Return each cluster's position on the axis: its mean, or its commonest level."""
    if not axis.levels:
        return groups.means(axis.values)[:-1]
    codes = np.rint(np.nan_to_num(axis.values, nan=-1)).astype(int)
    counts = groups.tally(codes, len(axis.levels))[0][:-1, 1:]
    side_by_side = 0.5 * (np.arange(groups.k) + 0.5) / groups.k - 0.25
    return np.where(counts.any(axis=1), counts.argmax(axis=1) + side_by_side, np.nan)
