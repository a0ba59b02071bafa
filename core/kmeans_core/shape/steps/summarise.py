"""The step that makes one row for each customer, or for each value of any other column."""

from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Mapping, Sequence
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
from kmeans_core.tables.ids import IdRule


class Aggregate(Struct, frozen=True):
    """One column of a `Summarise` step, such as Spend from `sum(Quantity * Price)`."""

    name: str
    formula: str

    def added_to(self, steps: Sequence[Any]) -> list[Any]:
        """Return `steps` with this column added to the last one, which must be a `Summarise`."""
        if not (steps and steps[-1].group_key):
            raise UserError(
                f"The summary {self.name} must come straight after --per, or after another "
                "summary. In Python, give per before summary."
            )
        return [*steps[:-1], replace(steps[-1], summaries=(*steps[-1].summaries, self))]


class _IdsFlag(NamedTuple):
    """The value of --ids, which sets the id rule of the latest `Summarise` step."""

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

    flags: ClassVar[Mapping[str, Flag]] = {
        "--per": Flag(
            "COLUMN", lambda text: Summarise(text), "Make one row for each value of this column."
        ),
        "--summary": Flag(
            "NAME=FORMULA",
            lambda text: Aggregate(*parse_definition(text)),
            'A column for --per, as in "Spend=sum(Amount)". Without any, the app chooses.',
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
        return {summary.name: summary.formula for summary in self.summaries}

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        summaries = (replace(each, formula=rewrite(each.formula)) for each in self.summaries)
        return replace(self, summaries=tuple(summaries))

    def without_columns(self, names: Collection[str]) -> Self:
        return replace(self, summaries=tuple(s for s in self.summaries if s.name not in names))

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
        return [("--per", [self.per]), *rule, *columns]
