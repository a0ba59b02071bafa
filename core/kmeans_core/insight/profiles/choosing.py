"""Chooses the few phrases that tell a cluster from every other one.

This is the making of a distinguishing description (Dale and Reiter 1995): phrases are added while
they rule out other clusters. Here a phrase rules one out by degrees, and each word has a cost.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.insight.profiles.built_columns import OF_CUSTOMERS
from kmeans_core.insight.profiles.copies import Copies
from kmeans_core.insight.profiles.phrases import (
    FEWEST_HOLDERS,
    MUCH,
    WORTH_NAMING,
    Phrase,
    comparable,
    extent_of,
    phrases_of,
)
from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.insight.profiles.set_phrases import sets_of
from kmeans_core.insight.profiles.subjects import Subject

SHORT = 44  # the characters in a cluster's name beyond which each further one is penalised more
# How many columns are tried for a cluster's name: its most extreme ones, and those that best tell
# it from each of its nearest clusters.
_MOST_EXTREME, _NEAREST_RIVALS = 10, 6
# The bonuses and penalties in the score of a cluster's name, set by reading the names of the
# reference tables in `real` and `field`. Telling the cluster from its nearest rival earns up to 2,
# and from all rivals up to 1.
_FOR_SIZE, _FOR_A_SET, _FOR_CUSTOMERS = 0.3, 0.12, 0.3
_PER_PHRASE, _PER_HEDGE, _FOR_A_THIRD, _FOR_A_CODE = 0.17, 0.08, 0.3, 0.1
# The penalty for naming one time point of a series, so that its level and shape are preferred.
_FOR_ONE_POINT = 1.0
_PER_CHARACTER, _PER_EXTRA_CHARACTER = 0.003, 0.015


class Chooser:
    """Chooses the phrases of each cluster's name, from the columns' statistics by cluster."""

    def __init__(self, profiles: Sequence[Profile], subjects: Mapping[str, Subject]) -> None:
        self._subjects, self.copies = subjects, Copies()
        numbers = [found for found in profiles if isinstance(found, NumberProfile)]
        self._sets = sets_of(numbers, subjects)
        self._profiles = profiles
        self._sizes = np.max([found.known[:-1] for found in profiles], axis=0)
        # `_effects` has a row for each number and for each level, and a column for each cluster.
        rows = [np.atleast_2d(found.effects[:-1].T) for found in profiles]
        self._effects = np.vstack(rows)
        self._owners = np.repeat(np.arange(len(rows)), [len(own) for own in rows])

    def phrases(self) -> list[list[Phrase]]:
        """Return up to three phrases for each cluster, or none if nothing sets it apart."""
        chosen = [self._best(cluster) for cluster in range(len(self._sizes))]
        return _with_steps_named(chosen)

    def may_name(self, found: Profile, cluster: int) -> bool:
        """Return whether enough of a cluster's rows have a value for its name to rest on it."""
        return bool(found.known[cluster] >= max(1, min(FEWEST_HOLDERS, self._sizes[cluster])))

    def _best(self, cluster: int) -> list[Phrase]:
        rivals = comparable(self._sizes, cluster) & (np.arange(len(self._sizes)) != cluster)
        if not rivals.any():
            return []
        found = [
            p for p in self._candidates(cluster, rivals) if self.may_name(p.profiles[0], cluster)
        ]
        if not found:
            return []
        squares = np.array([phrase.margins[rivals] for phrase in found]) ** 2
        worths = np.array([self._worth(phrase, cluster) for phrase in found])
        lengths = np.array([len(phrase.words) + 2 for phrase in found])

        # Find the families of columns that are high or low as a whole, so that a name does not list
        # two of their members.
        families = [{*each.profiles} for each in found if len(each.profiles) > 1 and each.rung]

        def may_join(one: Phrase, other: Phrase) -> bool:
            pair = {*one.profiles, *other.profiles}
            is_listed = len(pair) == 2 and any(pair <= family for family in families)
            return not is_listed and self._differ(one, other)

        def best_of(options: Sequence[tuple[int, ...]]) -> tuple[float, tuple[int, ...]]:
            if not options:
                return -np.inf, ()
            at = np.array(options)
            length = lengths[at].sum(axis=1)
            costs = _PER_CHARACTER * length + _PER_EXTRA_CHARACTER * (length - SHORT).clip(min=0)
            scores = _telling(squares[at].sum(axis=1)) + worths[at].sum(axis=1) - costs
            for place in np.argsort(-scores, kind="stable"):
                if all(may_join(found[a], found[b]) for a, b in combinations(at[place], 2)):
                    return float(scores[place]), options[place]
            return -np.inf, ()

        every = range(len(found))
        one, two = best_of([(a,) for a in every]), best_of([*combinations(every, 2)])
        score, three = best_of([(*two[1], a) for a in every if two[1] and a not in two[1]])
        is_rfm = all(found[a].measure in OF_CUSTOMERS for a in three)
        _, best = max(one, two, (score - _FOR_A_THIRD * (not is_rfm), three), key=lambda x: x[0])
        phrases = sorted((found[a] for a in best), key=_place_in_a_name)
        # Once a name has the level of a series, its shape needs no label: "low sales overall,
        # rising".
        levels = [{*phrase.profiles} for phrase in phrases if phrase.ladder]
        return [
            replace(each, label="") if not each.ladder and {*each.profiles} in levels else each
            for each in phrases
        ]

    def _candidates(self, cluster: int, rivals: np.ndarray) -> Iterator[Phrase]:
        for family in self._sets:
            yield from family.phrases(cluster)
        own = self._effects[:, cluster]
        differences = np.abs(self._effects[:, rivals] - own[:, None])
        nearest = np.argsort(differences.max(axis=0), kind="stable")[:_NEAREST_RIVALS]
        rows = (
            np.argsort(-np.abs(own), kind="stable")[:_MOST_EXTREME],
            np.argsort(-differences.min(axis=1), kind="stable")[:3],
            np.argsort(-differences[:, nearest], axis=0, kind="stable")[:2].ravel(),
        )
        for owner in dict.fromkeys(self._owners[np.concatenate(rows)].tolist()):
            found = self._profiles[owner]
            yield from phrases_of(found, self._subjects[found.column.name], cluster)

    def _worth(self, phrase: Phrase, cluster: int) -> float:
        """Score a phrase for a cluster's name by effect size, less penalties as for hedging."""
        known = phrase.profiles[0].known[cluster] / max(1, self._sizes[cluster])
        worth = _FOR_SIZE * min(phrase.size, 1.5) + 0.02 * min(phrase.size, 5) - (1 - known) / 2
        worth += _FOR_A_SET * min(np.log2(len(phrase.profiles)), 3)
        if self._subjects[phrase.profiles[0].column.name].series is not None:
            worth -= _FOR_ONE_POINT * (len(phrase.profiles) == 1)
        if phrase.measure in OF_CUSTOMERS:
            worth += _FOR_CUSTOMERS * min(phrase.size, 1)
        is_a_code = not any(word.isalpha() and len(word) > 2 for word in phrase.label.split())
        return float(worth - _PER_PHRASE - _PER_HEDGE * phrase.is_hedged - _FOR_A_CODE * is_a_code)

    def _differ(self, one: Phrase, other: Phrase) -> bool:
        """Return whether two phrases say different things, so that both may stand in one name."""
        if len(one.profiles) > 1 or len(other.profiles) > 1:
            is_level_and_shape = bool(one.ladder) != bool(other.ladder) and (
                len(one.profiles) == len(other.profiles)
            )
            if {*one.profiles} & {*other.profiles}:
                return is_level_and_shape
        if one.measure in OF_CUSTOMERS and other.measure in OF_CUSTOMERS:
            return True
        # Allow phrases on two near-copies, such as length and width, if one sets the cluster apart
        # from a cluster that the other does not.
        first, second = one.profiles[0], other.profiles[0]
        rules_out_more = any(
            ((a.margins > 2 * WORTH_NAMING) & (b.margins < WORTH_NAMING / 2)).any()
            for a, b in ((one, other), (other, one))
        )
        return first is not second and (rules_out_more or not self.copies.are(first, second))


