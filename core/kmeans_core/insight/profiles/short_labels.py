"""Shortens column names, such as long survey questions, for use in clusters' names."""

import re
from collections import Counter
from collections.abc import Sequence

from kmeans_core.tables.table import Column

# Column names over `_LONG` characters lose their numbering and shared opening. Only those still
# over `LONGEST` are cut off, since that can lose their point.
_LONG, LONGEST = 28, 44
_FEWEST_STEM_WORDS = 3  # a shorter shared opening, such as "I am", may be chance
_QUESTION_NUMBER = re.compile(r"^[A-Za-z]{0,3}\d+[a-z]?([._]\d+)?[.):]?\s+(?=\w)")
_HINT = re.compile(r"\s*\([^()]*\)$")  # a closing hint, such as "(0-10)" or "(tick one)"
_SHOUTED_WORD = re.compile(r"[A-Z]{5}")  # a word in capitals; shorter ones are mostly initials
# Survey tools join a question and one of its items as "Question - Item" or "Question [Item]".
_ITEM = re.compile(r"(?P<stem>.+)(?: [-–›] |: |\? | \[)(?P<item>[^\[\]]+)\]?")


def labels_of(columns: Sequence[Column], longest: int = LONGEST) -> dict[str, str]:
    """Map each column's name to its short label, or to the label that the user gave it."""
    given = {column.name: column.label for column in columns if column.label}
    return short_labels([column.name for column in columns], longest) | given


def short_labels(names: Sequence[str], longest: int = LONGEST) -> dict[str, str]:
    """Map each name to a short label. Names whose labels would collide stay unshortened."""
    long = {name: _question(name) for name in names if len(name) > _LONG and " " in name}
    openings = Counter(
        tuple(words[:end]) for words in map(str.split, long.values()) for end in range(len(words))
    )
    labels = {
        name: _calmed(_cut(_own_part(long[name], openings), longest) if name in long else name)
        for name in names
    }
    # If two questions ask about the same item, prefix the item with the start of its question to
    # tell them apart.
    for name in _namesakes(labels) & long.keys():
        labels[name] = f"{' '.join(long[name].split()[:_FEWEST_STEM_WORDS])}… {labels[name]}"
    return labels | {name: name for name in _namesakes(labels)}


def _namesakes(labels: dict[str, str]) -> set[str]:
    uses = Counter(label.casefold() for label in labels.values())
    return {name for name, label in labels.items() if uses[label.casefold()] > 1}


def _question(name: str) -> str:
    return _HINT.sub("", _QUESTION_NUMBER.sub("", " ".join(name.split()))) or name


def _own_part(question: str, openings: Counter[tuple[str, ...]]) -> str:
    """Return the question without the opening words that it shares with other questions."""
    words = question.split()
    shared = [end for end in range(len(words)) if openings[tuple(words[:end])] > 1]
    if len(question) <= _LONG or max(shared, default=0) < _FEWEST_STEM_WORDS:
        return question
    if (parts := _ITEM.fullmatch(question)) and len(parts["stem"].split()) <= shared[-1]:
        return parts["item"]
    return " ".join(words[shared[-1] :])


def _cut(text: str, longest: int) -> str:
    text = text.rstrip("?.:")
    if len(text) <= longest:
        return text
    return text[:longest].rsplit(" ", 1)[0].rstrip(",;:.?") + "…"


def _calmed(name: str) -> str:
    """Turn a name in capitals, such as CASH_ADVANCE, into "cash advance"."""
    if name.isupper() and _SHOUTED_WORD.search(name):
        words = name.replace("_", " ").split()
        return " ".join(word.lower() if len(word) > 1 else word for word in words)
    return name
