"""The setting that holds the shape steps, and their options and keywords."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping
from typing import Any, cast, get_args

from msgspec import structs

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.recipe.setting import CommandOption, Setting, several
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Step, Summarise
from kmeans_core.shape.words import step_details, step_words, steps_sentence
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Table

_NAMED = re.compile(r"\s*(?:\[((?:[^\]]|\]\])*)\]\s*|([^=]*))=(.*)", re.DOTALL)


def _named(kind: Callable[[str, str], Any]) -> Callable[[str], Any]:
    def read(words: str) -> Any:
        if not (found := _NAMED.fullmatch(words)):
            raise ArgumentTypeError(f'"{shortened(words)}" is not NAME=FORMULA')
        name = found[2] if found[1] is None else found[1].replace("]]", "]")
        return kind(name.strip(), found[3].strip())

    return read


def id_rule(word: str) -> IdRule:
    """Return the rule that a user typed."""
    for rule in get_args(IdRule):
        if word == rule:
            return cast(IdRule, rule)
    raise ArgumentTypeError(f'"{shortened(word)}" is none of {", ".join(get_args(IdRule))}')


# Each flag's value, the function that reads it, and its help.
_FLAGS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "--where": ("CONDITION", Filter, 'Keep the rows that meet this, as in "Age >= 18".'),
    "--add": ("NAME=FORMULA", _named(Compute), 'Add a column, as in "Sum=Quantity * Price".'),
    "--per": ("COLUMN", Summarise, "Make one row for each value of this column."),
    "--summary": (
        "NAME=FORMULA",
        _named(Aggregate),
        'A column for --per, as in "Spend=sum(Amount)". Without any, the app chooses.',
    ),
    "--ids": (
        "RULE",
        id_rule,
        "When two ids of --per are the same: exact, number (007 is 7) or loose (any case).",
    ),
}


class Steps(Setting):
    def words(self, value: Any) -> str:
        def said(step: Step) -> str:
            if isinstance(step, Summarise):
                rule = ["ids in any spelling"] if step.ids == "loose" else []
                return f"{step_words(step)} ({'; '.join([*rule, *step_details(step)])})"
            return step_words(step) if isinstance(step, Filter) else step_details(step)[0]

        return " › ".join(map(said, value)) or "none"

    def sentence(self, value: Any) -> str:
        return steps_sentence(value)

    def options(self, value: Any) -> list[CommandOption]:
        options: list[CommandOption] = []
        for step in value:
            if isinstance(step, Filter):
                options.append(("--where", [step.condition]))
            elif isinstance(step, Compute):
                options.append(("--add", [_as_typed(step)]))
            else:
                options.append(("--per", [step.per]))
                options += [("--ids", [step.ids])] if step.ids else []
                options += [("--summary", [_as_typed(summary)]) for summary in step.summaries]
        return options

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {
            flag: {"help": about, "action": "append", "metavar": like, "type": read}
            for flag, (like, read, about) in _FLAGS.items()
        }

    def from_keyword(self, flag: str, given: Any, earlier: Any) -> Any:
        """Takes one text or several, and for `add` and `summary` a dictionary too."""
        if isinstance(given, Mapping):
            given = [f"{written_name(str(name))}={formula}" for name, formula in given.items()]
        try:
            return (*earlier, *(_FLAGS[flag][1](str(item)) for item in several(given)))
        except ArgumentTypeError as error:
            raise UserError(f"{error}.") from None

    def for_table(self, value: Any, table: Table) -> Any:
        """Return the steps, in which each summary and rule has joined the `--per` before it."""
        steps: list[Step] = []
        for item in value:
            if isinstance(item, str):
                places = [i for i, step in enumerate(steps) if isinstance(step, Summarise)]
                if not places:
                    raise UserError("--ids must come after --per. In Python, give per before ids.")
                steps[places[-1]] = structs.replace(steps[places[-1]], ids=item)
            elif not isinstance(item, Aggregate):
                steps.append(item)
            elif steps and isinstance(last := steps[-1], Summarise):
                steps[-1] = structs.replace(last, summaries=(*last.summaries, item))
            else:
                raise UserError(
                    f"The summary {item.name} must come straight after --per, or after another "
                    "summary. In Python, give per before summary."
                )
        return tuple(steps)


def _as_typed(column: Compute | Aggregate) -> str:
    is_plain = "=" not in column.name and not column.name.startswith("[")
    return f"{column.name if is_plain else written_name(column.name)}={column.formula}"
