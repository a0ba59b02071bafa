"""Finds the order of a category's levels, where their words have one."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kmeans_core.vocabulary import ratings as words
from kmeans_core.vocabulary.folding import fold

# An ordered scale needs this many levels, since two are the same distance apart in either order.
FEWEST_STEPS = 3
MOST_STEPS = 20

ScalePosition = float | tuple[float, ...]

_BRACKETS = re.compile(r"\((.*?)\)")
_NUMBERED = re.compile(r"\(?(\d\d?)\s*[-–.):=]\s*([^\W\d].*)")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,.' ](?=\d{3}(?!\d))")
_AMOUNT = re.compile(r"((?:(?<![\w)%] )(?<![\w)%])-)?\d+(?:[.,]\d+)?)(?: ?([km])(?![a-z]))?")
_TIMES = {"": 1, "k": 1e3, "m": 1e6}
_BARE = words.STRENGTHS[""]
_STRONGEST = max(words.STRENGTHS.values())


@dataclass(frozen=True)
class Order:
    """Holds the order that the words of some levels imply."""

    levels: tuple[str, ...]  # the scale's levels, from low to high
    off_scale: tuple[str, ...]  # answers that are not on the scale, such as "Don't know"
    is_rating: bool  # whether the levels are survey answers, as opposed to ranges or sizes


@lru_cache(maxsize=256)  # cached, since many survey questions have the same levels
def order_of(levels: tuple[str, ...]) -> Order | None:
    """Return the levels' order, or None unless each is a step of one scale or means "no answer"."""
    if not FEWEST_STEPS <= len(levels) <= MOST_STEPS:
        return None
    off_scale = tuple(level for level in levels if _is_no_answer(level))
    steps = [level for level in levels if level not in off_scale]
    if len(steps) < FEWEST_STEPS:
        return None
    phrases = [_phrase(_BRACKETS.sub(" ", level)) for level in steps]
    shared = set.intersection(*(set(phrase.split()) for phrase in phrases))
    rungs = [" ".join(w for w in phrase.split() if w not in shared) for phrase in phrases]
    # Match the levels to known scales both with and without the words that they share, such as
    # "true" in "Never true" and "Often true".
    wordings = (phrases, rungs)
    readings: list[tuple[Sequence[ScalePosition | None], bool]] = [
        *(([*map(ladder.get, w)], False) for ladder in words.SIZE_LADDERS for w in wordings),
        *(([*map(ladder.get, w)], True) for ladder in words.ANSWER_LADDERS for w in wordings),
        (_graded(phrases), True),
        (_numbered(steps), True),
        (_bands(steps), False),
    ]
    for places, is_rating in readings:
        if None not in places and len(set(places)) == len(steps):
            ordered = tuple(step for _, step in sorted(zip(places, steps, strict=True)))
            return Order(ordered, off_scale, is_rating)
    return None


def _phrase(level: str) -> str:
    """Return the level in lower case without accents, with single spaces for punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("n['’]t", "nt", fold(level))))


def _is_no_answer(level: str) -> bool:
    """Return whether the level, or a remark in its brackets, says "Don't know" or the like."""
    return any(
        not phrase
        or phrase in words.NO_ANSWERS
        or any(f"{phrase} ".startswith(f"{start} ") for start in words.NO_ANSWER_OPENINGS)
        for phrase in map(_phrase, [level, *filter(str.strip, _BRACKETS.findall(level))])
    )


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, phrases), key=lambda phrase: (-len(phrase), phrase))
    return re.compile(rf"\b({'|'.join(longest_first)})\b")


_MODIFIER = _any_of(
    {*words.STRENGTHS, *words.NEGATIONS, *words.FULL_NEGATIONS, *words.MILD_NEGATIONS}
)


def _graded(phrases: list[str]) -> list[float | None]:
    """Return each phrase's position on a scale such as "Very unlikely" to "Very likely"."""
    sided = [phrase for phrase in phrases if words.MIDDLES.isdisjoint(phrase.split())]
    stems = {
        phrase: " ".join(w for w in _MODIFIER.sub(" ", phrase).split() if w not in words.FILLERS)
        for phrase in sided
    }
    distinct = set(stems.values()) - {""}
    opposites = {stem for stem in distinct if _is_opposite(stem, distinct)}
    if len(distinct - opposites) > 1 or len(opposites) > 1:
        return [None]
    grades = {phrase: _grade(phrase, stem in opposites) for phrase, stem in stems.items()}
    # Place the neutral answer at 0, or after "slightly" on a scale that starts with "not at all"
    # and "slightly".
    middle = 1.5 if not opposites and 1 in grades.values() and -1 not in grades.values() else 0
    return [grades.get(phrase, middle) for phrase in phrases]


