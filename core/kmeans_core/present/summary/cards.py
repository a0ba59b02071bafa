"""Builds a card for each cluster: its size, what sets it apart, and one sentence."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.wording import join_names, level_label, percent
from kmeans_core.insight.profiles.naming import (
    WORTH_NAMING,
    distinct_traits,
    reads_as_a_phrase,
    telling_level_of,
)
from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.present.grid import NumberCell
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.present.summary.highlights import AmountTotals, Outcome, in_a_sentence
from kmeans_core.run.result import Result

MOST_FACTS = 3
_LONGEST_LABELS = 60  # if two labels have more characters, the sentence names only one
_MUCH = 1.0  # standard deviations from which a sentence says "much higher"


@dataclass(frozen=True)
class Fact:
    """Holds a cluster's figure in one column, beside the same figure for all rows."""

    column: str
    label: str
    value: NumberCell
    whole: NumberCell
    effect: float  # the difference from all rows, in standard deviations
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
    facts: tuple[Fact, ...]  # what sets the cluster apart, the strongest fact first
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
    for cluster, traits in enumerate(distinct_traits(evidence.used, result.k, MOST_FACTS)):
        facts = [_fact(found, cluster, evidence.label(found)) for found in traits]
        rows, share = result.sizes[cluster], result.shares[cluster]
        counted = result.counted(rows)
        weighted = " weighted" if result.recipe.row_weight else ""
        is_described = result.k > 1 and any(found.known[cluster] for found in evidence.used)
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
                _sentence(traits, facts, noun) if is_described else "",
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
        # After a log transform the effect can be small although the plain mean is far from average,
        # so take the larger.
        effect = max(found.effects[cluster], found.standings[cluster], key=abs)
        return Fact(name, label, value, whole, float(effect), word, short)
    level = telling_level_of(found, cluster)
    value, whole = (figures.share(found.shares[i, level]) for i in (cluster, -1))
    effect = float(found.effects[cluster, level])
    return Fact(name, level_label(label, found.levels[level]), value, whole, effect)


def _amount_words(totals: AmountTotals | None, cluster: int) -> str:
    if totals is None or np.isnan(share := totals.shares[cluster].value):
        return ""
    return f"{percent(share)} of {in_a_sentence(totals.label)}"


def _outcome_words(outcome: Outcome | None, cluster: int) -> str:
    if outcome is None or np.isnan(outcome.values[cluster].value):
        return ""
    lift = f", {outcome.lifts[cluster].text} the average" if outcome.lifts else ""
    return f"{outcome.label} {outcome.values[cluster].text}{lift}"


def _sentence(traits: list[Profile], facts: list[Fact], noun: str) -> str:
    """Return a sentence such as "These customers have much higher Spend than average"."""
    telling = [pair for pair in zip(traits, facts, strict=True) if pair[1].stands_out]
    if not telling:
        return f"These {noun} are close to the average in every column."
    clauses: dict[str, list[str]] = {}  # Each verb of the sentence, with its objects.
    count = 2 if sum(len(fact.label) for _, fact in telling[:2]) <= _LONGEST_LABELS else 1
    for found, fact in telling[:count]:
        verb, words = _clause(found, fact)
        clauses.setdefault(verb, []).append(words)
    said = [verb.format(join_names(words)) for verb, words in clauses.items()]
    return f"These {noun} {', and '.join(said)}."


def _clause(found: Profile, fact: Fact) -> tuple[str, str]:
    """Return a verb phrase with {} for its objects, and the object that states this fact."""
    if not isinstance(found, NumberProfile):
        how_often = "mostly" if fact.value.value > 0.5 else "more often than average"
        return f"{how_often} have {{}}", f"“{fact.label}”"
    much = "much " if abs(fact.effect) >= _MUCH else ""
    if found.column.kind == "date":
        degree = "later" if fact.effect > 0 else "earlier"
    else:
        degree = "higher" if fact.effect > 0 else "lower"
    if fact.answer and fact.answer != figures.answer(found, fact.whole.value):
        return "typically answer {}", f"“{fact.answer}” to “{fact.label}”"
    if fact.answer or reads_as_a_phrase(found.column.title, fact.label):
        return "are {}", f"{much}{degree} than average on “{fact.label}”"
    return "have {} than average", f"{much}{degree} {fact.label}"
