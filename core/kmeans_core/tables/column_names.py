"""Finds the column that a name means, whether a user typed the name or a model holds it."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import count
from unicodedata import normalize

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.tables.table import Table


def names_alike(name: str, names: Sequence[str]) -> list[str]:
    """Return `name` if it is among `names`, or else those that differ only in case or spaces."""
    if name in names:
        return [name]
    key = name_key(name)
    return [other for other in names if name_key(other) == key]


def name_key(name: str) -> str:
    """Return a name without case, spaces, or the ' that an export puts before "-5 km"."""
    return "".join(normalize("NFKC", name).casefold().split()).lstrip("'")


def find_column(table: Table, name: str) -> str:
    """Return the table's own spelling of a column name that a user typed."""
    return name_among(str(name), [column.name for column in table.columns], table.name)


def name_among(name: str, names: Sequence[str], table_name: str) -> str:
    """Return the one of `names` that a typed `name` means, or raise an error with a hint."""
    alike = names_alike(name, names)
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(name, names)
    hint = (
        f"Did you mean {join_names(close, last='or')}?"
        if close
        else f"It has {join_names(names, 12)}."
    )
    if "," in name and name.split(",")[0] in names:
        hint = "Give each name apart, with spaces between them on the command line."
    raise UserError(f'{table_name} has no column "{name}". {hint}')


def find_columns(table: Table, wanted: Sequence[str], needed_by: str) -> dict[str, str]:
    """Return the table's own spelling of each wanted column name, using no column twice."""
    names = [column.name for column in table.columns]
    found = {name: name for name in set(wanted).intersection(names)}
    spare = [name for name in names if name not in found]
    for name in (name for name in wanted if name not in found):
        # An export to SPSS or Stata renames a column such as "Unit price" but keeps that name as
        # its label, so match labels too.
        described = (c.name for c in table.columns if c.style.description == name)
        alike = names_alike(name, spare) or [each for each in described if each in spare]
        if len(alike) > 1:
            raise UserError(
                f"{table.name} has {join_names(alike)}, and each could be {needed_by}'s {name}. "
                f"Rename the right one to {name}."
            )
        if alike:
            found[name] = alike[0]
            spare.remove(alike[0])
    if missing := [name for name in wanted if name not in found]:
        close = get_close_matches(missing[0], spare, 1)
        hint = f" Is {close[0]} the same as {missing[0]}?" if close else ""
        noun, them = ("column", "it") if len(missing) == 1 else ("columns", "them")
        raise UserError(
            f"{table.name} lacks the {noun} {join_names(missing, 20)}, which {needed_by} needs. "
            f"Add or rename {them}.{hint}"
        )
    return found


def free_name(wanted: str, taken: Sequence[str]) -> str:
    """Return a column name that is not taken, by adding " 2", " 3" and so on if needed."""
    tries = (wanted if number == 1 else f"{wanted} {number}" for number in count(1))
    return next(name for name in tries if not names_alike(name, taken))
