"""The step that turns several ticked answers in one cell into a flag for each option."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Mapping
from typing import ClassVar, Self

from msgspec.structs import replace

from kmeans_core.base.wording import join_names, plural
from kmeans_core.shape.formula.syntax import parse
from kmeans_core.shape.formula.tokens import FormulaError, tokens_of, written_name, written_text
from kmeans_core.shape.steps.base import (
    BaseStep,
    Flag,
    Recoding,
    parse_definition,
    write_definition,
)
from kmeans_core.tables.column_names import free_name

# The most characters of the option, and of the question, in a new column's name. Both together must
# stay within 200.
_LONGEST_PART = 90


def _parse(text: str) -> "Ticks":
    """Parse a column's name, which may be followed by =, a quoted separator and any options."""
    if "=" not in text or not text.rstrip().endswith(("'", '"')):
        return Ticks(text.strip())
    column, listed = parse_definition(text)
    try:
        separator, *options = (token.value for token in tokens_of(listed) if token.kind == "text")
    except (FormulaError, ValueError):
        raise ArgumentTypeError("Write it as in: Reads=';' 'Novels' 'Plays'") from None
    return Ticks(column, separator, tuple(options))


class Ticks(BaseStep, frozen=True, tag="ticks"):
    """Adds a column of 1 and 0 for each of the `answers` that the cells of `column` list."""

    column: str
    # The mark between answers; if it is empty, the app finds it and the answers.
    separator: str = ""
    answers: tuple[str, ...] = ()

    recoding: ClassVar[Recoding | None] = "flag"
    flags: ClassVar[Mapping[str, Flag]] = {
        "--ticks": Flag(
            "COLUMN", _parse, "Add a flag for each ticked answer that the column's cells list."
        )
    }

    def column_formulas(self) -> dict[str, str]:
        formulas: dict[str, str] = {}
        # Put the option before the question in a column's name, so that narrow lists and short
        # labels show it.
        question = re.sub(r"\(.*?\)|[()]", "", self.column).strip("?: ")[:_LONGEST_PART]
        for option in self.answers:
            name = " ".join(f"{option[:_LONGEST_PART]} ({question})".split())
            name = "".join(filter(str.isprintable, name))
            formulas[free_name(name, [*formulas])] = (
                f"has_option({written_name(self.column)}, {written_text(option)}, "
                f"{written_text(self.separator)})"
            )
        return formulas

    def columns_named(self) -> set[str]:
        return {self.column}

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        """Return the step with the ticked options that its formulas name once rewritten."""
        calls = (parse(rewrite(formula)) for formula in self.formulas())
        return replace(self, answers=tuple(call.arguments[1].value for call in calls))

    def without_columns(self, names: Collection[str]) -> Self | None:
        flags = zip(self.column_formulas(), self.answers, strict=True)
        answers = tuple(option for name, option in flags if name not in names)
        return replace(self, answers=answers) if answers else None

    def label(self, title: Callable[[str], str] = str) -> str:
        return f"Flags from {title(self.column)}"

    def description(self) -> str:
        return f"A flag for each option of {self.column}"

    def details(self) -> list[str]:
        return [f"{self.description()}: {join_names(self.answers, 12)}"]

    def methods_clause(self) -> str:
        count = plural(len(self.answers), "binary indicator")
        return f"the multiple-response item {self.column} was coded as {count}"

    def options(self) -> list[tuple[str, list[str]]]:
        listed = " ".join(map(written_text, (self.separator, *self.answers)))
        return [("--ticks", [write_definition(self.column, listed)])]
