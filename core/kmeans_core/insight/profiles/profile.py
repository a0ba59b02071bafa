"""Computes a column's profile: each cluster's mean or shares, in the table's own units.

Every array has an entry for each cluster and a last one for all clustered rows together. Only
observed cells count, never filled ones. Means and shares use the rows' weights; counts do not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base import wording
from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.insight.profiles.groups import Groups, divide
from kmeans_core.insight.profiles.subjects import Subject
from kmeans_core.numerics.weights import quantiles
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.tables.table import Column, numbers_of
from kmeans_core.vocabulary.cells import yes_or_no
from kmeans_core.vocabulary.folding import fold
from kmeans_core.vocabulary.outcomes import TEST_RESULTS

MOST_PROFILED_LEVELS = 200


@dataclass(frozen=True, eq=False)
class NumberProfile:
    """Holds each cluster's mean of a number or date column, and how much it stands out."""

    column: Column
    known: Ints
    means: Floats
    effects: Floats  # each mean minus the overall mean, in standard deviations
    strength: float  # the share of the column's variation that lies between the clusters
    masses: Floats  # the summed weights of the rows that have a value
    # The quartiles of each cluster, then of all rows; shape (k + 1, 3).
    quartiles: Floats | None = None
    written_like: "NumberProfile | None" = None  # another run's profile, whose decimals to use
    form: str = "none"  # the transform after which `effects` and `deviation` are measured
    deviation: float = 0.0  # the standard deviation of all rows; 0 for a constant column
    is_row_weight: bool = False  # whether this column is the row weight, whose means are unweighted
    subject: Subject | None = None  # how cluster names word this column, if it was clustered on

    @property
    def standings(self) -> Floats:
        """Return each mean's distance from the overall mean, in standard deviations.

        Unlike `effects`, this transforms the means and not the values, so it keeps the means'
        order.
        """
        places = FORMS[self.form].apply(self.means)
        return (places - places[-1]) / (self.deviation or np.inf)

    @cached_property
    def decimals(self) -> int:
        """Return how many decimals tell the clusters' means apart without showing mere noise."""
        if self.written_like:
            return self.written_like.decimals
        means = self.means[~np.isnan(self.means)]
        if self.column.style.order or not len(means):
            return 1
        largest, smallest = np.abs(means).max(), np.abs(means).min()
        if (written := self.column.format).kind == "percent":
            # Show whole percentages if the means are large and lie well apart.
            points = 10**written.shift * np.array([largest, np.ptp(means) or largest])
            if points[0] >= 20 and points[1] >= 5:
                return written.shift
        # Show the differences between means, but none finer than the column's spread warrants or,
        # if that is unknown, than a part in 1,000.
        noise = self.deviation / 3 if self.form == "none" else 0.0
        size = min(max(largest, noise), 30 * max(np.ptp(means), noise or largest / 1_000))
        decimals = wording.decimals_for(size)
        # Keep one decimal if a small mean stands beside large ones, so that 1.3 beside 145 is not
        # shown as 1.
        return 1 if not decimals and 0 < smallest < 10 and largest < 1_000 else decimals

    @property
    def quartile_decimals(self) -> int:
        """Return the decimals for quartiles: none if all are whole, else those of the means."""
        return self.decimals if self.quartiles is None or np.nansum(self.quartiles % 1) else 0

    def text(self, value: float, decimals: int | None = None) -> str:
        """Format a value of this column, by default with the same decimals as its means."""
        return value_text(self.column, value, self.decimals if decimals is None else decimals)


@dataclass(frozen=True, eq=False)
class CategoryProfile:
    """Holds how often each level of a category occurs in each cluster."""

    column: Column
    known: Ints  # the number of rows with a value in this column
    levels: tuple[str, ...]  # the category's levels, commonest first
    counts: Ints  # the rows with each level, by cluster and then in all; shape (k + 1, levels)
    strength: float
    outcome: int | None  # the index of the level that means yes, if the column is a yes/no one
    masses: Floats  # the summed row weights of each level, laid out like `counts`
    squares: Floats  # the summed squared row weights of each level, for standard errors
    subject: Subject | None = None  # how cluster names word this column, if it was clustered on

    @property
    def shares(self) -> Floats:
        return divide(self.masses, self.masses.sum(axis=1, keepdims=True))

    @property
    def effects(self) -> Floats:
        """Return each level's share minus its overall share, in standard deviations."""
        whole = self.shares[-1]
        return np.nan_to_num(divide(self.shares - whole, np.sqrt(whole * (1 - whole))))

    @property
    def lifts(self) -> Floats:
        return divide(self.shares, self.shares[-1])


Profile = NumberProfile | CategoryProfile


def value_text(column: Column, value: float, decimals: int | None = None) -> str:
    """Format a value in the column's format: as a date, a duration, $1,200 or 13%."""
    return column.format.text(value, decimals)


