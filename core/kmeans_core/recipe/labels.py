"""The setting that gives columns short labels, which charts and reports show for their names."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.recipe.setting import CommandOption, Setting, several
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.table import Table

LONGEST_LABEL = 60


class Labels(Setting):
    """A setting whose value is pairs of a column's name and its short label."""

    def words(self, value: Any) -> str:
        return join_names([f"{label} for {name}" for name, label in value], len(value)) or "none"

    def options(self, value: Any) -> list[CommandOption]:
        return [(self.flag, pair) for pair in value]

    def arguments(self) -> dict[str, dict[str, Any]]:
        pairs = {"nargs": 2, "action": "append", "metavar": ("NAME", "LABEL")}
        return {self.flag: {"help": self.about, **pairs}}

    def for_table(self, value: Any, table: Table) -> Any:
        """Return the user's short labels for columns, checked. Later ones win; "" removes one."""
        pairs = value.items() if isinstance(value, Mapping) else several(value)
        given = {find_column(table, name): " ".join(str(label).split()) for name, label in pairs}
        labels = {name: label for name, label in given.items() if label}
        uses = Counter(labels.get(column.name, column.name).casefold() for column in table.columns)
        for label in labels.values():
            if len(label) > LONGEST_LABEL and label not in labels:
                raise UserError(
                    f"“{shortened(label)}” is too long. Use {LONGEST_LABEL} characters."
                )
            if uses[label.casefold()] > 1:
                raise UserError(f"Another column is called {label}. Choose another label.")
        return tuple(labels.items())
