"""Names each cluster after what sets it apart from the others, such as "Older, low income"."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import join_names, level_label, percent
from kmeans_core.insight.profiles.choosing import Chooser
from kmeans_core.insight.profiles.copies import Copies
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.phrases import WORTH_NAMING as WORTH_NAMING
from kmeans_core.insight.profiles.phrases import Phrase, level_effects, phrases_of
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile, profile
from kmeans_core.insight.profiles.subjects import Subject, subjects_of
from kmeans_core.prepare.preparation import Preparation, RowRules
from kmeans_core.prepare.steps import ColumnStep, NumberStep
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import Table


@dataclass(frozen=True)
class Trait:
    """Describes how one cluster stands out in one column."""

    column: str
    effect: float  # how far the cluster is from all rows, in standard deviations
    words: str  # the trait in words, such as "high income"
    value: str  # the cluster's mean or share, such as "72.6"
    whole: str  # the mean or share of all rows, to compare the cluster's with


@dataclass(frozen=True, eq=False)
class Description:
    """Holds what sets one cluster apart, in more words than its name."""

    # The columns that describe the cluster: those in its name first, then others that are no
    # near-copies.
    columns: list[Profile]
    predicate: str  # the end of a sentence, such as "have the highest income"; may be empty


def used_profiles(
    table: Table,
    preparation: Preparation,
    groups: Groups,
    progress: Progress,
    steps: Sequence[Step] = (),
) -> list[Profile]:
    """Return the means or shares by cluster of each column that was clustered on."""
    subjects = subjects_of(table.columns, [*preparation.spans], preparation.rules, steps)

    def describe(step: ColumnStep) -> Profile | None:
        progress.check()
        form = step.form if isinstance(step, NumberStep) else "none"
        found = profile(table.column(step.name), groups, form)
        return found and replace(found, subject=subjects[step.name])

    return [found for found in parallel_map(describe, preparation.steps) if found]


def automatic_names(profiles: Sequence[Profile], k: int) -> tuple[str, ...]:
    """Return a different name for each cluster, made of up to three true phrases."""
    if k == 1:
        return ("All rows",)
    subjects = _subjects(profiles)
    if not profiles:
        return tuple(f"Cluster {number}" for number in range(1, k + 1))
    chooser, labels = Chooser(profiles, subjects), {each.label for each in subjects.values()}
    chosen = chooser.phrases()
    # Compare names as sets of phrases, so that another order does not count as another name.
    keys = [frozenset(phrase.words for phrase in phrases) for phrases in chosen]
    names = []
    for cluster, phrases in enumerate(chosen):
        twins = [other for other in range(k) if other != cluster and keys[other] == keys[cluster]]
        known = [found for found in profiles if chooser.may_name(found, cluster)]
        if twins and known:
            telling = max(known, key=lambda found: _contrast(found, cluster, twins))
            kept = [phrase for phrase in phrases if phrase.profiles != (telling,)][:1]
            parts = [
                *_merged(kept, labels),
                _figure(telling, subjects[telling.column.name], cluster),
            ]
        else:
            parts = _merged(phrases, labels) or ["near the average"]
        name = ", ".join(parts)
        names.append(name if name[1:2].isupper() else name[:1].upper() + name[1:])
    uses = Counter(names)
    return tuple(n if uses[n] == 1 else f"{n} (cluster {i})" for i, n in enumerate(names, 1))


def descriptions(profiles: Sequence[Profile], k: int, limit: int) -> list[Description]:
    """Return, for each cluster, up to `limit` columns that set it apart, and those in words."""
    if not profiles:
        return [Description([], "")] * k
    chooser, described = Chooser(profiles, _subjects(profiles)), []
    for cluster, phrases in enumerate(chooser.phrases()):
        known = [found for found in profiles if found.known[cluster]]
        named = [*dict.fromkeys(phrase.profiles[0] for phrase in phrases)]
        columns = chooser.copies.without(_strongest(known, cluster), limit, named)
        described.append(Description(columns, _predicate(phrases) if known and k > 1 else ""))
    return described


def distinct_traits(profiles: Sequence[Profile], k: int, limit: int) -> list[list[Profile]]:
    """Return, for each cluster, the columns in which it is most unusual, without near-copies."""
    copies = Copies()
    known = ([found for found in profiles if found.known[cluster]] for cluster in range(k))
    return [copies.without(_strongest(own, cluster), limit) for cluster, own in enumerate(known)]


def traits(profiles: Sequence[Profile], cluster: int, limit: int) -> list[Trait]:
    """Return up to `limit` traits that set a cluster apart, strongest first."""
    subjects = _subjects(profiles)
    strongest = _strongest(profiles, cluster)[:limit]
    return [_trait(found, subjects[found.column.name], cluster) for found in strongest]


def without_copies(ranked: Sequence[Profile], limit: int) -> list[Profile]:
    """Return the first `limit` profiles whose columns are not near-copies of each other."""
    return Copies().without(ranked, limit)


def telling_level_of(found: CategoryProfile, cluster: int) -> int:
    """Return the index of the level that means yes, or else of the most over-represented one."""
    return int(level_effects(found, cluster).argmax()) if found.outcome is None else found.outcome


def _subjects(profiles: Sequence[Profile]) -> dict[str, Subject]:
    """Return how to word each column in a cluster's name, inferring that where it is not given."""
    lacking = [found.column.name for found in profiles if found.subject is None]
    columns = [found.column for found in profiles]
    alone = subjects_of(columns, lacking, RowRules(), ()) if lacking else {}
    return {found.column.name: found.subject or alone[found.column.name] for found in profiles}