def profile(column: Column, groups: Groups, form: str = "none") -> Profile | None:
    """Return a column's profile, or None if it is empty or has too many levels.

    Effects are measured after the transform `form`, so that they match what the fit saw.
    """
    if column.numbers is None and column.has_more_levels_than(MOST_PROFILED_LEVELS):
        return None
    if column.missing == len(groups.bins):
        return None
    if column.numbers is None:
        return _category_profile(column, *column.categories(), groups)
    return _number_profile(column, groups, form)


def as_rate(numbers: NumberProfile, groups: Groups) -> Profile:
    """Return a yes/no profile for a column of ones with zeros or gaps, or else `numbers`."""
    values = numbers_of(numbers.column)
    if numbers.column.kind != "number" or not 0 < numbers.means[-1] <= 1:
        return numbers
    if ((values != 0) & (values != 1) & ~np.isnan(values)).any():
        return numbers
    tally = groups.tally(np.nan_to_num(values, nan=-1).astype(np.int8), 2)
    other, place = ("0", 1) if tally[0, -1, 1] else ("blank", 0)
    if not tally[0, -1, place]:
        return numbers
    return _shares(numbers.column, ("1", other), tally[..., [2, place]], 0)


def answers(rating: Column, groups: Groups) -> CategoryProfile:
    """Return how often each answer of a rating column was given, from low to high."""
    order, codes = rating.style.order, np.nan_to_num(numbers_of(rating)).astype(np.intp) - 1
    return _shares(rating, order, groups.tally(codes, len(order))[..., 1:], None)


def quartiles(values: Floats, members: list[Ints], weights: Floats | None) -> Floats:
    """Return the quartiles of each cluster and of all rows, with shape (k + 1, 3).

    `members` has each cluster's row numbers.
    """
    counted = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
    groups = [rows[counted[rows]] for rows in members]

    def of(rows: Ints) -> Floats:
        own = None if weights is None else weights[rows]
        return quantiles(values[rows], [0.25, 0.5, 0.75], own) if len(rows) else np.full(3, np.nan)

    return np.array([of(rows) for rows in (*groups, np.concatenate(groups))])


def _beyond_chance(share: float, known: Ints) -> float:
    """Return the adjusted R²: the explained variance, less what a random split would explain."""
    chance = (np.count_nonzero(known[:-1]) - 1) / max(1, int(known[-1]) - 1)
    return max(0.0, float((share - chance) / (1 - chance))) if chance < 1 else 0.0


def _number_profile(column: Column, groups: Groups, form: str) -> NumberProfile:
    values = numbers_of(column)
    is_row_weight = (own := groups.for_column(values)) is not groups
    groups = own
    sums, known, masses = groups.sums(values)
    means = divide(sums, masses)
    seen_as = FORMS[form].apply
    seen_means = means if form == "none" else groups.means(values, seen_as)
    deviation = groups.variance(values, seen_means[-1], seen_as) ** 0.5
    effects = np.zeros(groups.k + 1)
    if deviation > 1e-9 * abs(seen_means[-1]):
        effects = np.nan_to_num((seen_means - seen_means[-1]) / deviation)
    else:
        deviation = 0.0
    strength = _beyond_chance(float(masses[:-1] @ effects[:-1] ** 2) / (masses[-1] or 1), known)
    # A cluster's mean can be above average after a log and below it before. Call it neither high
    # nor low.
    effects[np.sign(effects) != np.sign(means - means[-1])] = 0
    return NumberProfile(
        column, known, means, effects, strength, masses,
        form=form, deviation=deviation, is_row_weight=is_row_weight,
    )  # fmt: skip


def _category_profile(
    column: Column, codes: Ints, levels: tuple[str, ...], groups: Groups
) -> CategoryProfile | None:
    if column.kind == "text" and len(levels) > len(groups.bins) / 2:
        return None
    tally = groups.tally(codes, len(levels))
    places = 1 + np.argsort(-tally[1, -1, 1:], kind="stable")
    levels, outcome = tuple(levels[place - 1] for place in places), None
    if is_mark(column):
        places, levels, outcome = np.append(places, 0), (*levels, "blank"), 0
    elif len(levels) == 2:
        meanings = [TEST_RESULTS.get(fold(level), yes_or_no(level)) for level in levels]
        outcome = meanings.index(True) if set(meanings) == {True, False} else None
    return _shares(column, levels, tally[..., places], outcome)


def _shares(
    column: Column, levels: tuple[str, ...], tally: Floats, outcome: int | None
) -> CategoryProfile:
    counts, masses, squares = tally[0].astype(np.int64), tally[1], tally[2]
    known, mass = counts.sum(axis=1), masses.sum(axis=1)
    shares = np.nan_to_num(divide(masses, mass[:, None]))
    between = mass[:-1] @ np.square(shares[:-1] - shares[-1]).sum(axis=1)
    total = mass[-1] * (1 - np.square(shares[-1]).sum())
    strength = _beyond_chance(between / total, known) if total > 0 else 0.0
    return CategoryProfile(column, known, levels, counts, strength, outcome, masses, squares)