def _numbered(levels: list[str]) -> list[float | None]:
    """Return the numbers of levels such as "5. Very likely". Those of "1. Red" are codes."""
    found = [_NUMBERED.fullmatch(level) for level in levels]
    graded = sum(bool(each and _MODIFIER.search(_phrase(each[2]))) for each in found)
    return [int(each[1]) if each and graded >= 2 else None for each in found]


def _is_opposite(stem: str, stems: set[str]) -> bool:
    """Return whether the word is a negative one, such as "bad", or "unlikely" beside "likely"."""
    bare = (stem.removeprefix(p) for p in words.NEGATIVE_PREFIXES if stem.startswith(p))
    return stem in words.NEGATIVES or any(rest in stems for rest in bare)


def _grade(phrase: str, is_opposite: bool) -> float:
    """Return a phrase's position: negative for a no, and further from 0 the stronger it is."""
    found = set(_MODIFIER.findall(phrase))
    strength = 1 + max((words.STRENGTHS[w] for w in found if w in words.STRENGTHS), default=_BARE)
    if found & words.FULL_NEGATIONS:
        return -1 - _STRONGEST
    if found & words.MILD_NEGATIONS:
        # A mild negation is a weak no, unless it is intensified: "muy poco probable" is a strong
        # no.
        return -strength if strength > 1 + _BARE else -0.5
    return -strength if is_opposite != bool(found & words.NEGATIONS) else strength


def _bands(levels: list[str]) -> list[ScalePosition | None]:
    """Return the positions of ranges of one amount, such as "Under 18", "18-24" and "65+"."""
    places: list[ScalePosition | None] = []
    units, has_range = set(), False
    for level in levels:
        if 0 in (words.HOW_HIGH.get(fold(level)), words.HOW_OFTEN.get(fold(level))):
            places.append((-math.inf,))
            continue
        text = _THOUSANDS_MARK.sub("", fold(level).replace("_", " "))
        amounts = [float(n.replace(",", ".")) * _TIMES[k] for n, k in _AMOUNT.findall(text)]
        # A range has one or two numbers, in rising order, so "2009-10" is not one.
        if not 1 <= len(amounts) <= 2 or amounts[0] > amounts[-1]:
            return [None]
        if len(amounts) == 2 and amounts[1] >= 1_000 > amounts[0] and re.search(r"\d ?k\b", text):
            amounts[0] *= 1_000  # in "10-20k", the k applies to both ends
        said = set(re.findall(r"[^\W\d]+", _AMOUNT.sub(" ", text)))
        side = 0
        if len(amounts) == 1 and (said & words.ABOVE or re.search("[+>≥]", text)):
            side = 1
        elif len(amounts) == 1 and (said & words.BELOW or re.search("[<≤]", text)):
            side = -1
        places.append((amounts[0], side, amounts[-1]))
        has_range |= len(amounts) == 2 or side != 0
        unit = said - words.RANGE_WORDS - words.BELOW - words.ABOVE - words.JOINING_WORDS
        # Compare units by their first two letters, so that "hr" and "hrs" are the same.
        units.add(frozenset(word[:2] for word in unit))
    # Levels are ordered only if some are ranges and all share a unit. "Store 1" and "Store 2" are
    # names, and "2 a day" does not compare with "3 a week".
    return places if has_range and len(units - {frozenset()}) <= 1 else [None]
