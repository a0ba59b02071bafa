"""Prepares a latitude and a longitude together, as three coordinates on the ground."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.prepare.ground import LARGEST_LATITUDE, LARGEST_LONGITUDE, Ground
from kmeans_core.prepare.scaling import measure_scaling
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.tables.table import Table, numbers_of

LARGEST_DEGREES = LARGEST_LATITUDE, LARGEST_LONGITUDE


def off_the_globe(name: str, largest: int) -> str:
    """Return the note for a row whose coordinate is impossible."""
    return f"{name} is beyond {largest} degrees"


@dataclass(frozen=True)
class Place:
    """Scales a latitude and its longitude together, as kilometres and not as degrees."""

    latitude: NumberStep
    longitude: NumberStep
    ground: Ground

    @classmethod
    def fit(
        cls, steps: tuple[NumberStep, NumberStep], table: Table, rows: Ints | slice,
        weights: Floats | None, scale: str,
    ) -> tuple[Self, float] | None:  # fmt: skip
        """Return the coordinates' scaler and their mean variance, or None if no locations differ.

        North and east share one scale: the root mean square of the spreads that `scale` measures.
        """
        degrees = np.array([_filled(step, table)[rows] for step in steps])
        valid = (np.abs(degrees.T) <= LARGEST_DEGREES).all(axis=1)
        if not valid.any():
            return None
        (latitudes, longitudes), weights = (
            degrees[:, valid],
            None if weights is None else weights[valid],
        )
        ground = Ground.amid(steps[0].name, latitudes, longitudes, weights)
        sides = [side for side in ground.kilometres(latitudes, longitudes).T[:2] if np.ptp(side)]
        if not sides:
            return None
        scalings = [measure_scaling(side, weights, scale) for side in sides]
        spread = float(np.mean([each.spread**2 for each in scalings])) ** 0.5
        variance = float(np.mean([each.deviation**2 for each in scalings])) / spread**2
        north, east = (NumberStep(step.name, "none", 0.0, 1 / spread, step.fill) for step in steps)
        return cls(north, replace(east, ground=ground), ground), variance

    @property
    def names(self) -> tuple[str, str]:
        return self.latitude.name, self.longitude.name

    @property
    def centers(self) -> Floats:
        """Return what is subtracted from the kilometres north, east and of depth."""
        return np.array([self.latitude.center, self.longitude.center, 0])

    @property
    def factors(self) -> Floats:
        """Return what the kilometres north, east and of depth are then multiplied by."""
        return np.array([self.latitude.factor, self.longitude.factor, self.longitude.factor])

    def indices(self, spans: Mapping[str, slice]) -> list[int]:
        """Return the prepared columns that hold north, east and depth."""
        north, east = (spans[name].start for name in self.names)
        return [north, east, east + 1]

    def obstacles(self, table: Table) -> list[tuple[Mask, str]]:
        """Return the rows whose latitude or longitude is missing or impossible, with reasons."""
        found = []
        for step, largest in zip((self.latitude, self.longitude), LARGEST_DEGREES, strict=True):
            values = _filled(step, table)
            found.append((np.isnan(values), f"no {step.name}"))
            found.append((np.abs(values) > largest, off_the_globe(step.name, largest)))
        return found

    def prepared(self, table: Table, rows: Ints | slice) -> Floats:
        """Return these rows' prepared north, east and depth, in shape (rows, 3)."""
        degrees = (_filled(step, table)[rows] for step in (self.latitude, self.longitude))
        return (self.ground.kilometres(*degrees) - self.centers) * self.factors


def _filled(step: NumberStep, table: Table) -> Floats:
    values = numbers_of(table.column(step.name))
    return values if step.fill is None else np.where(np.isnan(values), step.fill, values)
