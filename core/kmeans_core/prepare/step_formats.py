"""Infers the display formats of computed columns: a sum of money is money, for example.

The compiler of formulas does this for units written in a file's cells. This module does it for the
formats in the run's settings, which change no value.
"""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import lru_cache

from kmeans_core.recipe.recipe import Recipe
from kmeans_core.shape.formula.syntax import COMPARISONS, Part, parts_in
from kmeans_core.shape.steps import Step
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.values.display import is_money

# The internal format of a count, which is never shown. It lets money divided by a count stay money.
_COUNT = "count"
_MEANS = {"mean", "average", "avg"}
_TOTALS = {"sum", "sum_once", "count", "distinct"}
_TESTS = {*COMPARISONS, "and", "or", "not", "in", "between", "isblank", "contains"}
_TESTS |= {"starts_with", "ends_with"}
# These functions give a value in the format that all their arguments share.
_OF_ALL = {*_MEANS, "+", "-", "sum", "min", "max", "ifblank", "coalesce"}
# These functions give a value in the format of their first argument.
_OF_THE_FIRST = {"median", "stdev", "percentile", "mode", "first", "last", "only", "sum_once"}
_OF_THE_FIRST |= {"abs", "round", "floor", "ceiling", "legacy", "among", "overall"}


def formats_of(recipe: Recipe) -> dict[str, str]:
    """Return each column's display format under the run's settings. Coordinates are in degrees."""
    sides = ("latitude", "longitude")
    degrees = {
        name: side for pair in recipe.coordinates for name, side in zip(pair, sides, strict=True)
    }
    return degrees | formats_after(recipe.steps, recipe.formats)


@lru_cache(maxsize=16)
def formats_after(steps: Sequence[Step], formats: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Return the format of each column that has one, by name. A stated format always wins."""
    stated = dict(formats)
    known = dict(stated)
    for step in steps:
        before = dict(known)
        for name, formula in step.column_formulas().items():
            top = next(parts_in(formula), None)
            found = _format_of(top, ChainMap(before, known)) if top else ""
            # A count that reuses a column's name, as in Spend = count(Spend), does not inherit that
            # column's format.
            is_retaken = found == _COUNT and top and name in {part.value for part in top.walk()}
            known[name] = found if is_retaken else stated.get(name, found)
    return {name: chosen for name, chosen in known.items() if chosen not in ("", _COUNT)}


def _format_of(part: Part, known: Mapping[str, str]) -> str:
    if part.kind == "name":
        names = [part.value] if part.value in known else names_alike(part.value, [*known])
        return known[names[0]] if names else ""
    if part.kind != "call" or not (parts := part.arguments):
        return _COUNT if (part.kind, part.value) == ("call", "count") else ""
    name, formats = part.value, [_format_of(each, known) for each in parts]
    if name in ("count", "distinct"):
        return _COUNT
    if name in _MEANS and all(map(_is_test, parts)):
        return "share"
    if name == "*":
        return _of_product(parts, formats)
    if name == "/":
        return _of_quotient(parts[0], parts[1], *formats)
    if name == "sum" and formats[0] in ("share", "%") and len(parts) == 1:
        return ""  # shares of different rows do not add up to a share
    if name in _OF_THE_FIRST:
        return formats[0]
    if name in _OF_ALL or name == "if":
        pairs = [*zip(parts, formats, strict=True)][name == "if" :]
        shared = {own for each, own in pairs if each.kind != "number" and each.value != "blank"}
        if name in ("+", "sum") and sum(map(is_money, shared)) == 1:
            # What is added to money must be money too, so ignore the terms without a format.
            shared.discard("")
        return shared.pop() if len(shared) == 1 else ""
    return ""


def _of_product(parts: Sequence[Part], formats: Sequence[str]) -> str:
    if "share" in formats and any((p.kind, p.value) == ("number", "100") for p in parts):
        return "%"
    money = [own for own in formats if is_money(own)]
    return money[0] if len(money) == 1 and "%" not in formats else ""


def _of_quotient(top: Part, bottom: Part, top_format: str, bottom_format: str) -> str:
    if _is_part_of(top, bottom):
        return "share"
    if bottom.kind == "number":  # dividing by a constant such as 100 or 1,000 changes the unit
        is_power_of_ten = bottom.value.rstrip("0.") == "1"
        if top_format == "%" and bottom.value == "100":
            return "share"
        return top_format if is_money(top_format) and not is_power_of_ten else ""
    return top_format if is_money(top_format) and bottom_format == _COUNT else ""


def _is_test(part: Part) -> bool:
    """Return whether the value is a condition, or `if(condition, 1, 0)`."""
    if part.kind == "call" and part.value == "if":
        return [each.value for each in part.arguments[1:]] == ["1", "0"]
    return part.kind == "call" and part.value in _TESTS


def _is_part_of(top: Part, bottom: Part) -> bool:
    """Return whether a ratio is a share: its numerator totals some of its denominator's rows."""
    if (bottom.kind, bottom.value) == ("call", "overall"):
        return top.value in _TOTALS and [_nodes(top)] == [*map(_nodes, bottom.arguments)]
    if top.kind != "call" or len(top.arguments) != 1 or top.value != bottom.value:
        return False
    (counted,) = top.arguments
    if top.value == "count" and _is_test(counted) and not bottom.arguments:
        return True
    if top.value not in _TOTALS or counted.value != "if":
        return False
    values = counted.arguments[1:]
    is_else_nothing = [each.value for each in values[1:]] in ([], ["0"])
    return is_else_nothing and [*map(_nodes, values[:1])] == [*map(_nodes, bottom.arguments)]


def _nodes(part: Part) -> list[tuple[str, str]]:
    return [(each.kind, each.value.casefold()) for each in part.walk()]