def _telling(squares: Floats) -> Floats:
    """Score how well each candidate name tells a cluster from the others, the nearest above all.

    `squares` holds squared differences, in shape (names, other clusters). Large ones level off.
    """
    ruled_out = 1 - np.exp(-np.sqrt(squares) / 0.6)
    return 2 * ruled_out.min(axis=1) + ruled_out.mean(axis=1)


def _place_in_a_name(phrase: Phrase) -> tuple[int, float]:
    """Return a sort key for a name's phrases: "new, frequent, big spenders", others by effect."""
    if phrase.measure in OF_CUSTOMERS:
        return OF_CUSTOMERS.index(phrase.measure), 0.0
    if phrase.measure == "age":
        return -1, 0.0
    # Put a series' shape after its level. Put "no tea" late too, or the "no" would seem to cover
    # what follows.
    is_late = phrase.joiner == "or" or (len(phrase.profiles) > 1 and not phrase.ladder)
    return len(OF_CUSTOMERS) + is_late, -phrase.size


def _with_steps_named(chosen: list[list[Phrase]]) -> list[list[Phrase]]:
    """Turn "fairly high" into "high" where each higher cluster can be called "very high"."""
    users: dict[tuple[frozenset[Profile], bool], dict[int, Phrase]] = {}
    for cluster, own in enumerate(chosen):
        for phrase in own:
            if phrase.rung:
                users.setdefault((frozenset(phrase.profiles), phrase.rung > 0), {})[cluster] = (
                    phrase
                )
    raised: dict[Phrase, Phrase] = {}
    for (profiles, is_high), phrases in users.items():
        side = 1 if is_high else -1
        numbers = [found for found in profiles if isinstance(found, NumberProfile)]
        standings = side * np.mean([found.standings[:-1] for found in numbers], axis=0)
        standings[
            np.min([found.known[:-1] for found in numbers], axis=0) < FEWEST_HOLDERS
        ] = -np.inf
        seconds = [cluster for cluster, phrase in phrases.items() if abs(phrase.rung) == 1]
        if not seconds:
            continue
        second = max(seconds, key=lambda cluster: standings[cluster])
        higher = np.flatnonzero(standings > standings[second]).tolist()
        is_far = all(i in phrases and extent_of(profiles, i) >= MUCH for i in higher)
        if is_far and standings[second] >= MUCH / 2:
            raised |= {phrases[cluster]: phrases[cluster].on_rung(3 * side) for cluster in higher}
            raised[phrases[second]] = replace(phrases[second].on_rung(2 * side), is_hedged=False)
    return [[raised.get(phrase, phrase) for phrase in phrases] for phrases in chosen]
