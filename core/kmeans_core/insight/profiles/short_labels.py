"""Column names cut down to fit in a cluster's name: survey questions, and codes in capitals."""

import re
from collections import Counter
from collections.abc import Sequence

from kmeans_core.tables.table import Column

# In characters. A cut can take a question's point away, so only the longest are cut.
_LONG, LONGEST = 28, 44
_FEWEST_STEM_WORDS = 3  # questions also share an opening such as "I am" by chance
_QUESTION_NUMBER = re.compile(r"^[A-Za-z]{0,3}\d+[a-z]?([._]\d+)?[.):]?\s+(?=\w)")
_HINT = re.compile(r"\s*\([^()]*\)$")  # "(0-10)", "(tick one)"
_SHOUTED_WORD = re.compile(r"[A-Z]{5}")  # shorter runs are mostly initials, as in BMI
# Survey tools join a question and one of its items as "Question - Item" or "Question [Item]".
_ITEM = re.compile(r"(?P<stem>.+)(?: [-–›] |: |\? | \[)(?P<item>[^\[\]]+)\]?")


def labels_of(columns: Sequence[Column], longest: int = LONGEST) -> dict[str, str]:
    """`short_labels` by name, with a label that the user gave in place of the app's."""
    given = {column.name: column.label for column in columns if column.label}
    return short_labels([column.name for column in columns], longest) | given


def short_labels(names: Sequence[str], longest: int = LONGEST) -> dict[str, str]:
    """Each name's label. Names that would get the same label stay as they are."""
    long = {name: _question(name) for name in names if len(name) > _LONG and " " in name}
    openings = Counter(
        tuple(words[:end]) for words in map(str.split, long.values()) for end in range(len(words))
    )
    labels = {
        name: _calmed(_cut(_own_part(long[name], openings), longest) if name in long else name)
        for name in names
    }
    # Two batteries may ask about the same items, and then each item needs its question's start.
    for name in _namesakes(labels) & long.keys():
        labels[name] = f"{' '.join(long[name].split()[:_FEWEST_STEM_WORDS])}… {labels[name]}"
    return labels | {name: name for name in _namesakes(labels)}


def _namesakes(labels: dict[str, str]) -> set[str]:
    uses = Counter(label.casefold() for label in labels.values())
    return {name for name, label in labels.items() if uses[label.casefold()] > 1}


def _question(name: str) -> str:
    return _HINT.sub("", _QUESTION_NUMBER.sub("", " ".join(name.split()))) or name


def _own_part(question: str, openings: Counter[tuple[str, ...]]) -> str:
    """Without the opening words that it shares with other questions of its battery."""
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
    """CASH_ADVANCE reads better as "cash advance"."""
    if name.isupper() and _SHOUTED_WORD.search(name):
        words = name.replace("_", " ").split()
        return " ".join(word.lower() if len(word) > 1 else word for word in words)
    return name
