"""Puts a condition into plain words, such as "Age is at least 18"."""

from collections.abc import Callable, Sequence

from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.formula.syntax import Part, parse
from kmeans_core.shape.formula.tokens import FormulaError

# For each comparison: its words, its words when negated, and its words when it compares dates.
_VERBS = {
    "=": ("is", "is not", "is"),
    "in": ("is", "is not", "is"),
    "<>": ("is not", "is", "is not"),
    ">": ("is above", "is not above", "is after"),
    ">=": ("is at least", "is not at least", "is on or after"),
    "<": ("is below", "is not below", "is before"),
    "<=": ("is at most", "is not at most", "is on or before"),
    "between": ("is from", "is not from", "is from"),
    "contains": ("contains", "does not contain", "contains"),
    "starts_with": ("starts with", "does not start with", "starts with"),
    "ends_with": ("ends with", "does not end with", "ends with"),
    "isblank": ("is blank", "is not blank", ""),
}


def condition_words(
    condition: str, *, in_full: bool = False, title: Callable[[str], str] = str
) -> str:
    """Return the condition in words. Unless `in_full`, a long list of values is cut short.

    `title` turns a column's name into the label that the user sees.
    """
    try:
        return _words(parse(condition), condition, len(condition) if in_full else 4, title)
    except FormulaError:
        return shortened(condition)


def _words(
    part: Part, formula: str, most: int, title: Callable[[str], str], negated: bool = False
) -> str:
    """Put one node into words, naming at most `most` values of a list."""
    name, arguments = part.value, part.arguments
    if part.kind == "name":
        said = title(name)
    elif part.kind != "call" or not arguments:
        said = formula[part.start : part.end] if part.kind == "call" else name
    elif name == "not":
        return _words(arguments[0], formula, most, title, not negated)
    elif name in _VERBS:
        left, *rest = (_words(argument, formula, most, title) for argument in arguments)
        verb = _VERBS[name][1 if negated else 2 if _has_date(arguments) else 0]
        values = " to ".join(rest) if name == "between" else join_names(rest, most, "or")
        return f"{left} {verb} {values}".strip()
    elif name in ("and", "or"):
        pieces = (
            (_words(each, formula, most, title), each.value in ("and", "or")) for each in arguments
        )
        said = f" {name} ".join(f"({words})" if nested else words for words, nested in pieces)
    else:
        said = formula[part.start : part.end]
    return f"not ({said})" if negated else said


def _has_date(parts: Sequence[Part]) -> bool:
    return any(
        part.kind == "date"
        or (part.kind == "text" and part.value[:4].isdigit() and "-" in part.value)
        for part in parts
    )
