"""Finds the pairs of columns that hold a latitude and a longitude."""

import numpy as np

from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.ground import LARGEST_LATITUDE, LARGEST_LONGITUDE
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.names import parsed
from kmeans_core.vocabulary.places import LATITUDES, LONGITUDES

# The share of latitudes or longitudes that may be out of range, as typing slips or codes such as
# 999 for "unknown".
_MOST_OFF_THE_GLOBE = 0.05


def guess_coordinates(table: Table) -> tuple[tuple[str, str], ...]:
    """Return each latitude's name with its longitude's, as in Pickup lat and Pickup lon.

    The two names must agree in their other words, and the values must fit on a globe.
    """

    def named(words: frozenset[str], largest: int) -> dict[tuple[str, ...], str]:
        return {
            tuple(word for word in parsed(column.name).words if word not in words): column.name
            for column in table.columns
            if column.kind == "number" and parsed(column.name).has(words) and _fits(column, largest)
        }

    latitudes = named(LATITUDES, LARGEST_LATITUDE)
    longitudes = named(LONGITUDES, LARGEST_LONGITUDE) if latitudes else {}
    return tuple((name, longitudes[rest]) for rest, name in latitudes.items() if rest in longitudes)


def _fits(column: Column, largest: int) -> bool:
    values = known_values(column)
    return len(values) > 0 and bool((np.abs(values) > largest).mean() <= _MOST_OFF_THE_GLOBE)
