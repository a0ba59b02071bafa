"""Names each cluster after the columns in which it stands out, such as "High age, low income"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.base.wording import level_label, percent
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile, profile
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.prepare.preparation import Preparation
from kmeans_core.prepare.steps import ColumnStep, NumberStep
from kmeans_core.tables.table import Column, Table, numbers_of

# How far a cluster's mean must be from the overall mean, in standard deviations, to name it, to be
# a second trait, and to be called "very". Cohen calls 0.2 small and 0.5 medium.
WORTH_NAMING, WORTH_ADDING, VERY = 0.3, 0.5, 2.0
FEWEST_HOLDERS = 5
# The most characters in a cluster's name; a second trait that would exceed them is left out.
SHORT = 52
SAME_TRAIT_CORRELATION = 0.85  # a name does not mention two columns this correlated
_CANDIDATES = 6  # how many of a cluster's strongest traits may be used in its name
_SAMPLE_ROWS = 500  # enough rows to estimate a correlation of 0.85 to within 0.03
# Longer labels put "high" last: "I wait for sales: high", not "High I wait for sales".
_MOST_WORDS_AFTER_HIGH = 3


@dataclass(frozen=True)
class Trait:
    """Describes how one cluster stands out in one column."""

    column: str
    effect: float  # how far the cluster is from all rows, in standard deviations
    words: str  # the trait in words, such as "high AGE"
    value: str  # the cluster's mean or share, such as "72.6"
    whole: str  # the mean or share of all rows, to compare the cluster's with


def used_profiles(
    table: Table, preparation: Preparation, groups: Groups, progress: Progress
) -> list[Profile]:
    """Return the profile of each column that was clustered on."""

    def describe(step: ColumnStep) -> Profile | None:
        progress.check()
        form = step.form if isinstance(step, NumberStep) else "none"
        return profile(table.column(step.name), groups, form)

    return [found for found in parallel_map(describe, preparation.steps) if found]


def traits(profiles: Sequence[Profile], cluster: int, limit: int) -> list[Trait]:
    """Return up to `limit` traits that set a cluster apart, strongest first."""
    strongest = _strongest(profiles, cluster)[:limit]
    return [_trait(found, cluster, found.column.title) for found in strongest]


def distinct_traits(profiles: Sequence[Profile], k: int, limit: int) -> list[list[Profile]]:
    """Return, for each cluster, the columns that set it apart, skipping near-duplicate columns."""
    namer = _Namer(profiles)
    known = ([found for found in profiles if found.known[cluster]] for cluster in range(k))
    return [namer.distinct(_strongest(own, cluster), limit) for cluster, own in enumerate(known)]


def without_copies(ranked: Sequence[Profile], limit: int) -> list[Profile]:
    """Return the first `limit` profiles whose columns are not near-duplicates of each other."""
    return _Namer(ranked).distinct(ranked, limit)


def telling_level_of(found: CategoryProfile, cluster: int) -> int:
    """Return the index of the level that is most over-represented in the cluster."""
    return int(_level_effects(found, cluster).argmax())


def reads_as_a_phrase(name: str, label: str) -> bool:
    """Return whether a column's label is a question or too long to follow "high" or "low"."""
    return len(label.split()) > _MOST_WORDS_AFTER_HIGH or name.endswith("?")


def automatic_names(profiles: Sequence[Profile], k: int) -> tuple[str, ...]:
    """Return a distinct name for each cluster, made of its one or two strongest traits."""
    if k == 1:
        return ("All rows",)
    namer = _Namer(profiles)
    parts = [namer.leading_words(cluster) for cluster in range(k)]
    for with_value in (False, True):
        # The same traits in another order are the same name.
        keys = [frozenset(words) for words in parts]
        for cluster, key in enumerate(keys):
            if twins := [other for other in range(k) if other != cluster and keys[other] == key]:
                parts[cluster] = namer.words_against(cluster, twins, with_value)
    names = [namer.joined(words) for words in parts]
    uses = Counter(names)
    return tuple(n if uses[n] == 1 else f"{n} (cluster {i})" for i, n in enumerate(names, 1))


