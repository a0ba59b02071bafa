"""The settings that say how figures are written: each column's format, and the word for a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, shortened
from kmeans_core.recipe.setting import CommandOption, Setting, several
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.display import FORMAT_TITLES, format_title, is_currency_sign

LONGEST_ROW_WORD = 30
# A column is taken for shares of 1 if nine in ten of its values are no larger than this. The room
# above 1 allows for shares such as 120% of a target.
_LARGEST_USUAL_SHARE = 1.5


class Formats(Setting):
    """A setting whose value is pairs of a column's name and its format, sorted by name.

    A format is a key of `FORMAT_TITLES`, or a currency's sign. Users may also say "percent".
    """

    def canonical(self, value: Any) -> Any:
        return tuple(sorted(dict(value).items()))

    def check(self, value: Any) -> None:
        for name, chosen in value:
            if chosen not in FORMAT_TITLES and not is_currency_sign(chosen):
                raise UserError(
                    f"“{shortened(chosen)}” is no format for {name}. Choose percent, currency or "
                    "number, or give a currency's sign or code, such as £ or CHF."
                )

    def words(self, value: Any) -> str:
        names: dict[str, list[str]] = {}
        for name, chosen in value:
            names.setdefault(format_title(chosen), []).append(name)
        said = (f"{title}: {join_names(own, len(own))}" for title, own in names.items())
        return "; ".join(said) or "as in the file"

    def options(self, value: Any) -> list[CommandOption]:
        pairs = [f"{name}={chosen}" for name, chosen in value]
        return [(self.flag, pairs)] if pairs else []

    def arguments(self) -> dict[str, dict[str, Any]]:
        pairs = {"nargs": "+", "action": "extend", "metavar": "NAME=FORMAT"}
        return {self.flag: {"help": self.about, **pairs}}

    def for_table(self, value: Any, table: Table) -> Any:
        """Return columns' formats from a dictionary, pairs or NAME=FORMAT texts. Later ones win."""
        given = value.items() if isinstance(value, Mapping) else map(_pair, several(value))
        columns = ((table.column(find_column(table, name)), word) for name, word in given)
        return self.canonical((c.name, stored_format(c, str(word), table)) for c, word in columns)


def stored_format(column: Column, typed: str, table: Table) -> str:
    """Return the number format to store for a word that the user typed, such as "percent".

    The values settle whether "percent" means 0.72 or 72, and the table which currency is meant.
    """
    if column.kind != "number" and not column.style.otherwise_numbers:
        raise UserError(f"{column.name} does not hold numbers, so it takes no format.")
    word = typed.strip()
    word = word.lower() if word.lower() in (*FORMAT_TITLES, "percent") else word
    if word == "percent":
        is_share = column.kind == "number" and column.suffix.strip() != "%" and _is_small(column)
        return "share" if is_share else "%"
    if word == "currency":
        own = [column.format.sign] if column.format.sign else []
        signs = {*(own or (other.format.sign for other in table.columns))} - {""}
        return signs.pop() if len(signs) == 1 else word
    return word.upper() if is_currency_sign(word.upper()) and not is_currency_sign(word) else word


class RowWord(Setting):
    """The setting that says what rows are called, such as "customers". "" leaves it to their id."""

    def canonical(self, value: Any) -> Any:
        return " ".join(str(value or "").split())

    def check(self, value: Any) -> None:
        if len(value) > LONGEST_ROW_WORD or not value.isprintable():
            raise UserError(
                f"The rows cannot be called “{shortened(value)}”. Give a plural of up to "
                f"{LONGEST_ROW_WORD} characters, such as customers."
            )

    def words(self, value: Any) -> str:
        return str(value) or "named after their id"

    def options(self, value: Any) -> list[CommandOption]:
        return super().options(value or None)

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {self.flag: {"help": self.about, "metavar": "WORD"}}


def _pair(given: Any) -> tuple[str, str]:
    if not isinstance(given, str):
        return given[0], given[1]
    name, _, word = given.rpartition("=")
    if not name:
        raise UserError(f"“{shortened(given)}” is not NAME=FORMAT, as in Discount=percent.")
    return name, word


def _is_small(column: Column) -> bool:
    sizes = np.abs(numbers_of(column))
    sizes = sizes[sizes > 0]
    return not len(sizes) or bool(np.quantile(sizes, 0.9) <= _LARGEST_USUAL_SHARE)
