"""Shortens survey questions to the part that is their own, without cutting a phrase in two."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from kmeans_core.vocabulary import labels as vocabulary
from kmeans_core.vocabulary.columns import PREPOSITIONS
from kmeans_core.vocabulary.folding import fold, words_in

LONG = 28  # a name with more characters than this, and a space, is treated as a question
# The fewest opening words that questions must share to have them cut. Fewer, such as "I am", may be
# chance.
_FEWEST_STEM_WORDS = 3
_QUESTION_NUMBER = re.compile(r"^[A-Za-z]{0,3}\d+[a-z]?([._]\d+)?[.):]?\s+(?=\w)")
HINT = re.compile(r"\s*\([^()]*\)$")  # matches a closing hint, such as "(0-10)" or "(tick one)"
# Matches a word that ends a part of a question: a dash, or the last word of a sentence.
_ENDS_A_PART = re.compile(r"[-–›]|.*[?:]|.{4,}\.")
_AFTER_THE_QUESTION = re.compile(r"(.+\?)\S* (.+)")


class Item(NamedTuple):
    """Holds a question in two parts: the stem that it shares with others, and its own words."""

    stem: str
    own: str


def items_of(names: Sequence[str]) -> dict[str, Item]:
    """Split each long name into its stem and its own words. A short name has no stem."""
    whole = _without_shared_subheading({name: " ".join(name.split()) for name in names})
    words = {
        name: (HINT.sub("", _QUESTION_NUMBER.sub("", text)) or text).split()
        for name, text in whole.items()
        if len(name) > LONG and " " in text
    }
    openings = Counter(tuple(own[:end]) for own in words.values() for end in range(len(own)))
    stems: dict[tuple[str, ...], list[str]] = {}
    for name, own in words.items():
        shared = max(end for end in range(len(own)) if not end or openings[tuple(own[:end])] > 1)
        stems.setdefault(tuple(own[: _stem_length(own, shared)]), []).append(name)
    items = {name: Item("", text) for name, text in whole.items()}
    for stem, group in stems.items():
        rests = [words[name][len(stem) :] for name in group]
        ending = _shared_ending(rests) if stem else 0
        for name, rest in zip(group, rests, strict=True):
            text = " ".join(rest[: len(rest) - ending])
            text = text[1:-1] if re.fullmatch(r"\[\S.*\]", text) else text
            if stem and text.split()[0].islower():
                text = text[0].upper() + text[1:]
            items[name] = Item(" ".join(stem), text.rstrip("?.:") or text)
    return items


def gist(stem: str, others: Sequence[str]) -> str:
    """Return the first word that tells a question from the `others`, such as "seen", or ""."""
    shared = {word for other in others for word in words_in(other)}
    words = re.findall(r"[^\W\d_]{3,}", stem)
    own = (w for w in words if fold(w) not in shared and fold(w) not in vocabulary.SURVEY_WORDS)
    return next(own, "").lower()


def main_clause(text: str, longest: int) -> str:
    """Return a long question without its lead-in, its instructions and its last clauses.

    What remains may still be over `longest` characters, since a phrase is kept whole. Only a text
    of twice that length is cut off, before a preposition if it has one.
    """
    if len(text) <= longest:
        return text
    text = text.partition("? ")[0] or text
    rest = text.partition(", ")[2]
    if rest and fold(rest.split()[0]) in vocabulary.QUESTION_WORDS:
        text = rest
    text = _cut_before(text, vocabulary.CONJUNCTIONS, longest) or text
    if len(text) <= 2 * longest:
        return text
    cut = _cut_before(text, PREPOSITIONS, 2 * longest) or text[: 2 * longest].rsplit(" ", 1)[0]
    return cut + "…"


def shared_start(texts: Sequence[Sequence[str]]) -> list[str]:
    """Return the words with which all these lists of words start."""
    places = zip(*texts, strict=False)
    return [same[0] for same in takewhile(lambda same: len(set(same)) == 1, places)]


def _cut_before(text: str, openers: frozenset[str], longest: int) -> str:
    """Return the longest start of the text that fits and ends before one of `openers`, or ""."""
    if len(text) <= longest:
        return text
    words = text.split()[:longest]
    ends = (at for at, word in enumerate(words) if at > _FEWEST_STEM_WORDS and word in openers)
    starts = (" ".join(words[:end]).rstrip(",;") for end in ends)
    return max((start for start in starts if len(start) <= longest), key=len, default="")


def _without_shared_subheading(texts: dict[str, str]) -> dict[str, str]:
    """Drop a word such as "Response", which an export adds to every question that has no items."""
    parts = [found for text in texts.values() if (found := _AFTER_THE_QUESTION.fullmatch(text))]
    questions = Counter(found[1] for found in parts)
    tails = Counter(found[2] for found in parts if questions[found[1]] == 1)
    for tail in (tail for tail, count in tails.items() if count > 1):
        texts = {name: text.removesuffix(f" {tail}") for name, text in texts.items()}
    return texts


def _stem_length(words: list[str], shared: int) -> int:
    """Return how many of a question's first `shared` words can go, leaving whole phrases."""
    if shared < _FEWEST_STEM_WORDS or len(" ".join(words)) <= LONG:
        return 0
    for end in range(shared, 0, -1):
        if words[end].startswith("[") or _ENDS_A_PART.fullmatch(words[end - 1]):
            return end
    end = shared
    while end > 1 and words[end - 1][0].isupper() and not words[end][0].islower():
        end -= 1  # do not cut inside a name such as "Star Trek"
    before = end - (words[end - 1] in vocabulary.ARTICLES)
    if (
        before > 1
        and words[before - 1] == "of"
        and words[before - 2] not in vocabulary.SURVEY_WORDS
    ):
        end = before - 2  # do not cut inside a phrase such as "fan of the club"
    return end if end >= _FEWEST_STEM_WORDS else 0


def _shared_ending(rests: list[list[str]]) -> int:
    """Return how many last words all have in common, if those are a clause of their own."""
    if len(rests) < 2:
        return 0
    ending = shared_start([rest[:0:-1] for rest in rests])
    openers = vocabulary.CONJUNCTIONS | PREPOSITIONS | {"to"}
    return max((count for count, word in enumerate(ending, 1) if word in openers), default=0)
