"""Pivots within a grouping step: makes a column for each value of another column."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple, Self, get_args

from msgspec import Struct
from msgspec.structs import replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural, shortened
from kmeans_core.shape.formula.syntax import Part, parse, parts_in
from kmeans_core.shape.formula.tokens import FormulaError, tokens_of, written_name

Empty = Literal["zero", "gap"]

NEW_VALUES = "spread-new-values"  # the name of the notice about values that have no column
MAX_VALUES = 400  # the most columns that one pivot may make, enough for the days of a year
_NAMED_VALUES = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
}
_QUOTED = r"""\[(?:[^\]]|\]\])*+\]|'[^']*+'|"[^"]*+\""""
# Splits COLUMN=FORMULA at the first "=" that is outside quotation marks and brackets, and not part
# of <= or >=.
_TWO_SIDES = re.compile(rf"((?:{_QUOTED}|[<>]=|[^=])*+)=(.*)", re.DOTALL)


class Spread(Struct, frozen=True):
    """One summary, worked out apart for each value of a column, as in a pivot table."""

    across: str  # the column or formula, such as month(Date), whose values each get a column
    formula: str
    # Each value that gets a column, as a formula writes it. If empty, the app lists all it finds.
    values: tuple[str, ...] = ()
    # The cell for an id that has no rows with a value. If None, the app chooses.
    empty: Empty | None = None

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        """Return the steps with this pivot added to the last one, which must group rows."""
        if not (steps and steps[-1].group_key):
            raise UserError("--spread must come after --per. In Python, give per before spread.")
        return [*steps[:-1], replace(steps[-1], spreads=(*steps[-1].spreads, self))]

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        values = tuple(map(rewrite, self.values))
        across, formula = rewrite(self.across), rewrite(self.formula)
        return replace(self, across=across, formula=formula, values=values)

    @property
    def subject(self) -> str:
        """Return the formula that is pivoted on, in parentheses if a comparison would need them."""
        is_simple = re.fullmatch(rf"(?:{_QUOTED})|\w+(\((?:{_QUOTED}|[^()])*+\))?", self.across)
        return self.across if is_simple or _is_enclosed(self.across) else f"({self.across})"

    @property
    def is_total(self) -> bool:
        """Return whether the formula is a sum, or a sum's share."""
        return self._calls("sum", "sum_once")

    @property
    def is_count(self) -> bool:
        """Return whether the formula is a count, or a count's share."""
        return self._calls("count", "distinct")

    def _calls(self, *functions: str) -> bool:
        whole = parse(self.formula)
        part = whole.arguments[0] if is_share(whole) else whole
        return part.kind == "call" and part.value in functions

    def columns(self) -> list[tuple[str, str]]:
        """Return the name and the formula of each value's column."""
        if not self.values:
            return []
        template = "ifblank({}, 0)" if self.empty == "zero" else "{}"
        measure, formula = self._measure(), self.formula.strip().lstrip("= ")
        return [
            (
                f"{measure} {self._label(value)}",
                template.format(f"among({formula}, {self.subject} = {value})"),
            )
            for value in self.values
        ]

    def unlisted_test(self) -> str:
        """Return the condition that a row has a value for which the pivot has no column."""
        return f"{self.subject} not in ({', '.join(self.values)}, blank())"

    def details(self) -> str:
        return f"{self.formula} {self.coverage()}"

    def coverage(self) -> str:
        """Return words on how many columns the pivot makes, and on what fills an empty cell."""
        empty = "0" if self.empty == "zero" else "a gap"
        values = f"{plural(len(self.values), 'value')} of {self.across}"
        return f"for each of {values}, with {empty} where there are no rows"

    def options(self) -> list[tuple[str, list[str]]]:
        left = f"{self.subject} in ({', '.join(self.values)})" if self.values else self.across
        empty = [("--spread-empty", [str(self.empty)])] if self.empty else []
        return [("--spread", [f"{left}={self.formula}"]), *empty]

    def _measure(self) -> str:
        """Return the words that start each of a pivot's column names, such as "Mean weight"."""
        whole = parse(self.formula)
        if is_share(whole):
            return "Share"
        if whole.kind != "call" or not whole.value.isidentifier():
            return "Value"
        if not whole.arguments:
            return "Rows"
        function = whole.value.replace("_", " ").capitalize()
        value, is_sum = whole.arguments[0], whole.value in ("sum", "sum_once")
        value = value.arguments[1] if value.is_conditional else value
        if value.kind != "name":
            return "Total" if is_sum else function
        return value.value if is_sum else f"{function} {value.value}"

    def _label(self, value: str) -> str:
        """Return the end of a column's name, such as "Coffee", "Jan" or "at Time 2"."""
        across, part = parse(self.across), next(parts_in(value))
        if part.kind == "text":
            return part.value
        names = _NAMED_VALUES.get(across.value, ()) if across.kind == "call" else ()
        if value in map(str, range(1, len(names) + 1)):
            return names[int(value) - 1]
        if across.kind == "name":
            return f"at {across.value} {value}"
        return (
            f"{across.value} {value}" if across.value in ("week", "day", "hour") else f"at {value}"
        )


