"""Finds series: number columns that hold one measure at successive times, such as weekly sales."""

import re
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import plural
from kmeans_core.prepare.defaults.tails import MOST_ZEROS_FOR_LOG, transform_for
from kmeans_core.recipe.recipe import Transform
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.vocabulary.dates import MONTHS, PERIOD_WORDS, WEEKDAYS

FEWEST_POINTS = 3
# The fewest columns that make a series over time, with and without a time in their names.
_FEWEST_BY_NAME, _FEWEST_BY_VALUES = 4, 12
# Neighbouring columns of a series share a unit, so their standard deviations differ by at most this
# factor.
_MOST_SPREAD_RATIO = 3
# A series is smooth if neighbouring columns differ by at most this share of what any two of its
# columns do.
_SMOOTH = 0.25
# In a table of `_ROWS_FOR_RARE` rows or more, a pivoted column is left out if fewer than
# `_FEWEST_EVENTS` of its values differ from 0, since a report could not show it.
_FEWEST_EVENTS, _ROWS_FOR_RARE = 5, 30
_PIECES = re.compile(r"\d+|[^\W\d_]+")
_A_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_A_DATE = re.compile(rf"{_A_YEAR.pattern}|\d:\d\d|\d[-/.]\d+[-/.]\d")


def spread_series(table: Table) -> list[list[str]]:
    """Return the ordered columns of each time series that was made by pivoting the table."""
    found: dict[str, list[str]] = {}
    for column in table.columns:
        if column.style.series and column.kind == "number":
            found.setdefault(column.style.series, []).append(column.name)
    return [names for names in found.values() if len(names) >= FEWEST_POINTS]


def left_out_beside_spreads(table: Table, used: list[str]) -> dict[str, str]:
    """Return the columns of a pivoted table to leave out by default, each with its reason.

    These are fixed attributes beside a time series, and pivoted columns that are nearly all 0.
    """
    has_series, reasons = bool(spread_series(table)), {}
    for column in map(table.column, used):
        if column.style.trait and has_series:
            reasons[column.name] = "The clusters follow the series, and this column describes them."
        elif column.style.spread and table.n_rows >= _ROWS_FOR_RARE:
            count = int(np.count_nonzero(np.nan_to_num(numbers_of(column))))
            if count < _FEWEST_EVENTS:
                reasons[column.name] = f"It is 0 in all but {plural(count, 'row')}."
    return reasons


def numbered_alike(names: list[str]) -> list[list[str]]:
    """Return the groups of names that differ only in a number, a month or a weekday."""
    found: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        pieces = _PIECES.findall(name.casefold())
        stem = tuple("#" if p.isdigit() or p in MONTHS or p in WEEKDAYS else p for p in pieces)
        if "#" in stem:
            found.setdefault(stem, []).append(name)
    groups = (measure for group in found.values() for measure in _by_measure(group))
    return [_in_order(group) for group in groups if len(group) >= _FEWEST_BY_NAME]


def _by_measure(names: list[str]) -> list[list[str]]:
    """Split names whose years start over, as in pm10_2019, pm10_2020, pm25_2019, by measure."""
    years = [_A_YEAR.findall(name) for name in names]
    if years in (sorted(years), sorted(years, reverse=True)):
        return [names]
    measures: dict[str, list[str]] = {}
    for name in names:
        measures.setdefault(_A_YEAR.sub("", name), []).append(name)
    return list(measures.values())


def _in_order(names: list[str]) -> list[str]:
    """Sort names by their one varying number. Dates and names of months keep the file's order."""
    numbers = {name: re.findall(r"\d+", name) for name in names}
    if any(len(each) != 1 for each in numbers.values()) or _names_a_month(names[0]):
        return names
    return sorted(names, key=lambda name: float(numbers[name][0]))


def _names_a_month(name: str) -> bool:
    return any(piece in MONTHS or piece in WEEKDAYS for piece in _PIECES.findall(name.casefold()))


def is_series(names: list[str], values: Floats) -> bool:
    """Return whether columns that are numbered alike hold one measure over time.

    `values` has shape (rows, columns). Neighbours must be of like size. Unless the names speak of
    time, each row must also run smoothly, which the unrelated x1, x2 and so on do not.
    """
    values = values[~np.isnan(values).all(axis=1)]
    if np.isnan(values).all(axis=0).any():
        return False
    deviations = np.nanstd(values, axis=0)
    steps = [max(a, b) / min(a, b) for a, b in pairwise(deviations) if min(a, b) > 0]
    if not steps or np.quantile(steps, 0.75) > _MOST_SPREAD_RATIO:
        return False
    words = set(_PIECES.findall(names[0].casefold()))
    if words & PERIOD_WORDS or _names_a_month(names[0]) or all(map(_A_DATE.search, names)):
        return True
    if len(names) < _FEWEST_BY_VALUES or max(steps) > _MOST_SPREAD_RATIO:
        return False
    centred = values - np.nanmean(values, axis=0)
    between_any = 2 * np.nanmean(np.nanvar(centred, axis=1))
    between_neighbours = np.diff(centred, axis=1) ** 2
    known = between_neighbours[~np.isnan(between_neighbours)]
    return bool(len(known) and known.mean() < _SMOOTH * between_any)


def shared_transform(values: Floats) -> tuple[Transform, str]:
    """Return one transform for all columns of a series, and the reason for it.

    A log suits rows whose swings grow with their level. The test is the slope of Tukey's (1977)
    spread-versus-level plot, which is 1 for swings in proportion and 0 for equal ones.
    """
    known = values[~np.isnan(values)]
    if len(known) < 2 or known.min() == known.max():
        return "none", ""
    rows = values[(~np.isnan(values)).sum(axis=1) > 1]
    levels, swings = np.nanmean(rows, axis=1), np.nanstd(rows, axis=1)
    varying = (levels > 0) & (swings > 0)
    if known.min() >= 0 and (known == 0).mean() <= MOST_ZEROS_FOR_LOG and varying.sum() > 2:
        covariances = np.cov(np.log(levels[varying]), np.log(swings[varying]))
        if covariances[0, 1] > 0.5 * covariances[0, 0] > 1e-12:
            return (
                "log",
                "Rows with a higher level swing more, so the series is compared in ratios.",
            )
    return transform_for(known)
