"""The step that keeps some rows."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Self

from msgspec.structs import replace

from kmeans_core.base.wording import shortened
from kmeans_core.shape.formula.words import condition_words
from kmeans_core.shape.selection import Selection, selection_in
from kmeans_core.shape.steps.base import BaseStep, Flag


class Filter(BaseStep, frozen=True, tag="filter"):
    """Keeps the rows for which `condition` holds. The condition may be a list of selected rows."""

    condition: str

    drops_rows: ClassVar[bool] = True
    flags: ClassVar[Mapping[str, Flag]] = {
        "--where": Flag(
            "CONDITION",
            lambda text: Filter(text),
            'Keep the rows that meet this, as in "Age >= 18".',
        )
    }

    @property
    def selection(self) -> Selection | None:
        return selection_in(self.condition)

    def formulas(self) -> list[str]:
        return [] if self.selection else [self.condition]

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        return self if self.selection else replace(self, condition=rewrite(self.condition))

    def label(self, title: Callable[[str], str] = str) -> str:
        if selection := self.selection:
            return "Only the selected rows" if selection.keep else "Without the selected rows"
        return condition_words(self.condition, title=title)

    def details(self) -> list[str]:
        return [formula.strip() for formula in self.formulas()]

    def methods_clause(self) -> str:
        if selection := self.selection:
            return f"rows that the analyst selected were {'kept' if selection.keep else 'left out'}"
        return f"rows were kept where {condition_words(self.condition, in_full=True)}"

    def options(self) -> list[tuple[str, list[str]]]:
        return [("--where", [self.condition])]

    def why_left_out(self) -> str:
        """Return the note that an export gives each row that this filter removes."""
        if selection := self.selection:
            return f"Left out: {'not among the selected rows' if selection.keep else 'set aside'}"
        return f"Left out: does not meet “{shortened(self.label(), 120)}”"
