"""Gives each column a short label in plain words, for names, sentences and reports."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from kmeans_core.base.memo import memoize
from kmeans_core.insight.profiles.questions import gist, items_of, main_clause
from kmeans_core.prepare.columns import is_mark
from kmeans_core.tables.table import Column, Table
from kmeans_core.vocabulary.labels import ABBREVIATIONS, UNITS

LONGEST = 44  # a label with more characters loses its side clauses
# Matches the joint between two words of a name: an underscore, a dot or a capital, but not the
# capitals of "pH" and "kWh".
_JOINT = re.compile(
    r"_+|\.+(?=[^\W\d])|(?<=[^\W\d][a-zà-ÿ])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-zà-ÿ]{2})"
    r"|(?<=^n)(?=[A-Z][a-z]{2})"
)
_NUMBERED_WORD = re.compile(r"(?<=[^\W\d_]{3})(?=\d+$)")
_WORD = re.compile(r"[^\W\d_]{3}")
_CODE = re.compile(r"(?<![a-z])[A-Z]+\d+_")  # matches the code that starts a name such as PT08_Nox
# Matches a word written in capitals: it has a vowel, and five letters or four beside other words.
# Other capitals are initials.
_SHOUTED_WORD = re.compile(
    r"(?=[A-Z]*[AEIOU])([A-Z]{5}|[A-Z]{4}[_ ])|[_ ](?=[A-Z]*[AEIOU])[A-Z]{4}"
)


def labels_of(columns: Sequence[Column], longest: int = LONGEST) -> dict[str, str]:
    """Map each column's name to its short label, or to the label that the user gave it."""
    given = {column.name: column.label for column in columns if column.label}
    return automatic_labels(columns, longest, given.values()) | given


@memoize
def labels_of_long_names(table: Table) -> dict[str, str]:
    """Map each name that is too long for a list, such as a survey's question, to a short label."""
    long = [column.name for column in table.columns if len(column.title) > LONGEST]
    labels = labels_of(table.columns) if long else {}
    return {name: labels[name] for name in long}


def automatic_labels(
    columns: Sequence[Column], longest: int = LONGEST, taken: Collection[str] = ()
) -> dict[str, str]:
    """Map each column's name to an automatic short label, avoiding labels that are in use."""
    # Find the tick columns, whose names are answers such as "YouTube" and must keep their spelling.
    answers = {c.name for c in columns if c.kind == "category" and is_mark(c)}
    labels = short_labels([column.name for column in columns], longest, answers)
    in_use = {label.casefold() for label in taken}
    return {name: name if own.casefold() in in_use else own for name, own in labels.items()}


def short_labels(
    names: Sequence[str], longest: int = LONGEST, unsplit: Collection[str] = ()
) -> dict[str, str]:
    """Map each name to a short label. Names whose labels would collide stay unshortened."""
    items = items_of(names)
    labels = {
        name: main_clause(own if stem or name in unsplit else _in_words(own), longest)
        for name, (stem, own) in items.items()
    }
    # If several questions ask about the same item, a word of each question tells them apart.
    for group in _namesakes(labels):
        for name in group:
            word = gist(items[name].stem, [items[other].stem for other in group if other != name])
            labels[name] += f" ({word})" if word else ""
    return labels | {name: name for group in _namesakes(labels) for name in group}


def _namesakes(labels: dict[str, str]) -> list[list[str]]:
    """Return the groups of names that have the same label."""
    uses = Counter(label.casefold() for label in labels.values())
    groups: dict[str, list[str]] = {}
    for name, label in labels.items():
        if uses[label.casefold()] > 1:
            groups.setdefault(label.casefold(), []).append(name)
    return [*groups.values()]


def _in_words(name: str) -> str:
    """Split a name such as MntWines or CASH_ADVANCE into words. A code such as Q6_1 stays whole."""
    is_shouted = name.isupper() and bool(_SHOUTED_WORD.search(name))
    if " " in name and not is_shouted:
        return name
    if not _WORD.search(name) or (not is_shouted and _CODE.search(name)):
        return re.sub(r"(?<=[^\W_])_(?=[^\W\d_])", " ", name)
    words = name.replace("_", " ").split() if is_shouted else _JOINT.sub(" ", name).split()
    if len(words) == 1:
        return name.lower() if is_shouted else name
    words = [
        _NUMBERED_WORD.sub(" ", word.lower())
        if len(word) > 1 and (is_shouted or word[1:].islower() or word.islower())
        else word
        for word in words
    ]
    words = [ABBREVIATIONS.get(word, word) for word in words]
    if words[0] in ("number", "n") and words[1] != "of":
        words[:1] = ["number", "of"]
    elif words[0] == "amount" and not name.lower().startswith("amount"):
        words = [*words[1:], "amount"]
    elif words[-1] in UNITS and words[-2] != "per" and words[-2] not in UNITS:
        words[-1] = f"({words[-1]})"
    text = " ".join(words)
    return text[0].upper() + text[1:] if name[0].isupper() and not is_shouted else text
