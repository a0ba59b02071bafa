"""Words how one cluster stands among the others in one column, as in "high income"."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.wording import level_label
from kmeans_core.insight.profiles.built_columns import OF_CUSTOMERS, Measure
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.insight.profiles.subjects import Subject
from kmeans_core.vocabulary.cells import yes_or_no
from kmeans_core.vocabulary.labels import ADJECTIVE_ENDINGS, QUESTION_WORDS

# Distances between means, in standard deviations of all rows. Cohen calls 0.2 small, 0.5 medium and
# 0.8 large. Means within `TIED` of each other share a word.
TIED, WORTH_NAMING, MUCH, VERY = 0.15, 0.3, 1.0, 2.0
FEWEST_HOLDERS = 5
_NEARLY_ALL = 0.75  # the share of a cluster from which a level is named without "mostly"
# The most words in a label that follows "high". A longer one comes first: "I wait for the sales:
# high".
_MOST_WORDS_AFTER_HIGH = 4
_DEGREES = ("very low", "low", "fairly low", "medium", "fairly high", "high", "very high")

Ladder = tuple[str, ...]  # seven phrases from the lowest to the highest, with {} for the label
AMOUNTS: Ladder = tuple(f"{degree} {{}}" for degree in _DEGREES)
_AFTER_A_QUESTION: Ladder = tuple(f"{{}}: {degree}" for degree in _DEGREES)


def _ladder(phrases: str) -> Ladder:
    return tuple(phrases.split("|"))


_LADDERS: dict[Measure, Ladder] = {
    "count": _ladder(
        "very few {}|few {}|fairly few {}|some {}|quite a few {}|many {}|very many {}"
    ),
    "action": _ladder(
        "very rarely {}|rarely {}|less often {}|sometimes {}|fairly often {}|often {}|very often {}"
    ),
    "age": _ladder(
        "much younger|younger|slightly younger|medium age|slightly older|older|much older"
    ),
    "date": _ladder(
        "much older {}|older {}|fairly old {}|mid-period {}|fairly recent {}|recent {}|"
        "very recent {}"
    ),
    "latitude": _ladder("far south|south|south-central|mid-latitude|north-central|north|far north"),
    "longitude": _ladder("far west|west|west-central|central|east-central|east|far east"),
    "recency": _ladder("very recent|recent|fairly recent|mid-recency|lapsing|lapsed|long lapsed"),
    "tenure": _ladder(
        "very new|new|fairly new|medium tenure|established|long-standing|very long-standing"
    ),
    "frequency": _ladder(
        "very infrequent|infrequent|fairly infrequent|occasional|fairly frequent|frequent|"
        "very frequent"
    ),
    "spend": _ladder(
        "very small spenders|small spenders|fairly small spenders|medium spenders|"
        "fairly big spenders|big spenders|very big spenders"
    ),
    "rank": _ladder(
        "{} ranked much higher|{} ranked higher|{} ranked a little higher|{} ranked as usual|"
        "{} ranked a little lower|{} ranked lower|{} ranked much lower"
    ),
}
# For each kind of measure: a verb, and its objects for a mean below and above that of all rows.
_COMPARISONS: dict[Measure, tuple[str, str, str]] = {
    "count": ("have", "fewer {}", "more {}"),
    "action": ("have", "fewer “{}” lines", "more “{}” lines"),
    "age": ("are", "younger", "older"),
    "date": ("have", "earlier {}", "later {}"),
    "latitude": ("lie", "further south", "further north"),
    "longitude": ("lie", "further west", "further east"),
    "recency": ("were last active", "more recently", "longer ago"),
    "tenure": ("started", "more recently", "longer ago"),
    "frequency": ("come back", "less often", "more often"),
    "spend": ("spend", "less", "more"),
    "rank": ("rank", "{} higher", "{} lower"),
}


class Clause(NamedTuple):
    """Holds a clause such as "have {} than average", with the words that fill it."""

    frame: str  # the clause with {} for its object, such as "have {} than average"
    object: str  # the words that fill the clause, such as "higher income"


@dataclass(frozen=True, eq=False)
class Phrase:
    """Holds one true thing to say of a cluster, and how well it tells it from each other one."""

    profiles: tuple[Profile, ...]  # the columns that the phrase is about, the most telling first
    frame: str  # the phrase with {} for the column's label, such as "high {}"
    label: str
    clause: Clause  # the phrase reworded as part of a sentence
    margins: Floats  # by how many standard deviations each cluster misses the statement
    size: float  # how far the cluster is from all other rows, in standard deviations
    is_hedged: bool = False  # whether the phrase needs a word such as "fairly" or "mostly"
    # The word that joins two labels in one phrase, such as "and". If empty, they cannot be joined.
    joiner: str = ""
    ladder: Ladder = ()
    rung: int = 0  # the phrase's strength, from -3 for "very low" to 3 for "very high"
    measure: Measure = "amount"

    @property
    def words(self) -> str:
        return self.frame.replace("{}", self.label, 1).strip()

    def on_rung(self, rung: int) -> "Phrase":
        return replace(self, frame=self.ladder[rung + 3], rung=rung)


def is_a_question(label: str) -> bool:
    """Return whether a label is a question or a statement, which cannot follow "high" or "no"."""
    first, *rest = label.lower().split() or [""]
    is_asked = label.endswith("?") or (bool(rest) and first in QUESTION_WORDS | {"i", "my", "we"})
    return is_asked or len(rest) >= _MOST_WORDS_AFTER_HIGH


def comparable(known: Ints, cluster: int) -> Mask:
    """Return which clusters have enough values to be compared with this one, and this one itself.

    `known` has each cluster's count of values on its last axis. Words that rested on a cluster of a
    few rows would reveal what those rows are like.
    """
    is_own = np.arange(known.shape[-1]) == cluster
    return (known > 0) & (is_own | (known >= min(FEWEST_HOLDERS, known.max())))


def extent_of(profiles: Iterable[Profile], cluster: int) -> float:
    """Return how far a cluster's rows are from all rows, on average over these number columns."""
    return float(np.mean([abs(found.effects[cluster]) for found in profiles]))


