"""Defines the base class of all steps, and their command-line flags."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

from msgspec import Struct

from kmeans_core.base.wording import shortened
from kmeans_core.shape.formula.syntax import Part, names_in, parts_in
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.selection import Selection
from kmeans_core.tables.column_names import names_alike
from kmeans_core.tables.ids import IdRule

if TYPE_CHECKING:
    from kmeans_core.shape.steps.join import Join

_NAME_AND_FORMULA = re.compile(r"\s*(?:\[((?:[^\]]|\]\])*)\]\s*|([^=]*))=(.*)", re.DOTALL)

# The ways in which a new column can restate others.
Recoding = Literal["score", "combined", "bands", "quantiles", "flag"]
# The functions that take figures from all fitted rows. A model stores those in the calls' order.
_LEARNING_FUNCTIONS = ("zscore", "ntile")


class FlagValue(Protocol):
    """The parsed value of a command-line flag: a new step, or a detail of an earlier step."""

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        """Return the steps given so far, with this flag's step added or its detail set."""


class Flag(NamedTuple):
    """A command-line flag of a step. Without its dashes, it is also a Python keyword."""

    metavar: str
    # Reads the flag's text, and raises ArgumentTypeError if it cannot.
    parse: Callable[[str], FlagValue]
    help: str
    takes_several: bool = False  # whether several values may follow one flag
    # Converts the value of a Python keyword that is not text.
    from_python: Callable[[Any], list[FlagValue]] | None = None


class GroupKey(NamedTuple):
    """The column by which a step groups rows, and the rule for when two of its ids are the same."""

    column: str
    ids: IdRule | None


class BaseStep(Struct, frozen=True):
    """The base class of all steps. A subclass's tag and fields are its format in saved files."""

    flags: ClassVar[Mapping[str, Flag]] = {}
    drops_rows: ClassVar[bool] = False  # whether the step only removes rows, changing no others
    # How the step's new columns restate others, if they do.
    recoding: ClassVar[Recoding | None] = None

    @property
    def group_key(self) -> GroupKey | None:
        """Return the id column if the step groups rows. Only it and the new columns remain."""
        return None

    @property
    def changes_rows(self) -> bool:
        """Return whether the step removes or groups rows, as opposed to only adding columns."""
        return self.drops_rows or self.group_key is not None

    @property
    def selection(self) -> Selection | None:
        """Return the rows that the user selected by hand, if the step filters by such a list."""
        return None

    @property
    def join(self) -> "Join | None":
        """Return the step if it joins another table, whose rows must then be at hand."""
        return None

    def column_formulas(self) -> dict[str, str]:
        """Return the formula of each column that the step computes, by the column's name."""
        return {}

    def new_columns(self) -> list[str]:
        """Return the names of the columns that the step adds."""
        return list(self.column_formulas())

    def formulas(self) -> list[str]:
        """Return all the step's formulas and conditions."""
        return list(self.column_formulas().values())

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        """Return the step with `rewrite` applied to each of its `formulas`."""
        if self.formulas():
            raise NotImplementedError
        return self

    def formula_parts(self) -> Iterator[Part]:
        """Yield every node of the syntax trees of the step's formulas."""
        return (part for formula in self.formulas() for part in parts_in(formula))

    def columns_named(self) -> set[str]:
        """Return the names of the columns that the step reads, spelled as the user typed them."""
        return {name for formula in self.formulas() for name in names_in(formula)}

    def columns_resting_on(self, names: Sequence[str]) -> list[str]:
        """Return the computed columns whose formulas read one of `names`, or such a column."""
        found: list[str] = []
        for name, formula in self.column_formulas().items():
            if any(names_alike(typed, [*names, *found]) for typed in names_in(formula)):
                found.append(name)
        return found

    def without_unused(self, optional: Collection[str], needed: Collection[str]) -> Self | None:
        """Return the step without the optional computed columns that nothing needs.

        A column with `zscore` or `ntile` stays, since a model stores their figures by position.
        """
        wanted, unused = set(needed), []
        for name, formula in reversed(self.column_formulas().items()):
            is_wanted = any(names_alike(typed, [name]) for typed in wanted)
            if is_wanted or count_scales(formula) or name not in optional:
                wanted.update(names_in(formula))
            else:
                unused.append(name)
        return self.without_columns(unused) if unused else self

    def without_columns(self, names: Collection[str]) -> Self | None:
        """Return the step without some computed columns, or None if it then does nothing."""
        return self if self.changes_rows or {*self.new_columns()} - {*names} else None

    def label(self, title: Callable[[str], str] = str) -> str:
        """Return a few words for the bar of steps. `title` turns a column's name into its label."""
        raise NotImplementedError

    def details(self) -> list[str]:
        """Return the step's formulas as lines of text, for a tooltip."""
        formulas = self.column_formulas().items()
        return [f"{name} = {formula.strip().lstrip('= ')}" for name, formula in formulas]

    def description(self) -> str:
        """Return the step in one line, for a table of settings."""
        return self.label()

    def methods_clause(self) -> str:
        """Return a clause for the report's methods, such as "the column Total was added"."""
        raise NotImplementedError

    def options(self) -> list[tuple[str, list[str]]]:
        """Return the flags, each with its arguments, that repeat this step on the command line."""
        raise NotImplementedError

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        """Return `steps` with this step at the end."""
        return [*steps, self]


def count_scales(formula: str) -> int:
    """Count a formula's calls of `zscore` and `ntile`, whose statistics a model stores."""
    return sum(p.kind == "call" and p.value in _LEARNING_FUNCTIONS for p in parts_in(formula))


def parse_definition(text: str) -> tuple[str, str]:
    """Split NAME=FORMULA into its two parts. The name may be in [brackets]."""
    if not (found := _NAME_AND_FORMULA.fullmatch(text)):
        raise ArgumentTypeError(f'"{shortened(text)}" is not NAME=FORMULA')
    name = found[2] if found[1] is None else found[1].replace("]]", "]")
    return name.strip(), found[3].strip()


def write_definition(name: str, formula: str) -> str:
    """Return NAME=FORMULA in the form that `parse_definition` reads."""
    is_plain = "=" not in name and not name.startswith("[")
    return f"{name if is_plain else written_name(name)}={formula}"
