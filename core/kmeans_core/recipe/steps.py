"""The setting that lists the steps run before clustering, such as filters and summaries."""

from argparse import ArgumentTypeError
from collections.abc import Mapping
from typing import Any, get_args

from kmeans_core.base.notices import UserError
from kmeans_core.recipe.setting import CommandOption, Setting, several
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.steps import Step
from kmeans_core.shape.steps.base import Flag
from kmeans_core.tables.table import Table

_FLAGS: dict[str, Flag] = {
    name: flag for kind in get_args(Step) for name, flag in kind.flags.items()
}
# The Python keywords that add to a recipe's steps.
STEP_KEYWORDS = ("steps", *(name.removeprefix("--").replace("-", "_") for name in _FLAGS))


class Steps(Setting):
    def words(self, value: Any) -> str:
        return " › ".join(step.description() for step in value) or "none"

    def sentence(self, value: Any) -> str:
        clauses = "; then ".join(step.methods_clause() for step in value)
        return f"Before clustering, {clauses}." if value else ""

    def options(self, value: Any) -> list[CommandOption]:
        return [option for step in value for option in step.options()]

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"help": f.help, "metavar": f.metavar, "type": f.parse}
            | ({"action": "extend", "nargs": "+"} if f.takes_several else {"action": "append"})
            for name, f in _FLAGS.items()
        }

    def from_keyword(self, flag: str, given: Any, earlier: Any) -> Any:
        """Parse steps from a Python keyword: a text, a list of texts, or formulas by name."""
        if from_python := _FLAGS[flag].from_python:
            return (*earlier, *from_python(given))
        if isinstance(given, Mapping):
            given = [f"{written_name(str(name))}={formula}" for name, formula in given.items()]
        try:
            return (*earlier, *(_FLAGS[flag].parse(str(item)) for item in several(given)))
        except ArgumentTypeError as error:
            raise UserError(f"{error}.") from None

    def for_table(self, value: Any, table: Table) -> Any:
        """Assemble the steps from command-line flags. Some, like --summary, extend a step."""
        steps: list[Step] = []
        for item in value:
            steps = item.added_to(steps)
        return tuple(steps)
