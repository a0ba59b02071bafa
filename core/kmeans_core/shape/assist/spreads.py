"""Lists the choices for pivoting: which column's values become columns, and what fills them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.shape.form.recognise import form_of
from kmeans_core.shape.formula.rewriting import call_arguments
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.steps import Aggregate
from kmeans_core.shape.steps.spread import MAX_VALUES
from kmeans_core.tables.ids import id_codes
from kmeans_core.tables.table import Column, Table, numbers_of

_ROWS_READ = 50_000
# The numbers of time points for which a column per point is suggested: up to the weeks of a year.
_POINTS = range(3, 54)
# A series is suggested only if this share of the ids has a row at a typical time point.
_MOST_IDS = 0.7
# A category varies within ids if an id has at least this many of its values on average.
_VARIED = 1.1


class Across(NamedTuple):
    """A menu entry for a column, or a date's month or the like, whose values can become columns."""

    label: str
    formula: str
    column: str
    is_series: bool  # whether the values are in order, as months are


def across_offers(table: Table, per: str, progress: Progress) -> list[Across]:
    """Return the columns that the table can be pivoted on, with the likeliest first.

    That is the longest series at whose points most ids have a row, or else a category that varies
    within an id, as a product group does and a country does not.
    """
    ids = id_codes(table.column(per), "exact", progress)[0]
    # Sample whole ids rather than rows, so that each sampled id keeps all its rows.
    some_ids = (ids >= 0) & (ids % -(-table.n_rows // _ROWS_READ) == 0)
    rows = np.flatnonzero(some_ids)
    rows = rows[sample_rows(len(rows), 4 * _ROWS_READ)]
    categories, traits, ordered, points = [], [], [], {}
    n_ids = len(np.unique(ids[rows]))
    for column in (column for column in table.columns if column.name != per):
        progress.check()
        if column.kind == "category":
            offer = Across(column.title, written_name(column.name), column.name, False)
            held, names = column.categories()
            n_pairs = len(np.unique(ids[rows].astype(np.int64) * (len(names) + 1) + held[rows]))
            if n_pairs >= _VARIED * n_ids and not column.style.names_source:
                categories.append(offer)
            else:
                traits.append(offer)
        for offer, values in _ordered_offers(column, rows):
            known = ~np.isnan(values)
            levels, codes = np.unique(values[known], return_inverse=True)
            if 1 < len(levels) <= MAX_VALUES:
                ordered.append(offer)
                pairs = np.unique(ids[rows][known].astype(np.int64) * len(levels) + codes)
                is_full = len(pairs) >= _MOST_IDS * len(levels) * n_ids
                # Suggest a number as the time axis only if no id repeats it, and a date only by
                # week or month. Purchases fill every weekday, hour and quantity too.
                is_timeline = offer.formula.startswith(("week(", "month("))
                if (
                    is_full
                    and len(levels) in _POINTS
                    and (is_timeline or len(pairs) == known.sum())
                ):
                    points[offer] = len(levels)
    best = [max(points, key=points.__getitem__)] if points else []
    return [*dict.fromkeys([*best, *categories, *ordered, *traits])]


def _ordered_offers(column: Column, rows: Ints) -> Iterator[tuple[Across, Floats]]:
    """Yield each way to pivot on a number or a date, such as by month, with the rows' values."""
    if column.kind not in ("number", "date"):
        return
    values, name = numbers_of(column)[rows], written_name(column.name)
    if column.kind == "number":
        yield Across(column.title, name, column.name, True), values
        return
    days = np.floor(values)
    dates = np.nan_to_num(days).astype("M8[D]")
    thursdays = (np.nan_to_num(days + 3) // 7 * 7).astype("M8[D]")
    parts = {
        "weekday": (days + 3) % 7,
        # Month is listed before week, so that it wins a tie.
        "month": dates.astype("M8[M]").astype(np.int64) % 12,
        "week": (thursdays - thursdays.astype("M8[Y]")).astype(np.int64) // 7,
        "hour": np.floor((values - days) * 24 + 1e-6),
    }
    for part, found in parts.items():
        offer = Across(f"{column.title} by {part}", f"{part}({name})", column.name, True)
        yield offer, np.where(np.isnan(values), np.nan, found)
    yield Across(f"{column.title} by day", f"date({name})", column.name, True), days


def spread_offers(
    across: Across, summaries: Sequence[Aggregate], numbers: Sequence[str]
) -> dict[str, str]:
    """Return the aggregates that can fill a pivot's columns, with labels, the likeliest first.

    They are made from the step's aggregates so far and from the number columns. Rows that those
    aggregates leave out, such as failed payments, are left out of these too.
    """
    counted = form_of(tuple(summaries)).counted_test()

    def of(function: str, name: str) -> str:
        value = written_name(name)
        return f"{function}(if({counted}, {value}))" if counted else f"{function}({value})"

    numbers = [name for name in numbers if name != across.column]
    totals = {s.formula: s.name for s in summaries if call_arguments(s.formula, "sum", "sum_once")}
    rows = {f"count({counted})": "rows"}
    of_numbers = {of("sum", name): name for name in numbers}

    def sums(names: dict[str, str]) -> dict[str, str]:
        return {f: "Count of rows" if f in rows else f"Total {name}" for f, name in names.items()}

    def shares(names: dict[str, str]) -> dict[str, str]:
        return {f"{f} / overall({f})": f"Share of {name}" for f, name in names.items()}

    means = {of("mean", name): f"Mean {name}" for name in numbers}
    every = of_numbers | totals | rows
    first = (sums(totals) or means) if across.is_series else shares(totals | rows)
    others = {s.formula: s.name for s in summaries if not call_arguments(s.formula, "only")}
    offers = first | means | sums(every) | shares(every)
    return offers | {formula: name for formula, name in others.items() if formula not in offers}
