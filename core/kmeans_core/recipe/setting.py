"""The kinds of setting. Each says how it is checked, put in words and given as an option.

To add a setting, add a field to `Recipe` with one of these as its metadata. Its control, its
option, its Python keyword, its line in reports and its key in projects all follow. Its default must
do what the program did before it existed, since older projects take that default.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names, plural
from kmeans_core.tables.column_names import find_column
from kmeans_core.tables.table import Table

# A flag of the command line, and the words that follow it.
CommandOption = tuple[str, Sequence[str]]


def several(values: Any) -> Iterable[Any]:
    """Return a single string or number as a list of one, and any other value as it is."""
    return [values] if isinstance(values, str | int | float) else values


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Declares one setting of a run: its check, its wording and its command-line flags."""

    title: str  # the setting's name in reports, in Undo and for screen readers
    flag: str
    about: str  # the control's tooltip and the option's help
    label: str = ""  # the text beside the setting's control; without it, no control is made
    place: Literal["basic", "advanced"] = "advanced"

    def check(self, value: Any) -> None:
        """Raise `UserError` for a value that the setting cannot take."""

    def canonical(self, value: Any) -> Any:
        """Return the standard form of a setting's value, which users can give in several ways."""
        return value

    def words(self, value: Any) -> str:
        """Return the value in a few words, for a table of settings."""
        return "none" if value is None else str(value)

    def tip(self, value: Any) -> str:
        return self.about

    def sentence(self, value: Any) -> str:
        """Return a sentence for the report's methods, or "" if there is nothing to say."""
        return ""

    def options(self, value: Any) -> list[CommandOption]:
        """Return the flags and arguments that give this value on the command line."""
        return [] if value is None else [(self.flag, [str(value)])]

    def arguments(self) -> dict[str, dict[str, Any]]:
        """Return the keyword arguments of `argparse`'s `add_argument` for each flag."""
        return {self.flag: {"help": self.about}}

    def from_arguments(self, given: Any) -> Any:
        """Convert what `argparse` collected to the setting's value."""
        return given

    def from_keyword(self, flag: str, given: Any, earlier: Any) -> Any:
        """Convert a Python keyword's argument to the setting's value, given the value so far."""
        return self.from_arguments(given)

    def for_table(self, value: Any, table: Table) -> Any:
        """Return a user's value for a setting as it is stored: in tuples, with exact names."""
        return value


@dataclass(frozen=True)
class SettingChoice:
    title: str
    when_to_use: str
    sentence: str = ""  # how the report's paragraph on methods states this choice
    # The window's words for the choice, where `title` is a term that an analyst may not know.
    everyday_title: str = ""


@dataclass(frozen=True, kw_only=True)
class ChoiceSetting(Setting):
    choices: Mapping[str, SettingChoice] = field(default_factory=dict)
    # Other accepted words for the choices.
    synonyms: Mapping[str, str] = field(default_factory=dict)

    def canonical(self, value: Any) -> Any:
        return self.synonyms.get(value, value)

    @property
    def titles(self) -> dict[str, str]:
        """Return the text that the window shows for each choice. Reports use `words`."""
        return {key: choice.everyday_title or choice.title for key, choice in self.choices.items()}

    @property
    def tips(self) -> dict[str, str]:
        return {
            key: choice.when_to_use
            + f" Standard term: {choice.title}." * bool(choice.everyday_title)
            for key, choice in self.choices.items()
        }

    def tip(self, value: Any) -> str:
        return self.tips[value]

    def check(self, value: Any) -> None:
        if value not in self.choices:
            known = ", ".join(self.choices)
            raise UserError(f'"{value}" is no choice for {self.flag[2:]}. Choose from {known}.')

    def words(self, value: Any) -> str:
        return self.choices[value].title

    def sentence(self, value: Any) -> str:
        return self.choices[value].sentence

    def arguments(self) -> dict[str, dict[str, Any]]:
        words = [*self.choices, *self.synonyms]
        return {self.flag: {"help": self.about, "choices": words, "type": str.lower}}


@dataclass(frozen=True, kw_only=True)
class WholeNumber(Setting):
    least: int
    most: int
    when_none: str = ""  # the words that stand for None, if the setting allows None

    def check(self, value: Any) -> None:
        if value is None and self.when_none:
            return
        name = f"The {self.title.lower()}"
        if not isinstance(value, Integral):
            raise UserError(f"{name} is {value!r}. Give a whole number.")
        if not self.least <= int(value) <= self.most:
            raise UserError(f"{name} is {value:,}. Choose from {self.least} to {self.most:,}.")

    def words(self, value: Any) -> str:
        return self.when_none if value is None else str(value)

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {self.flag: {"help": self.about, "type": int, "metavar": "N"}}


class RowNumbers(Setting):
    """A setting that lists rows. They are stored counted from 0, and users count from 1."""

    def words(self, value: Any) -> str:
        return f"{len(value):,}"

    def sentence(self, value: Any) -> str:
        return f"The analyst set {plural(len(value), 'row')} aside." if value else ""

    def options(self, value: Any) -> list[CommandOption]:
        return [(self.flag, [str(row + 1) for row in value])] if value else []

    def arguments(self) -> dict[str, dict[str, Any]]:
        several = {"nargs": "+", "action": "extend", "type": int, "metavar": "ROW"}
        return {self.flag: {"help": self.about, **several}}

    def from_arguments(self, given: Any) -> Any:
        return [row - 1 for row in given]

    def for_table(self, value: Any, table: Table) -> Any:
        rows = tuple(sorted({*map(int, value)}))
        if not all(0 <= row < table.n_rows for row in rows):
            raise UserError(f"A row to set aside is not among the table's {table.n_rows:,} rows.")
        return rows


@dataclass(frozen=True, kw_only=True)
class OneColumn(Setting):
    says: str = ""  # the sentence that states the setting, with {} for the column's name

    def sentence(self, value: Any) -> str:
        return self.says.format(value) if value else ""

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {self.flag: {"help": self.about, "metavar": "COLUMN"}}

    def for_table(self, value: Any, table: Table) -> Any:
        return find_column(table, value)


class ColumnSets(Setting):
    """A setting that holds several lists of columns, one for each use of its flag."""

    def words(self, value: Any) -> str:
        return "; ".join(join_names(names, len(names)) for names in value) or "none"

    def options(self, value: Any) -> list[CommandOption]:
        return [(self.flag, names) for names in value]

    def for_table(self, value: Any, table: Table) -> Any:
        sets = (tuple(find_column(table, name) for name in names) for names in value if names)
        return tuple(dict.fromkeys(sets))  # a set that is given twice counts once

    def arguments(self) -> dict[str, dict[str, Any]]:
        return {
            self.flag: {"help": self.about, "nargs": "*", "action": "append", "metavar": "NAME"}
        }


class SeriesSets(ColumnSets):
    """A setting that lists series of columns, each described by its ends, as in "Jan to Dec"."""

    def words(self, value: Any) -> str:
        return "; ".join(f"{names[0]} to {names[-1]}" for names in value) or "none"
