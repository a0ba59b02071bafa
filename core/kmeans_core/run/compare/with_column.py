"""Compares the clusters with a column's values, such as a species or last year's segment."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural
from kmeans_core.insight.agreement import Overlap, overlap
from kmeans_core.insight.profiles.profile import MOST_PROFILED_LEVELS, value_text
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Column

_MOST_NUMBERS = 30  # a number column with more different values is cut into bands
_BANDS = 5


@dataclass(frozen=True, eq=False)
class ColumnComparison:
    result: Result
    column: Column
    codes: Ints  # each row's index among the column's levels, or -1
    levels: tuple[str, ...]
    overlap: Overlap

    @property
    def summary(self) -> str:
        if not (rows := int(self.overlap.counts.sum())):
            return f"No clustered row has a value in {self.column.title}."
        return (
            f"Agreement with {self.column.title} is {self.overlap.agreement:z.2f} on "
            f"{plural(rows, 'row')}, where 1 is identical and 0 is chance."
        )

    def rows(self, cluster: int, level: int) -> Ints:
        return np.flatnonzero((self.result.labels == cluster) & (self.codes == level))


def compare_with_column(result: Result, name: str) -> ColumnComparison:
    column = result.table.column(name)
    codes, levels = _groups_of(column)
    found = overlap(result.labels, result.k, codes, len(levels), result.groups.weights)
    return ColumnComparison(result, column, codes, levels, found)


def _groups_of(column: Column) -> tuple[Ints, tuple[str, ...]]:
    numbers = column.numbers
    if numbers is not None and len(np.unique(known := numbers[~np.isnan(numbers)])) > _MOST_NUMBERS:
        cuts = np.quantile(known, np.linspace(0, 1, _BANDS + 1)[1:], method="lower")
        edges = np.unique(cuts)
        words = [value_text(column, edge) for edge in edges]
        bands = [f"Up to {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words))]
        return np.where(np.isnan(numbers), -1, edges.searchsorted(numbers)), tuple(bands)
    if not 0 < (count := len(column.levels()[1])) <= MOST_PROFILED_LEVELS:
        raise UserError(
            f"{column.title} has {plural(count, 'different value')}. "
            f"Choose a column with 1 to {MOST_PROFILED_LEVELS}."
        )
    return column.categories()
