"""Short names for clusters, and how a name that the user gave follows its cluster."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import percent
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile, profile
from kmeans_core.prepare.preparation import NumberStep, Preparation, Step
from kmeans_core.tables.table import Table

WORTH_NAMING = 0.3  # standard deviations from the whole
WORTH_ADDING = 0.5
VERY = 2.0
FEWEST_HOLDERS = 5
SHORT = 60  # characters
CLEAR_MATCH = 0.6  # shared rows as a share of the rows in either; above a half it is unique


@dataclass(frozen=True)
class Trait:
    """How one cluster stands out in one column."""

    column: str
    effect: float  # in standard deviations
    words: str  # "high AGE"
    value: str  # "72.6"
    whole: str  # the same figure for all rows


@dataclass(frozen=True, eq=False)
class GivenName:
    name: str
    rows: Ints  # of the cluster when it was named


def used_profiles(
    table: Table, preparation: Preparation, groups: Groups, progress: Progress
) -> list[Profile]:
    def describe(step: Step) -> Profile | None:
        progress.check()
        form = step.form if isinstance(step, NumberStep) else "none"
        return profile(table.column(step.name), groups, form)

    return [found for found in parallel_map(describe, preparation.steps) if found]


def traits(profiles: Sequence[Profile], cluster: int, limit: int) -> list[Trait]:
    """What sets a cluster apart, strongest first."""

    def size(found: Profile) -> float:
        if isinstance(found, NumberProfile):
            return float(abs(found.effects[cluster]))
        return float(_level_effects(found, cluster).max())

    return [_trait(found, cluster) for found in sorted(profiles, key=size, reverse=True)[:limit]]


def automatic_names(profiles: Sequence[Profile], k: int) -> tuple[str, ...]:
    if k == 1:
        return ("All rows",)
    ranked = [traits(profiles, cluster, limit=3) for cluster in range(k)]
    pairs = [_name(found, 2) for found in ranked]
    names = [
        p if len(p) <= SHORT else _name(found, 1) for p, found in zip(pairs, ranked, strict=True)
    ]
    triples = [_name(found, 3) for found in ranked]
    valued = [
        _name([replace(trait, words=f"{trait.words} ({trait.value})") for trait in found], 2)
        for found in ranked
    ]
    numbered = [f"{name} (cluster {number})" for number, name in enumerate(names, 1)]
    for longer in pairs, triples, valued, numbered:  # for the names that are not yet unique
        repeats = Counter(names)
        names = [new if repeats[old] > 1 else old for old, new in zip(names, longer, strict=True)]
    return tuple(names)


def follow_names(given: Sequence[GivenName], labels: Ints, sizes: Sequence[int]) -> dict[int, str]:
    """The clusters that clearly are the named groups again. A later name beats an earlier one."""
    followed = {}
    for group in given:
        overlap = np.bincount(labels[group.rows] + 1, minlength=len(sizes) + 1)[1:]
        match = overlap / (len(group.rows) + np.asarray(sizes) - overlap)
        if match.max() >= CLEAR_MATCH:
            followed[int(match.argmax())] = group.name
    return followed


def _level_effects(found: CategoryProfile, cluster: int) -> Floats:
    """A level that a few of its rows hold does not describe a cluster, however rare it is."""
    held = found.counts[cluster] >= min(FEWEST_HOLDERS, found.known[cluster])
    return found.effects[cluster] * held


def _trait(found: Profile, cluster: int) -> Trait:
    name = found.column.name
    if isinstance(found, NumberProfile):
        effect = float(found.effects[cluster])
        down, up = ("early", "late") if found.column.kind == "date" else ("low", "high")
        words = f"{'very ' if abs(effect) >= VERY else ''}{up if effect > 0 else down} {name}"
        value, whole = (found.text(found.means[i]) for i in (cluster, -1))
        return Trait(name, effect, words, value, whole)
    effects = _level_effects(found, cluster)
    level = int(effects.argmax())
    value, whole = (percent(found.shares[i, level]) for i in (cluster, -1))
    effect = float(effects[level])
    return Trait(name, effect, f"{name}: {found.levels[level]}", value, whole)


def _name(ranked: list[Trait], most: int) -> str:
    if not ranked or abs(ranked[0].effect) < WORTH_NAMING:
        return "Near the average"
    first = ranked[0]
    more = [trait.words for trait in ranked[1:most] if abs(trait.effect) >= WORTH_ADDING]
    # A column's own name keeps its letter case.
    lead = first.words if first.words.startswith(f"{first.column}:") else _capital(first.words)
    return ", ".join([lead, *more])


def _capital(words: str) -> str:
    return words[:1].upper() + words[1:]
