"""Computes each column's gaps and small histogram for the window's list of columns."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.fitting import as_chosen
from kmeans_core.prepare.transforms import FORMS, form_for
from kmeans_core.recipe.recipe import ColumnChoice
from kmeans_core.tables.options import Kind
from kmeans_core.tables.table import Column, Table

BARS = 14


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """Holds what the list of columns shows of one column."""

    kind: Kind
    missing: int
    form: str = "none"  # the name of the column's transform, a key of `FORMS`
    bars: tuple[float, ...] = ()  # the heights of the histogram's bars, from 0 to 1


def summary_key(choice: ColumnChoice) -> ColumnChoice:
    """Return a cache key for a column's histogram: its settings, apart from its use and weight."""
    return replace(choice, used=False, weight=1.0)


def summarise_columns(
    table: Table, choices: list[ColumnChoice], progress: Progress
) -> dict[ColumnChoice, ColumnSummary]:
    """Return each column's missing values and histogram, after its chosen type and transform."""
    sample = sample_rows(table.n_rows, 10_000)
    summaries = {}
    for choice in choices:
        progress.check()
        column = table.column(choice.name)
        # If the column's settings are invalid, show it as it was read. The fit reports the error.
        with suppress(UserError):
            column = as_chosen(column, choice)
        summaries[choice] = _summary(column, choice, sample)
    return summaries


def _summary(column: Column, choice: ColumnChoice, sample: Ints) -> ColumnSummary:
    if column.kind == "text":
        return ColumnSummary(column.kind, column.missing)
    if column.numbers is None:
        counts = np.bincount(column.categories()[0][sample] + 1, minlength=2)
        if is_mark(column):  # in a tick column an empty cell means no, not missing
            return ColumnSummary(column.kind, 0, bars=_heights(counts))
        counts = counts[1:]
        # Levels that have an order, such as ratings, keep it. Others go from common to rare.
        if order := meaning_of(column).order:
            of_level = dict(zip(column.categories()[1], counts, strict=False))
            counts = np.array([of_level.get(level, 0) for level in order])
        else:
            counts = np.sort(counts)[::-1]
        return ColumnSummary(column.kind, column.missing, bars=_heights(counts[:BARS]))
    form = form_for(choice.transform, column.numbers)
    values = FORMS[form].apply(column.numbers[sample])
    return ColumnSummary(column.kind, column.missing, form, _histogram(values[~np.isnan(values)]))


def _histogram(values: Floats) -> tuple[float, ...]:
    if not len(values):
        return ()
    # A short scale of whole numbers gets one bar for each step, which leaves no false gaps.
    if values.max() < values.min() + BARS and (values == values.round()).all():
        return _heights(np.bincount((values - values.min()).astype(np.intp)))
    # Halve the values first, so that the subtraction cannot overflow.
    shifted = values / 2 - values.min() / 2
    bins = (shifted / (shifted.max() or 1) * BARS).astype(np.intp).clip(max=BARS - 1)
    return _heights(np.bincount(bins, minlength=BARS))


def _heights(counts: Ints) -> tuple[float, ...]:
    return tuple((counts / max(1, counts.max(initial=0))).tolist())
