"""Builds a summary's main figures: the shares of a total, the outcome and the profile chart."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import join_names, percent
from kmeans_core.insight.profiles.groups import divide
from kmeans_core.insight.profiles.naming import without_copies
from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.present.best_view import whole_range
from kmeans_core.present.grid import NumberCell
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.tables.table import numbers_of

MOST_PROFILE_LINES = 12
# A cluster gets the headline only if its share of the total is this many times its share of the
# rows.
_WORTH_A_HEADLINE = 1.2


@dataclass(frozen=True, eq=False)
class AmountTotals:
    """Holds an amount's totals. Each tuple has an entry per cluster and a last for all rows."""

    column: str
    label: str
    totals: tuple[NumberCell, ...]
    shares: tuple[NumberCell, ...]
    row_shares: tuple[NumberCell, ...]  # each cluster's share of the rows
    leader: int | None  # the cluster whose share of the amount most exceeds its share of rows
    # A line such as "8% of customers make 53% of spend"; empty if no cluster stands out.
    headline: str
    # Whether the fit was asked to give the clusters equal totals of this amount.
    are_held_equal: bool = False

    def held_equal(self) -> "AmountTotals":
        """Return the totals with a headline on their range, for clusters fitted to be equal."""
        known = [total for total in self.totals[:-1] if not np.isnan(total.value)]
        ends = (end(known, key=lambda total: total.value).text for end in (min, max) if known)
        span = " to ".join(dict.fromkeys(ends))
        headline = span and f"Each cluster holds {span} of {in_a_sentence(self.label)}"
        return replace(self, leader=None, headline=headline, are_held_equal=True)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Holds the outcome's rate or mean. Each tuple has an entry per cluster, then all rows."""

    column: str
    label: str  # the outcome's title, such as "Churn: Yes" or "Mean Income"
    is_rate: bool
    values: tuple[NumberCell, ...]
    lows: tuple[NumberCell, ...]  # the lower ends of the 95% intervals
    highs: tuple[NumberCell, ...]
    # Each cluster's outcome divided by that of all rows; may be empty.
    lifts: tuple[NumberCell, ...]
    leader: int | None  # the cluster with the highest outcome
    caveat: str  # a warning if the outcome, or a column that it repeats, was clustered on

    @property
    def intervals(self) -> list[str]:
        pairs = zip(self.lows, self.highs, strict=True)
        return ["–" if np.isnan(a.value) else f"{a.text} to {b.text}" for a, b in pairs]


@dataclass(frozen=True, eq=False)
class ProfileLine:
    """Holds one column of the profile chart, with an entry per cluster and a last for all rows."""

    column: str
    label: str
    # Each cluster's distance from all rows in standard deviations; NaN if it has no value.
    effects: Floats
    values: tuple[NumberCell, ...]


def totals_of(found: NumberProfile, label: str, sizes: Floats, noun: str) -> AmountTotals:
    """Total an amount by cluster. `sizes` has the clusters' shares of the rows, and then 1."""
    sums = found.means * found.masses
    shares = divide(sums, sums[-1])
    # Compare with the larger of a cluster's share of all rows and of rows with an amount. Otherwise
    # missing amounts elsewhere would make it look like a big spender.
    expected = np.maximum(sizes, divide(found.masses, found.masses[-1]))
    excess = np.where(shares >= _WORTH_A_HEADLINE * expected, shares - expected, 0)
    leader = int(excess.argmax()) if excess.any() else None
    headline = ""
    if leader is not None:
        rows, amount = percent(sizes[leader]), percent(shares[leader])
        headline = f"{rows} of {noun} make {amount} of {in_a_sentence(label)}"
    return AmountTotals(
        found.column.name,
        label,
        figures.totals(found),
        tuple(figures.share(share) for share in shares),
        tuple(figures.share(share) for share in sizes),
        leader,
        headline,
    )


def outcome_of(found: Profile, evidence: Evidence) -> Outcome:
    """Return a column's mean or rate by cluster, with 95% intervals and ratios to all rows."""
    label, name = evidence.label(found), found.column.name
    if isinstance(found, NumberProfile):
        values, label = found.means, f"Mean {label}"
        series = values, *evidence.mean_intervals(found)
        # Keep the confidence intervals of a mean date within the column's own dates.
        if found.column.kind == "date":
            days = whole_range(numbers_of(found.column))
            series = values, series[1].clip(*days), series[2].clip(*days)
        shown = [tuple(figures.in_units(found, value) for value in each) for each in series]
        has_lift = found.column.kind == "number" and not found.column.style.order
    else:
        level = figures.telling_level(found)
        values, label = found.shares[:, level], figures.share_label(found, label, level)
        series = values, *evidence.rate_intervals(found, level)
        shown = [tuple(figures.share(value, 1) for value in each) for each in series]
        has_lift = True
    lifts = values / values[-1] if has_lift and values[-1] > 0 and not (values < 0).any() else ()
    caveat = ""
    if found in evidence.used:
        caveat = "The clusters were made from this column, so they are bound to differ in it."
    elif originals := evidence.repeated(found):
        repeated = join_names([evidence.labels[original] for original in originals])
        link = "A formula links it to" if evidence.linked_by_formula(found) else "It repeats"
        caveat = f"{link} {repeated}, which the clusters were made from."
    return Outcome(
        name,
        label,
        not isinstance(found, NumberProfile),
        shown[0],
        shown[1],
        shown[2],
        tuple(figures.plain(lift, 1, "×") for lift in lifts),
        None if np.isnan(values[:-1]).all() else int(np.nanargmax(values[:-1])),
        caveat,
    )


def profile_lines(evidence: Evidence) -> tuple[ProfileLine, ...]:
    """Return the profile chart's lines: the used columns that separate the clusters most."""

    def line(found: Profile) -> ProfileLine:
        label = evidence.label(found)
        if isinstance(found, NumberProfile):
            effects, values = found.standings, [figures.in_units(found, m) for m in found.means]
        else:
            level = figures.telling_level(found)
            effects, label = (
                found.effects[:, level],
                figures.share_label(found, label, level),
            )
            shares = found.shares[:, level]
            values = [figures.share(share, figures.share_decimals(shares)) for share in shares]
        effects = np.where(found.known > 0, effects, np.nan)
        return ProfileLine(found.column.name, label, effects, tuple(values))

    used = evidence.used
    has_room = len(used) <= MOST_PROFILE_LINES
    return tuple(map(line, used if has_room else without_copies(used, MOST_PROFILE_LINES)))


def in_a_sentence(label: str) -> str:
    """Lower a label's capital for use in a sentence: "Spend", but not "BMI" or "MntWines"."""
    first, *rest = label.split(" ")
    is_plain = len(first) > 1 and first.isalpha() and first.istitle()
    return label.lower() if is_plain and all(word == word.lower() for word in rest) else label