def graded(
    profiles: tuple[NumberProfile, ...], standings: Floats, cluster: int, ladder: Ladder, label: str
) -> Phrase | None:
    """Return a phrase that grades a cluster from very low to very high, or None if all are alike.

    "High" means that no cluster is clearly higher. One that is above average but below another is
    "fairly high", and one near the average with clusters on both sides is "medium".
    """
    own, side = standings[cluster], 1 if standings[cluster] > 0 else -1
    # Measure how far each cluster trails this one, which is positive for the less extreme ones.
    behind = side * (own - standings)
    if np.isnan(own) or np.nanmax(np.abs(behind)) < WORTH_NAMING:
        return None
    share = profiles[0].masses[cluster] / profiles[0].masses[-1]
    extent = extent_of(profiles, cluster)
    if np.nanmin(behind) >= -TIED:
        rung, margins = side * (3 if min(abs(own), extent) >= VERY else 2), behind.clip(min=0)
    elif abs(own) >= WORTH_NAMING:
        rung, margins = side, np.where(behind > 0, behind, -behind / 2)
    elif np.nanmax(behind) > TIED:
        rung, margins = 0, 0.7 * (np.abs(standings) - abs(own)).clip(min=0)
    else:
        # Say nothing of a cluster that is near the average, with no cluster clearly on the other
        # side of it.
        return None
    is_first = not np.isnan(standings).any() and (np.delete(behind, cluster) > 0).all()
    words = ("low", "high")[side > 0]
    if not rung:
        clause = Clause("are near the average in {}", label)
    elif is_first and len(standings) > 2:
        clause = Clause(f"have the {words}est {{}}", label)
    else:
        clause = compared("have", f"{_much(own, extent)}{words}er {label}", standings)
    frame = ladder[rung + 3]
    return Phrase(
        profiles, frame, label, clause, np.nan_to_num(margins, nan=MUCH),
        extent / max(1 - share, 0.1) if rung else 0.0, abs(rung) < 2,
        "and" * frame.endswith("{}"), ladder, rung,
    )  # fmt: skip


def compared(verb: str, words: str, standings: Floats) -> Clause:
    return Clause(f"{verb} {{}} than {'the rest' if len(standings) == 2 else 'average'}", words)


def phrases_of(found: Profile, subject: Subject, cluster: int) -> Iterator[Phrase]:
    """Yield what can be said of a cluster in one column."""
    if isinstance(found, CategoryProfile):
        yield from _of_levels(found, subject, cluster)
    elif subject.measure in ("flag", "code"):
        shares = np.where(comparable(found.known[:-1], cluster), found.means[:-1], np.nan)
        is_yes = bool(shares[cluster] > found.means[-1])
        held = shares if is_yes else 1 - shares
        if subject.measure == "code":
            yield from _of_a_level(found, held, cluster, subject.label, str(int(is_yes)))
        else:
            yield from _of_a_tick(found, held, cluster, subject.label, is_yes=is_yes)
    elif phrase := _of_numbers(found, subject, cluster):
        yield phrase


