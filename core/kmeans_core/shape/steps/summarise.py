"""The step that makes one row for each customer, or for each value of any other column."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, Self, cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.steps.base import (
    BaseStep,
    Flag,
    GroupKey,
    parse_definition,
    write_definition,
)
from kmeans_core.shape.steps.spread import EmptyFlag, Spread, parse_spread, spreads_from_python
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.ids import IdRule

_LONGEST_STEM = 190  # the most characters in a pivot column's name, leaving room for a number


class Aggregate(Struct, frozen=True):
    """One column of a `Summarise` step, such as Spend from `sum(Quantity * Price)`."""

    name: str
    formula: str

    @property
    def is_trait(self) -> bool:
        """Return whether this copies a value that all of an id's rows share, like a country."""
        return self.formula.startswith("only(")

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        """Return `steps` with this column added to the last one, which must be a `Summarise`."""
        if not (steps and steps[-1].group_key):
            raise UserError(
                f"The summary {self.name} must come straight after --per, or after another "
                "summary. In Python, give per before summary."
            )
        return [*steps[:-1], replace(steps[-1], summaries=(*steps[-1].summaries, self))]


class _IdsFlag(NamedTuple):
    """The value of --ids, which says when two ids are the same in the latest grouping step."""

    rule: IdRule

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        places = [place for place, step in enumerate(steps) if step.group_key]
        if not places:
            raise UserError("--ids must come after --per. In Python, give per before ids.")
        last = places[-1]
        return [*steps[:last], replace(steps[last], ids=self.rule), *steps[last + 1 :]]


def id_rule(word: str) -> IdRule:
    """Return a typed word as an id rule, or raise `ArgumentTypeError` if it is none."""
    if word not in get_args(IdRule):
        raise ArgumentTypeError(f'"{shortened(word)}" is none of {", ".join(get_args(IdRule))}')
    return cast(IdRule, word)


class Summarise(BaseStep, frozen=True, tag="summarise"):
    """Makes one row for each value of the column `per`, like SQL's GROUP BY."""

    per: str
    # The summaries to compute. If empty, the app fills in the ones that it suggests.
    summaries: tuple[Aggregate, ...] = ()
    ids: IdRule | None = None  # how ids are compared; if None, the app chooses from the values
    spreads: tuple[Spread, ...] = ()  # the pivots, whose columns come after the summaries

    flags: ClassVar[Mapping[str, Flag]] = {
        "--per": Flag(
            "COLUMN", lambda text: Summarise(text), "Make one row for each value of this column."
        ),
        "--summary": Flag(
            "NAME=FORMULA",
            lambda text: Aggregate(*parse_definition(text)),
            'A column for --per, as in "Spend=sum(Amount)". Without any, the app chooses.',
        ),
        "--spread": Flag(
            "COLUMN=FORMULA",
            parse_spread,
            'For --per, a column for each value of COLUMN, as in "month(Date)=sum(Sales)".',
            from_python=spreads_from_python,
        ),
        "--spread-empty": Flag(
            "zero|gap", EmptyFlag.parse, "What --spread gives an id that has no rows for a value."
        ),
        "--ids": Flag(
            "RULE",
            lambda text: _IdsFlag(id_rule(text)),
            "When two ids of --per are the same: exact, number (007 is 7) or loose (any case).",
        ),
    }

    @property
    def group_key(self) -> GroupKey:
        return GroupKey(self.per, self.ids)

    def column_formulas(self) -> dict[str, str]:
        columns = (*self.summaries, *(each for made in spread_columns(self) for each in made))
        return {column.name: column.formula for column in columns}

    def formulas(self) -> list[str]:
        unlisted = (spread for spread in self.spreads if not spread.values)
        return [*super().formulas(), *(f for each in unlisted for f in (each.across, each.formula))]

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        summaries = (replace(each, formula=rewrite(each.formula)) for each in self.summaries)
        spreads = (spread.map_formulas(rewrite) for spread in self.spreads)
        return replace(self, summaries=tuple(summaries), spreads=tuple(spreads))

    def without_columns(self, names: Collection[str]) -> Self:
        summaries, spreads = (s for s in self.summaries if s.name not in names), []
        for spread, made in zip(self.spreads, spread_columns(self), strict=True):
            pairs = zip(spread.values, made, strict=True)
            if values := tuple(value for value, column in pairs if column.name not in names):
                spreads.append(replace(spread, values=values))
        return replace(self, summaries=tuple(summaries), spreads=tuple(spreads))

    def details(self) -> list[str]:
        own = BaseStep.details(replace(self, spreads=()))
        return [*own, *(spread.details() for spread in self.spreads)]

    def columns_named(self) -> set[str]:
        return {self.per, *super().columns_named()}

    def label(self, title: Callable[[str], str] = str) -> str:
        return f"One row per {title(self.per)}"

    def description(self) -> str:
        rule = ["ids in any spelling"] if self.ids == "loose" else []
        return f"{self.label()} ({'; '.join([*rule, *self.details()])})"

    def methods_clause(self) -> str:
        columns = self.details()
        return f"one row was made per {self.per}, with {join_names(columns, len(columns))}"

    def options(self) -> list[tuple[str, list[str]]]:
        rule = [("--ids", [str(self.ids)])] if self.ids else []
        columns = [("--summary", [write_definition(s.name, s.formula)]) for s in self.summaries]
        spreads = (option for spread in self.spreads for option in spread.options())
        return [("--per", [self.per]), *rule, *columns, *spreads]


@lru_cache(maxsize=32)
def spread_columns(step: Summarise) -> tuple[tuple[Aggregate, ...], ...]:
    """Return the columns of each of the step's pivots, under names that no other column has."""
    taken, found = [step.per, *(summary.name for summary in step.summaries)], []
    for spread in step.spreads:
        made = []
        for name, formula in spread.columns():
            printable = "".join(letter if letter.isprintable() else " " for letter in name)
            taken.append(free_name(" ".join(printable[:_LONGEST_STEM].split()), taken))
            made.append(Aggregate(taken[-1], formula))
        found.append(tuple(made))
    return tuple(found)
