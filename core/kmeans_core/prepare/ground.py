"""Measures latitude and longitude on the ground, by placing each row on a globe.

A place becomes three coordinates: how far north and east it lies of an origin, and how far the
globe's surface has curved away below it. The straight line between two such points is a chord,
which ranks distances exactly as great circles do, also near a pole and across the date line.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.memo import memoize
from kmeans_core.tables.table import Column, numbers_of

EARTH_RADIUS = 6_371.0088  # the Earth's mean radius in kilometres (IUGG)
LARGEST_LATITUDE, LARGEST_LONGITUDE = 90, 360  # longitudes may run from 0 to 360


@dataclass(frozen=True)
class Ground:
    """Converts coordinates to kilometres from an origin on the globe, and back."""

    latitude: str
    origin_latitude: float
    origin_longitude: float

    @classmethod
    def amid(cls, name: str, latitudes: Floats, longitudes: Floats, weights: Floats | None) -> Self:
        """Return a converter whose origin is the mean location. `name` is the latitude's column."""
        mean = np.average(_unit_vectors(latitudes, longitudes), axis=0, weights=weights)
        latitude, longitude = _degrees(mean[None, :])
        # Round the origin's coordinates, so that they are the same in whatever order the rows come.
        return cls(name, round(float(latitude[0]), 6), round(float(longitude[0]), 6))

    def kilometres(self, latitudes: Floats, longitudes: Floats) -> Floats:
        """Return each location's kilometres north of, east of and below the origin, as (n, 3)."""
        on_globe = _unit_vectors(latitudes, longitudes - self.origin_longitude)
        return EARTH_RADIUS * (on_globe @ self.rotation.T + [0, 0, 1])

    def degrees(self, kilometres: Floats) -> tuple[Floats, Floats]:
        """Convert kilometres north of, east of and below the origin to latitudes and longitudes."""
        latitudes, longitudes = _degrees((kilometres / EARTH_RADIUS - [0, 0, 1]) @ self.rotation)
        return latitudes, longitudes + self.origin_longitude

    @property
    def rotation(self) -> Floats:
        """Return the directions north, east and down at the origin, if it were on meridian 0."""
        angle = np.radians(self.origin_latitude)
        sine, cosine = np.sin(angle), np.cos(angle)
        return np.array([[-sine, 0, cosine], [0, 1, 0], [-cosine, 0, -sine]])


@memoize
def unwrapped(longitudes: Column) -> Column:
    """Return the column with its numbers running on across the date line: 179, 180, 181.

    The circle is cut in the widest stretch without rows, so that means and maps hold together.
    """
    values = numbers_of(longitudes)
    degrees = np.unique(np.floor(values[np.abs(values) <= LARGEST_LONGITUDE]))
    if len(degrees) < 2:
        return longitudes
    gaps = np.diff(degrees)
    if gaps.max() <= max(1, 360 - np.ptp(degrees)):
        return longitudes
    cut, is_valid = degrees[gaps.argmax() + 1], np.abs(values) <= LARGEST_LONGITUDE
    if degrees[0] >= 0:  # the longitudes run from 0 to 360, and cross the meridian of Greenwich
        return longitudes.with_numbers(values - 360 * (is_valid & (values >= cut)))
    return longitudes.with_numbers(values + 360 * (is_valid & (values < cut)))


def _unit_vectors(latitudes: Floats, longitudes: Floats) -> Floats:
    up, around = np.radians(latitudes), np.radians(longitudes)
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


def _degrees(vectors: Floats) -> tuple[Floats, Floats]:
    x, y, z = vectors.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))