def level_effects(found: CategoryProfile, cluster: int) -> Floats:
    """Return how over-represented each level is in a cluster, or 0 if very few rows hold it."""
    held = found.counts[cluster] >= min(FEWEST_HOLDERS, found.known[cluster])
    return found.effects[cluster] * held


def _much(standing: float, effect: float) -> str:
    return "much " if min(abs(standing), abs(effect)) >= MUCH else ""


def _of_numbers(found: NumberProfile, subject: Subject, cluster: int) -> Phrase | None:
    standings = np.where(comparable(found.known[:-1], cluster), found.standings[:-1], np.nan)
    measure, label = subject.measure, subject.label
    # A name without spaces, such as RECENT_AVG_CARD_GIFT_AMT, is a noun however long it is.
    is_asked = " " in found.column.title and is_a_question(label)
    is_quoted = measure == "rating" or (is_asked and measure in ("amount", "date"))
    ladder = _AFTER_A_QUESTION if is_quoted else _LADDERS.get(measure, AMOUNTS)
    phrase = graded((found,), standings, cluster, ladder, label)
    # Say nothing if a few extreme rows put the mean on one side of the average, and most rows on
    # the other.
    if phrase is None or (phrase.rung and not found.effects[cluster]):
        return None
    own, is_high = found.means[cluster], phrase.rung > 0
    clause, much = phrase.clause, _much(standings[cluster], found.effects[cluster])
    if is_quoted and phrase.rung:
        words = f"{much}{('lower', 'higher')[is_high]} on “{label}”"
        clause = compared("are", words, standings)
    elif is_quoted:
        clause = clause._replace(object=f"“{label}”")
    elif measure in _COMPARISONS and phrase.rung:
        verb, *objects = _COMPARISONS[measure]
        words = objects[is_high].replace("{}", label)
        is_adverb = "{}" not in objects[is_high]
        clause = compared(verb, much * is_adverb + words, standings)
    elif measure in OF_CUSTOMERS:
        clause = clause._replace(object=measure)
    phrase, size = replace(phrase, clause=clause, measure=measure), phrase.size
    # Say "less recent" for a small difference: customers last seen 9 days ago, beside others at 6
    # days, have not lapsed.
    if measure == "recency" and is_high and own < 2 * found.means[:-1][~np.isnan(standings)].min():
        phrase = replace(phrase, frame="less recent", rung=0)

    def exactly(frame: str, clause: Clause, holds: np.ndarray, joiner: str = "") -> Phrase:
        """Return a phrase in the column's own terms, true of the clusters marked in `holds`."""
        margins = np.nan_to_num(np.abs(standings - standings[cluster]), nan=MUCH) * ~holds[:-1]
        return Phrase((found,), frame, label, clause, margins, size, False, joiner,
                      measure=measure)  # fmt: skip

    order, steps = found.column.style.order, np.floor(found.means + 0.5)
    if order and steps[cluster] != steps[-1]:
        answer = order[int(steps[cluster]) - 1]
        said = Clause("answer {} on average", f"“{answer}” to “{label}”")
        phrase = exactly("{}", said, steps == steps[cluster])
        return replace(phrase, label=level_label(label, answer))
    if subject.places and steps[cluster] in (1, subject.places) and steps[cluster] != steps[-1]:
        end = "first" if steps[cluster] == 1 else "last"
        said = Clause("typically rank {}", f"{label} {end}")
        return exactly(f"{{}} ranked {end}", said, steps == steps[cluster])
    if measure == "frequency" and phrase.rung < 0 and 1 <= own <= 2 - _NEARLY_ALL:
        said = Clause("mostly came {}", "only once")
        return exactly("one-time", said, found.means <= 2 - _NEARLY_ALL)
    if own == 0 and phrase.rung < 0 and measure in ("amount", "count") and not is_quoted:
        return exactly("no {}", Clause("have {}", f"no {label}"), found.means == 0, "or")
    return phrase


