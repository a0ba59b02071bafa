"""Builds a card for each cluster: its size, what sets it apart, and one sentence."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.wording import level_label, percent
from kmeans_core.insight.profiles.naming import descriptions, telling_level_of
from kmeans_core.insight.profiles.phrases import WORTH_NAMING
from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.prepare.columns import is_mark
from kmeans_core.present.grid import NumberCell
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.present.summary.highlights import AmountTotals, Outcome, in_a_sentence
from kmeans_core.run.result import Result

MOST_FACTS = 3


@dataclass(frozen=True)
class Fact:
    """Holds a cluster's figure in one column, beside the same figure for all rows."""

    column: str
    label: str
    value: NumberCell
    whole: NumberCell
    # The cluster's difference from all rows, in standard deviations. For a rank, positive means
    # nearer to first place.
    effect: float
    answer: str = ""  # the rating word for `value`, such as "Agree"
    short_answer: str = ""

    @property
    def stands_out(self) -> bool:
        """Return whether the figure is far enough from the average to be worth naming."""
        return abs(self.effect) >= WORTH_NAMING

    @property
    def text(self) -> str:
        """Return the figure as text, such as "$4,210" or "Agree (4.2)"."""
        return f"{self.answer} ({self.value.text})" if self.answer else self.value.text


@dataclass(frozen=True)
class Card:
    """Holds what the Summary page and reports say about one cluster."""

    cluster: int
    name: str
    rows: int
    share: float  # the cluster's share of the clustered rows, weighted if they have weights
    count: str  # the cluster's number of rows in words, such as "312 customers"
    size: str  # the cluster's count and share, such as "312 customers, 8%"
    amount: str  # the cluster's share of a total, such as "53% of spend"; may be empty
    outcome: str  # the outcome's rate or mean and its ratio to that of all rows; may be empty
    facts: tuple[Fact, ...]  # what sets the cluster apart, starting with the columns in its name
    sentence: str
    note: str


def cards_of(
    result: Result,
    evidence: Evidence,
    noun: str,
    totals: AmountTotals | None,
    outcome: Outcome | None,
) -> tuple[Card, ...]:
    """Return a card for each cluster. `noun` is what the rows are, such as "customers"."""
    cards = []
    for cluster, said in enumerate(descriptions(evidence.used, result.k, MOST_FACTS)):
        facts = [_fact(found, cluster, evidence.label(found)) for found in said.columns]
        rows, share = result.sizes[cluster], result.shares[cluster]
        counted = result.counted(rows)
        weighted = " weighted" if result.recipe.row_weight else ""
        cards.append(
            Card(
                cluster,
                result.names[cluster],
                rows,
                share,
                counted,
                f"{counted}, {percent(share)}{weighted}",
                _amount_words(totals, cluster),
                _outcome_words(outcome, cluster),
                tuple(facts),
                said.predicate and f"These {noun} {said.predicate}.",
                result.looks[cluster].note,
            )
        )
    return tuple(cards)


def _fact(found: Profile, cluster: int, label: str) -> Fact:
    name = found.column.name
    if isinstance(found, NumberProfile):
        value, whole = (figures.in_units(found, found.means[i]) for i in (cluster, -1))
        word = figures.answer(found, found.means[cluster])
        short = figures.short_answer(found, found.means[cluster])
        # Take the larger of two effects: that of the transformed values, and that of the plain
        # mean. After a log, the first can be small although the mean is far from average.
        effect = max(found.effects[cluster], found.standings[cluster], key=abs)
        if found.subject and found.subject.measure == "rank":
            effect = -effect
        return Fact(name, label, value, whole, float(effect), word, short)
    level = telling_level_of(found, cluster)
    value, whole = (figures.share(found.shares[i, level]) for i in (cluster, -1))
    effect = float(found.effects[cluster, level])
    # The one level of a tick-box column, such as "Y" or the whole question, adds nothing to its
    # label.
    words = label if is_mark(found.column) else level_label(label, found.levels[level])
    return Fact(name, words, value, whole, effect)


def _amount_words(totals: AmountTotals | None, cluster: int) -> str:
    if totals is None or np.isnan(share := totals.shares[cluster].value):
        return ""
    held = totals.totals[cluster].text if totals.are_held_equal else percent(share)
    return f"{held} of {in_a_sentence(totals.label)}"


def _outcome_words(outcome: Outcome | None, cluster: int) -> str:
    if outcome is None or np.isnan(outcome.values[cluster].value):
        return ""
    lift = f", {outcome.lifts[cluster].text} the average" if outcome.lifts else ""
    return f"{outcome.label} {outcome.values[cluster].text}{lift}"
