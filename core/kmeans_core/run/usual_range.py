"""Warns when a new file's numbers lie far from the fitted ones, as after a change of unit."""

import numpy as np

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import number, percent
from kmeans_core.tables.table import Column

_TAIL = 0.05  # the share of the fitted values that may lie beyond each end of their usual range
# The fewest values beyond each end of the range, so that no end is one person's extreme.
_FEWEST_BEYOND = 5
# The fewest new values that can raise a warning. By chance, most of 10 lie beyond one end only 6
# times in a million.
_FEWEST_VALUES = 10
_MOST_ROWS = 100_000


def usual_range(
    column: Column, within: tuple[float, float] = (-np.inf, np.inf)
) -> tuple[float, float] | None:
    """Return round limits that hold at least 90% of a number column, or None if it is too short.

    Before they are rounded, the limits are moved to lie `within` the given range.
    """
    if column.kind != "number" or column.style.order or (values := column.numbers) is None:
        return None
    if column.format.kind == "longitude":  # longitudes wrap around, so they have no range
        return None
    values = values[:: max(1, len(values) // _MOST_ROWS)]
    values = np.sort(values[~np.isnan(values)])
    if len(values) < 4 * _FEWEST_BEYOND:
        return None
    beyond = max(_FEWEST_BEYOND, int(_TAIL * len(values)))
    low, high = np.clip([values[beyond], values[-1 - beyond]], *within).tolist()
    step = 10.0 ** np.floor(np.log10((high / 2 - low / 2) or 1.0))
    return float(f"{np.floor(low / step) * step:.12g}"), float(
        f"{np.ceil(high / step) * step:.12g}"
    )


class RangeCheck:
    """Counts a column's values below and above its usual range, a batch at a time."""

    def __init__(self, name: str, limits: tuple[float, float] | None) -> None:
        self.name, self._limits = name, limits
        self._known = self._below = self._above = 0

    def add(self, column: Column) -> None:
        if self._limits and (values := column.numbers) is not None:
            self._known += int(np.count_nonzero(~np.isnan(values)))
            self._below += int(np.count_nonzero(values < self._limits[0]))
            self._above += int(np.count_nonzero(values > self._limits[1]))

    def notice(self) -> Notice | None:
        """Return a notice if most values lie beyond one end of the range."""
        beyond = max(self._below, self._above)
        if not self._limits or self._known < _FEWEST_VALUES or 2 * beyond <= self._known:
            return None
        side, low, high = "above" if beyond == self._above else "below", *map(number, self._limits)
        text = (
            f"{self.name} is far {side} its level in the fit: {percent(beyond / self._known)} of "
            f"its values lie {side} the usual {low} to {high}. Check its unit, or fit again."
        )
        return Notice("level-off", text)