def _of_levels(found: CategoryProfile, subject: Subject, cluster: int) -> Iterator[Phrase]:
    enough = comparable(found.known[:-1], cluster)
    shares, effects = np.where(enough[:, None], found.shares[:-1], np.nan), found.effects[cluster]
    for level in np.argsort(-level_effects(found, cluster), kind="stable")[:2]:
        if level_effects(found, cluster)[level] <= 0:
            break
        is_yes_or_no = found.outcome is not None and yes_or_no(found.levels[level]) is not None
        if subject.measure == "flag" or is_yes_or_no:
            is_yes = level == found.outcome
            yield from _of_a_tick(found, shares[:, level], cluster, subject.label, is_yes=is_yes)
        else:
            yield from _of_a_level(
                found, shares[:, level], cluster, subject.label, found.levels[level]
            )
    level = int(effects.argmin())
    is_common = len(found.levels) > 2 and found.counts[-1, level] >= FEWEST_HOLDERS
    if is_common and shares[cluster, level] <= 0.05 and effects[level] < -0.5:
        for phrase in _share_phrase(found, 1 - shares[:, level], cluster):
            words = f"{subject.label}: not {found.levels[level]}"
            said = Clause("seldom have {}", f"“{level_label(subject.label, found.levels[level])}”")
            yield replace(phrase, label=words, clause=said, is_hedged=True)


def _share_phrase(found: Profile, shares: Floats, cluster: int) -> Iterator[Phrase]:
    """Yield a phrase, to be worded later, if a cluster's share is clearly above another's."""
    masses = found.masses[:-1] if found.masses.ndim == 1 else found.masses[:-1].sum(axis=1)
    if np.isnan(own := shares[cluster]):
        return
    whole = np.nansum(shares * masses) / masses[~np.isnan(shares)].sum()
    if not whole < own:
        return
    # Cohen's h measures the difference between two shares on the scale of standard deviations.
    angles = 2 * np.arcsin(np.sqrt(np.append(shares, whole).clip(0, 1)))
    margins = np.nan_to_num(angles[cluster] - angles[:-1], nan=MUCH).clip(min=0)
    if np.nanmax(angles[cluster] - angles[:-1]) < WORTH_NAMING:
        return
    # A level's name fits a cluster with 80% as well as one with 100%, so it hardly tells those
    # apart.
    if own >= _NEARLY_ALL:
        margins = np.where(shares >= _NEARLY_ALL, margins / 3, margins)
    size = (angles[cluster] - angles[-1]) / max(1 - masses[cluster] / masses.sum(), 0.1)
    yield Phrase((found,), "{}", "", Clause("", ""), margins, size, bool(own < _NEARLY_ALL))


def _how_often(share: float) -> str:
    return "" if share >= _NEARLY_ALL else "mostly " if share > 0.5 else "more often "


def _having(share: float, words: str) -> Clause:
    return Clause("mostly have {}" if share > 0.5 else "have {} more often than average", words)


def _of_a_level(
    found: Profile, shares: Floats, cluster: int, label: str, level: str
) -> Iterator[Phrase]:
    for phrase in _share_phrase(found, shares, cluster):
        often, both = _how_often(shares[cluster]), level_label(label, level)
        words = often + level if both == level else level_label(label, often + level)
        yield replace(phrase, label=words, clause=_having(shares[cluster], f"“{both}”"))


def _of_a_tick(
    found: Profile, shares: Floats, cluster: int, label: str, *, is_yes: bool
) -> Iterator[Phrase]:
    """Yield a phrase such as "Hammer" or "no Hammer". `shares` are those of that answer."""
    own, answer = shares[cluster], "yes" if is_yes else "no"
    item, _, verb = label.removesuffix(")").rpartition(" (")
    if item and verb.endswith(ADJECTIVE_ENDINGS):  # "Alien (seen)" becomes "seen Alien"
        words, denial = f"{verb} {item}", "not"
    elif is_a_question(label) or item:
        words, denial = "", ""
    else:
        is_adjective = label.lower().split()[0].endswith(ADJECTIVE_ENDINGS) and len(label) > 5
        words, denial = label, "not" if is_adjective else "no"
    for phrase in _share_phrase(found, shares, cluster):
        frame = f"have a {answer} for {{}}"
        frame = f"mostly {frame}" if own > 0.5 else f"{frame} more often than average"
        said = Clause(frame, f"“{label}”")
        if not words:
            yield replace(phrase, label=level_label(label, _how_often(own) + answer), clause=said)
            continue
        opening = _how_often(own) if is_yes else f"{_how_often(own)}{denial} "
        opening = "less often " if not is_yes and own <= 0.5 else opening
        joiner = "" if item else "and" if is_yes or own <= 0.5 else "or"
        yield replace(phrase, frame=opening + "{}", label=words, clause=said, joiner=joiner)