class _Namer:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        columns = [found.column for found in profiles]
        self._titles = [column.title for column in columns]
        self._labels = labels_of(columns)
        self._copies: dict[frozenset[str], bool] = {}

    def leading_words(self, cluster: int) -> list[str]:
        """Return the words for the strongest trait, and for a different second one if it fits."""
        ranked = _strongest(self._profiles, cluster)
        if not ranked or _size(ranked[0], cluster) < WORTH_NAMING:
            return ["near the average"]
        first = self._trait(ranked[0], cluster).words
        for found in islice(ranked, 1, _CANDIDATES):
            if _size(found, cluster) >= WORTH_ADDING and not self._are_copies(ranked[0], found):
                second = self._trait(found, cluster).words
                return [first, second] if len(f"{first}, {second}") <= SHORT else [first]
        return [first]

    def distinct(self, ranked: Sequence[Profile], limit: int) -> list[Profile]:
        """Return the first `limit` profiles whose columns are not near-duplicates of each other."""
        chosen: list[Profile] = []
        for found in ranked[: _CANDIDATES * limit]:
            if len(chosen) < limit and not any(self._are_copies(found, other) for other in chosen):
                chosen.append(found)
        return chosen

    def words_against(self, cluster: int, twins: list[int], with_value: bool) -> list[str]:
        """Return a cluster's strongest trait, and one that tells it from its namesakes."""
        words = self.leading_words(cluster)
        if not self._profiles:
            return words
        telling = max(self._profiles, key=lambda found: _contrast(found, cluster, twins))
        leading = _strongest(self._profiles, cluster)[0]
        repeats = self._are_copies(leading, telling)
        trait = self._trait(telling, cluster)
        if isinstance(telling, CategoryProfile):
            last = f"{trait.words} ({trait.value})" if with_value else trait.words
        elif with_value or repeats or abs(trait.effect) < WORTH_NAMING:
            last = f"{self._labels[trait.column]} around {trait.value}"
        else:
            last = trait.words
        return [last] if repeats else [words[0], last]

    def joined(self, words: list[str]) -> str:
        """Join traits into a name. It is capitalised unless it starts with a column such as pH."""
        name = ", ".join(words)
        own = any(name.startswith((f"{n}:", f"{n} around")) for n in self._titles)
        return name if own or name[1:2].isupper() else name[:1].upper() + name[1:]

    def _trait(self, found: Profile, cluster: int) -> Trait:
        return _trait(found, cluster, self._labels[found.column.name])

    def _are_copies(self, one: Profile, other: Profile) -> bool:
        pair = frozenset((one.column.name, other.column.name))
        if pair not in self._copies:
            self._copies[pair] = (
                one is other or _association(one.column, other.column) >= SAME_TRAIT_CORRELATION
            )
        return self._copies[pair]


def _strongest(profiles: Sequence[Profile], cluster: int) -> list[Profile]:
    return sorted(profiles, key=lambda found: _size(found, cluster), reverse=True)


def _size(found: Profile, cluster: int) -> float:
    if isinstance(found, NumberProfile):
        return float(abs(found.effects[cluster]))
    return float(_level_effects(found, cluster).max())


def _contrast(found: Profile, cluster: int, others: list[int]) -> float:
    """Return how far the cluster is, in this column, from the nearest of the `others`."""
    differences = np.abs(found.effects[others] - found.effects[cluster])
    return float(differences.reshape(len(others), -1).max(axis=1).min())


def _level_effects(found: CategoryProfile, cluster: int) -> Floats:
    """Return how over-represented each level is in a cluster, or 0 if very few rows hold it."""
    held = found.counts[cluster] >= min(FEWEST_HOLDERS, found.known[cluster])
    return found.effects[cluster] * held


def _trait(found: Profile, cluster: int, label: str) -> Trait:
    name = found.column.name
    if isinstance(found, NumberProfile):
        value, whole = (found.text(found.means[i]) for i in (cluster, -1))
        words = _number_words(found, cluster, label)
        return Trait(name, float(found.effects[cluster]), words, value, whole)
    effects = _level_effects(found, cluster)
    level = int(effects.argmax())
    value, whole = (percent(found.shares[i, level]) for i in (cluster, -1))
    return Trait(name, float(effects[level]), level_label(label, found.levels[level]), value, whole)


def _number_words(found: NumberProfile, cluster: int, label: str) -> str:
    column, effect = found.column, found.effects[cluster]
    if answer := _usual_answer(found, cluster):
        return level_label(label, answer)
    if column.kind == "date":
        scale = ("much older", "older", "recent", "very recent")
    else:
        scale = ("very low", "low", "high", "very high")
    degree = scale[int(np.searchsorted([-VERY, 0, VERY], effect))]
    is_phrase = reads_as_a_phrase(column.title, label)
    return level_label(label, degree) if is_phrase else f"{degree} {label}"


def _usual_answer(found: NumberProfile, cluster: int) -> str | None:
    """Return the cluster's typical rating word, or 0 or 1 for a flag, if that sets it apart."""
    own, whole = found.means[[cluster, -1]]
    if np.isnan(own) or (round(own) - whole) * (own - whole) <= 0:
        return None
    if order := found.column.style.order:
        return order[round(own) - 1] if round(own) != round(whole) else None
    values = _sample(numbers_of(found.column))
    is_flag = 0 < whole < 1 and np.isin(values[~np.isnan(values)], (0, 1)).all()
    return str(round(own)) if is_flag else None


def _association(one: Column, other: Column) -> float:
    """Return the canonical correlation of two columns, from 0 to 1 (Hotelling 1936).

    That is Spearman's correlation for two numbers, and the correlation ratio for a number and a
    category.
    """
    values = [_sample(c.categories()[0] if c.numbers is None else c.numbers) for c in (one, other)]
    known = ~np.isnan(values[0] + values[1])
    if known.sum() < 2 * FEWEST_HOLDERS:
        return 0.0
    first, second = (_basis(c, v[known]) for c, v in zip((one, other), values, strict=True))
    return float(np.linalg.svd(first.T @ second, compute_uv=False).max(initial=0))


def _basis(column: Column, values: Floats) -> Floats:
    """Return an orthonormal basis for a number's centred ranks, or a category's indicators."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if column.numbers is None:
        spanning = places[:, None] == np.flatnonzero(counts >= FEWEST_HOLDERS)
    else:
        spanning = (counts.cumsum() - counts / 2)[places, None]
    directions, lengths, _ = np.linalg.svd(spanning - spanning.mean(axis=0), full_matrices=False)
    return directions[:, lengths > 1e-6]


def _sample(values: Floats | Ints) -> Floats:
    return values[sample_rows(len(values), _SAMPLE_ROWS)].astype(float)
