"""The step that adds a column from a formula."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Self

from msgspec.structs import replace

from kmeans_core.shape.steps.base import BaseStep, Flag, parse_definition, write_definition


class Compute(BaseStep, frozen=True, tag="compute"):
    """Adds the column `name`, which holds the value of `formula` in each row."""

    name: str
    formula: str

    flags: ClassVar[Mapping[str, Flag]] = {
        "--add": Flag(
            "NAME=FORMULA",
            lambda text: Compute(*parse_definition(text)),
            'Add a column, as in "Sum=Quantity * Price".',
        )
    }

    def column_formulas(self) -> dict[str, str]:
        return {self.name: self.formula}

    def map_formulas(self, rewrite: Callable[[str], str]) -> Self:
        return replace(self, formula=rewrite(self.formula))

    def label(self, title: Callable[[str], str] = str) -> str:
        return f"Add {title(self.name)}"

    def description(self) -> str:
        return self.details()[0]

    def methods_clause(self) -> str:
        return f"the column {self.description()} was added"

    def options(self) -> list[tuple[str, list[str]]]:
        return [("--add", [write_definition(self.name, self.formula)])]