def _merged(phrases: Sequence[Phrase], labels: Collection[str]) -> list[str]:
    """Return the phrases' words, with "high a" and "high b" joined as "high a and b"."""
    alike: dict[object, list[Phrase]] = {}
    for phrase in phrases:
        alike.setdefault((phrase.frame, phrase.joiner) if phrase.joiner else phrase, []).append(
            phrase
        )
    return [
        replace(own[0], label=_listed([phrase.label for phrase in own], own[0], labels)).words
        for own in alike.values()
    ]


def _listed(own: list[str], first: Phrase, labels: Collection[str]) -> str:
    """Join labels, and say a shared word once, as in "bill length and depth".

    That is not done where the rest could be taken for another of the `labels`.
    """
    if len(own) == 2 and first.ladder:
        (*start, last), (*other_start, other_last) = (label.split() for label in own)
        if start and start == other_start and other_last not in labels:
            own = [own[0], other_last]
        elif start and other_start and last == other_last and " ".join(start) not in labels:
            own = [" ".join(start), own[1]]
    return join_names(own, last=first.joiner)


def _predicate(phrases: Sequence[Phrase]) -> str:
    objects: dict[str, list[str]] = {}
    for phrase in phrases:
        objects.setdefault(phrase.clause.frame, []).append(phrase.clause.object)
    if not objects:
        return "stand out in no single column"
    clauses = [frame.format(join_names(own)) for frame, own in objects.items()]
    if len({clause.split()[0] for clause in clauses}) == 1 and clauses[0].startswith("have "):
        clauses[1:] = [clause.removeprefix("have ") for clause in clauses[1:]]
    *others, last = clauses
    # If every clause ends in the same comparison, say it only once, at the end.
    for ending in (" than average", " than the rest"):
        if all(frame.endswith(f"}}{ending}") for frame in objects):
            others = [clause.removesuffix(ending) for clause in others]
    return ", ".join([*others, f"and {last}"]) if others else last


def _strongest(profiles: Sequence[Profile], cluster: int) -> list[Profile]:
    def size(found: Profile) -> float:
        if isinstance(found, NumberProfile):
            return float(abs(found.effects[cluster]))
        return float(level_effects(found, cluster).max())

    return sorted(profiles, key=size, reverse=True)


def _contrast(found: Profile, cluster: int, others: list[int]) -> float:
    """Return how far the cluster is, in this column, from the nearest of the `others`."""
    differences = np.abs(found.effects[others] - found.effects[cluster])
    return float(differences.reshape(len(others), -1).max(axis=1).min())


def _figure(found: Profile, subject: Subject, cluster: int) -> str:
    """Return words such as "age around 42", where "high" or "low" cannot single a cluster out."""
    trait = _trait(found, subject, cluster)
    if isinstance(found, NumberProfile):
        return f"{subject.label} around {trait.value}"
    return f"{_level_words(found, subject, cluster)} ({trait.value})"


def _level_words(found: CategoryProfile, subject: Subject, cluster: int) -> str:
    level = found.levels[telling_level_of(found, cluster)]
    return subject.label if subject.measure == "flag" else level_label(subject.label, level)


def _trait(found: Profile, subject: Subject, cluster: int) -> Trait:
    if isinstance(found, CategoryProfile):
        level = telling_level_of(found, cluster)
        value, whole = (percent(found.shares[i, level]) for i in (cluster, -1))
        words = _level_words(found, subject, cluster)
        return Trait(found.column.name, float(found.effects[cluster, level]), words, value, whole)
    value, whole = (found.text(found.means[i]) for i in (cluster, -1))
    phrase = next(phrases_of(found, subject, cluster), None)
    # Use the column's label if the phrase does not mention it, since these words title a chart of
    # that column.
    words = phrase.words if phrase and "{}" in phrase.frame else subject.label
    return Trait(found.column.name, float(found.effects[cluster]), words, value, whole)
