"""Labels rows by the nearest patch (a mean of neighbouring rows), or as noise if it is far."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import Record, array_from, to_record
from kmeans_core.methods.columns import Gaps
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.patches import NearestPatch

# With no noise nearby, the radius of a local mean (patch) is this multiple of the distance to its
# furthest row.
_SLACK = 1.5


@dataclass(frozen=True, eq=False)
class DensePatches(NearestPatch):
    """Labels a row as noise if it lies beyond the radius of its nearest local mean (patch)."""

    radii: Floats  # for each local mean (patch), the distance beyond which a row is noise

    def noise(self, points: Floats, gaps: Gaps | None, progress: Progress = SILENT) -> Mask:
        """Return which rows are noise. A row with gaps is measured in the columns that it has."""
        nearest = NearestCenter(self.landmarks).assign(points, progress)
        patches, squares = nearest.labels, nearest.squared_distances
        if gaps:
            partial = points[gaps.rows]
            patches[gaps.rows] = own = self.nearest_by_known(partial, gaps.cells, progress)
            squares[gaps.rows] = np.sum(np.square(partial - self.landmarks[own]) * ~gaps.cells, 1)
        return squares > np.square(self.radii)[patches]

    def reordered(self, order: Ints) -> Self:
        radii = self.radii[np.isin(self.landmark_labels, order)]
        return replace(super().reordered(order), radii=radii)

    def record(self) -> Record:
        return super().record() | to_record({"radii": self.radii})

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        plain = NearestPatch.from_record(centers, record)
        radii = array_from(record.get("radii"), "radii", len(plain.landmarks))
        return cls(centers, plain.landmarks, plain.landmark_labels, radii)


def patch_radii(points: Floats, is_noise: Mask, patches: Floats, progress: Progress) -> Floats:
    """Return a radius around each local mean that best divides its clustered rows from noise."""
    nearest = NearestCenter(patches).assign(points, progress)
    # The least radius, so that rounding error does not turn identical rows into noise.
    least = 1e-6 * np.abs(patches).max()
    radii = []
    for patch in range(len(patches)):
        rows = np.flatnonzero(nearest.labels == patch)
        rows = rows[nearest.squared_distances[rows].argsort(kind="stable")]
        edges = np.concatenate([[0], np.sqrt(nearest.squared_distances[rows]), [np.inf]])
        # Score each radius by the rows inside it: +1 for a clustered row, and -1 for a noise row.
        gains = np.cumsum([0, *np.where(is_noise[rows], -1, 1)])
        inside = gains.argmax()
        radius = min(edges[inside : inside + 2].mean(), _SLACK * edges[inside])
        radii.append(float(f"{max(radius, least):.4g}"))
    return np.array(radii)
