"""Chooses the date column whose last day `years_since` counts to, and writes it into the step."""

from collections.abc import Mapping

import numpy as np

from kmeans_core.base.notices import Notice
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.formula.rewriting import with_end_dates
from kmeans_core.shape.formula.syntax import Part
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.tables.values.display import day_text

_TEN_YEARS = 3_653


def with_chosen_end_dates(step: Step, source: Table, fields: Mapping[str, Field]) -> Step:
    """Return the step with an end date in each `years_since`, so that later files use the same."""

    def column_for(start: Part) -> str:
        typed = (part.value for part in start.walk() if part.kind == "name")
        origins = (fields[name].origin for each in typed for name in names_alike(each, [*fields]))
        return end_column(source, next(filter(None, origins), ""))

    return step.map_formulas(lambda formula: with_end_dates(formula, column_for))


def end_column(source: Table, start: str) -> str:
    """Return the date column that gives the end date for years since `start`, or "" if none does.

    It is the column whose last date comes soonest after that of `start`: for birth dates, the
    visits and not the deadlines. A column whose last date lies far beyond its others, such as 2099
    for "no end", is passed over.
    """
    last_days, open_ended = {}, set()
    for column in (column for column in source.columns if column.kind == "date"):
        days = np.unique(numbers_of(column))
        if len(days := days[~np.isnan(days)]):
            last_days[column.name] = days[-1]
        if len(days) > 1 and days[-1] - days[-2] > _TEN_YEARS:
            open_ended.add(column.name)
    ends = {name: day for name, day in last_days.items() if name not in open_ended} or last_days
    if start not in last_days:
        return max(ends, key=ends.__getitem__, default="")
    later = [name for name, day in ends.items() if day > last_days[start]]
    return min(later, key=ends.__getitem__, default=start)


def end_date_notices(step: Step, last_days: Mapping[str, float]) -> list[Notice]:
    """Return a notice of each end date that the step's `years_since` calls use."""
    calls = (
        part for part in step.formula_parts() if (part.kind, part.value) == ("call", "years_since")
    )
    ends = (call.arguments[-1] for call in calls)
    typed = {end.arguments[0].value for end in ends if (end.kind, end.value) == ("call", "latest")}
    return [
        Notice("counted-to", f"Years are counted to {day_text(day)}, the last {name} in the file.")
        for name, day in last_days.items()
        if any(names_alike(each, [name]) for each in typed) and not np.isnan(day)
    ]
