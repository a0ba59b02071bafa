"""Assigns colours to a scatter plot's points, by cluster or by any column."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QColor

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.tables.table import Column
from kmeans_gui.base import theme

# The levels that get a colour of their own. The last colour is for all rarer levels together.
LEVELS_COLORED = len(theme.LEVELS) - 1


@dataclass(frozen=True, eq=False)
class Coloring:
    """A colour code for each row; -1 is grey. It holds no Qt objects, so a worker can make it."""

    codes: Ints
    count: int
    # The legend's label for each colour; empty when colouring by cluster.
    legend: tuple[str, ...] = ()
    ordered: bool = False

    @property
    def palette(self) -> list[QColor]:
        if theme.in_grey() and self.legend:
            shades = np.linspace(200, 20, self.count).astype(int).tolist()
            colors = [QColor(shade, shade, shade) for shade in shades]
        elif self.ordered:
            steps = np.linspace(0, len(theme.RAMP) - 1, self.count).round().astype(int)
            colors = [QColor(theme.RAMP[step]) for step in steps]
        elif self.legend:
            colors = [QColor(name) for name in theme.LEVELS[: self.count]]
        else:
            colors = [theme.cluster_color(code) for code in range(self.count)]
        return [*colors, theme.cluster_color(None)]

    @property
    def markers(self) -> list[int]:
        """Return each code's marker shape, with a last entry for the code -1."""
        if self.legend:
            return [*(code % theme.MARKERS * theme.in_grey() for code in range(self.count)), 0]
        return [*map(theme.cluster_marker, range(self.count)), 0]


def by_column(column: Column) -> Coloring:
    """Return a colouring by a column: by level for text, and by value or quantile for numbers."""
    if column.numbers is None:
        return _by_level(column)
    values = column.numbers
    known = values[~np.isnan(values)]
    if not len(known):
        return Coloring(np.full(len(values), -1), 0)
    sample = known[sample_rows(len(known), 50_000)]
    starts = np.unique(sample)
    legend = [value_text(column, start) for start in starts[: len(theme.RAMP)]]
    if len(starts) > len(theme.RAMP):
        # Divide the colours at quantiles, or a skewed column would be nearly all one colour.
        shares = np.linspace(0, 1, len(theme.RAMP), endpoint=False)
        starts = np.unique(np.quantile(sample, shares, method="higher"))
        starts[0] = known.min()
        legend = [f"from {value_text(column, start)}" for start in starts]
    codes = np.searchsorted(starts[1:], values, side="right")
    codes[np.isnan(values)] = -1
    return Coloring(codes, len(starts), tuple(legend), ordered=len(starts) > 2)


def _by_level(column: Column) -> Coloring:
    codes, levels = column.categories()
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    commonest = np.argsort(-counts, kind="stable")[:LEVELS_COLORED]
    ranks = np.full(len(levels) + 1, len(commonest))
    ranks[commonest], ranks[-1] = np.arange(len(commonest)), -1
    legend = [levels[code] for code in commonest] + ["Other"] * (len(levels) > len(commonest))
    return Coloring(ranks[codes], len(legend), tuple(legend))