def _is_enclosed(formula: str) -> bool:
    """Return whether one pair of parentheses goes round the whole formula."""
    depths = [*accumulate({"(": 1, ")": -1}.get(token.key, 0) for token in tokens_of(formula)[:-1])]
    return len(depths) > 1 and all(depths[:-1])


def is_share(whole: Part) -> bool:
    """Return whether a formula is a share: it divides by a figure over all of a group's rows."""
    if (whole.kind, whole.value) != ("call", "/"):
        return False
    return whole.arguments[1].kind == "name" or whole.arguments[1].value == "overall"


def parse_spread(text: str) -> Spread:
    """Read COLUMN=FORMULA, whose left side may list its values: Time in (0, 2)=mean(weight)."""
    sides = _TWO_SIDES.fullmatch(text)
    if not sides or not (across := sides[1].strip()) or not (formula := sides[2].strip()):
        raise ArgumentTypeError(f'"{shortened(text)}" is not COLUMN=FORMULA')
    try:
        whole = parse(across)
    except FormulaError as error:
        if re.match(r"\w+\(|\[", across):
            raise ArgumentTypeError(str(error).rstrip(".")) from None
        # Text that is no formula is taken as a column's name with spaces or signs.
        return Spread(written_name(across), formula)
    if whole.kind == "name":
        return Spread(written_name(whole.value), formula)
    if (whole.kind, whole.value) != ("call", "in"):
        return Spread(across, formula)
    subject, *values = (across[part.start : part.end] for part in whole.arguments)
    return Spread(subject, formula, tuple(values))


def spreads_from_python(given: Any) -> list[Any]:
    """Read the keyword `spread`: one text, a list of them, or a dictionary of formulas."""
    if isinstance(given, dict):
        given = [f"{across}={formula}" for across, formula in given.items()]
    try:
        return [parse_spread(text) for text in ([given] if isinstance(given, str) else given)]
    except ArgumentTypeError as error:
        raise UserError(f"{error}.") from None


class EmptyFlag(NamedTuple):
    """The value of --spread-empty, which says what fills the empty cells of the latest pivot."""

    empty: Any

    @classmethod
    def parse(cls, word: str) -> Self:
        if word not in get_args(Empty):
            raise ArgumentTypeError(f'"{shortened(word)}" is neither zero nor gap')
        return cls(word)

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        if not (steps and steps[-1].group_key and steps[-1].spreads):
            raise UserError("--spread-empty must come after --spread.")
        *earlier, last = steps[-1].spreads
        return [
            *steps[:-1],
            replace(steps[-1], spreads=(*earlier, replace(last, empty=self.empty))),
        ]
