"""The step that makes one score of a questionnaire's items."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.shape.formula.tokens import tokens_of, written_name, written_number
from kmeans_core.shape.steps.base import (
    BaseStep,
    Flag,
    FlagValue,
    Recoding,
    parse_definition,
    write_definition,
)


def _parse(text: str) -> "ScaleScore":
    """Parse NAME=ITEMS. If any item has a sign, just those with a minus are reversed."""
    name, listed = parse_definition(text)
    items, signs, sign = [], [], ""
    try:
        tokens = tokens_of(listed)[:-1]
    except UserError as error:
        raise ArgumentTypeError(str(error).removesuffix(".")) from None
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.key in ("+", "-", ","):
            sign = token.key.strip(",")
        elif token.kind in ("word", "bracketed") and (before is None or before.kind == "sign"):
            items.append(token.value)
            signs.append(sign)
        else:
            raise ArgumentTypeError("List the items as in: Calm=q1, q2, [Question 3]")
    reverse = tuple(item for item, sign in zip(items, signs, strict=True) if sign == "-")
    return ScaleScore(name, tuple(items), reverse if any(signs) else None)


def _from_python(given: Any) -> list[FlagValue]:
    """Convert NAME=ITEMS texts, or a dictionary from each name to such a text or to a list."""
    if isinstance(given, Mapping):
        given = [
            write_definition(
                str(name), items if isinstance(items, str) else ", ".join(map(written_name, items))
            )
            for name, items in given.items()
        ]
    try:
        return [_parse(text) for text in ([given] if isinstance(given, str) else given)]
    except ArgumentTypeError as error:
        raise UserError(f"{error}.") from None


class ScaleScore(BaseStep, frozen=True, tag="scale_score"):
    """Adds the column `name`: the mean of the `items`, in rows that have at least half of them."""

    name: str
    items: tuple[str, ...]
    # The items that are scored in reverse. If None, the app finds them.
    reverse: tuple[str, ...] | None = None
    # The scale's lowest and highest answer. If None, the app finds them.
    ends: tuple[float, float] | None = None

    recoding: ClassVar[Recoding | None] = "score"
    flags: ClassVar[Mapping[str, Flag]] = {
        "--scale-score": Flag(
            "NAME=ITEMS",
            _parse,
            'Put one score in place of a scale\'s items, as in "Calm=q1, q2, q3". Reversed items '
            "are found, unless you give signs: -q2.",
            from_python=_from_python,
        )
    }

    def column_formulas(self) -> dict[str, str]:
        names = [written_name(item) for item in self.items]
        terms = (
            f"{self._turning_sum} - {name}" if item in (self.reverse or ()) else name
            for item, name in zip(self.items, names, strict=True)
        )
        enough = f"count({', '.join(names)}) >= {(len(names) + 1) // 2}"
        return {self.name: f"if({enough}, mean({', '.join(terms)}))"}

    @property
    def _turning_sum(self) -> str:
        """Return the sum of the scale's ends, from which an answer is subtracted to reverse it."""
        return written_number(round(sum(self.ends or ()), 12))

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        """Return the step as it is, since its formula holds no typed value, date or id."""
        return self

    def label(self, title: Callable[[str], str] = str) -> str:
        return f"Score {title(self.name)}"

    def description(self) -> str:
        return f"{self.name}: the mean of {self.listed_items()}"

    def methods_clause(self) -> str:
        return (
            f"the scale score {self.name} was computed, in rows with at least half of its items, "
            f"as the mean of {self.listed_items(len(self.items))}"
        )

    def listed_items(self, most: int = 6) -> str:
        """Return the items in words, and say which are reversed."""
        items = join_names(self.items, most)
        if not self.reverse:
            return f"{items}, with none reversed"
        turned = join_names(self.reverse, most)
        return f"{items}, with {turned} reversed ({self._turning_sum} minus the answer)"

    def options(self) -> list[tuple[str, list[str]]]:
        signs = ("-" if item in (self.reverse or ()) else "+" for item in self.items)
        listed = (sign + written_name(item) for sign, item in zip(signs, self.items, strict=True))
        return [("--scale-score", [write_definition(self.name, ", ".join(listed))])]
