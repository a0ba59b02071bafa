"""Writes a filter for what a user ticks, drags, selects or picks from a menu."""

from collections.abc import Collection, Sequence

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.base.wording import shortened
from kmeans_core.shape.formula.fields import is_percent
from kmeans_core.shape.formula.tokens import written_name, written_number, written_text
from kmeans_core.shape.selection import selection_condition
from kmeans_core.shape.steps import Filter
from kmeans_core.shape.working import ROWS_OF_DATABASE, Working
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.display import day_text

_MOST_TICKED_OF_FEW = 3  # up to this many ticked values are named, as in "is A, B or C"


def value_counts(column: Column) -> tuple[list[tuple[str, int]], int]:
    """Return each value of a column with its number of rows, and the number of blanks."""
    codes, levels = column.categories()
    blanks, *counts = np.bincount(codes + 1, minlength=len(levels) + 1).tolist()
    return list(zip(levels, counts, strict=True)), blanks


def ticked(column: Column, values: Collection[str], *, blanks: bool = False) -> Filter:
    """Return the filter that keeps the rows with one of the ticked `values`.

    If most values are ticked, it names the unticked ones instead. A value that first appears in a
    later file is then kept, as a user who unticked a few would expect.
    """
    name, chosen = written_name(column.name), set(values)
    codes, levels = column.categories()
    kept = [place for place, level in enumerate(levels) if level in chosen]
    dropped = [place for place, level in enumerate(levels) if level not in chosen]
    if not kept or not dropped:
        if bool(kept) == blanks:
            raise UserError("Untick a value to leave out." if kept else "Tick a value to keep.")
        return blank_filter(column.name, is_blank=blanks)
    has_blanks = bool((codes < 0).any())
    is_short = len(kept) <= _MOST_TICKED_OF_FEW and len(kept) <= len(dropped)
    if is_short or len(kept) < len(dropped):
        extra = f" or {name} is blank" if blanks and has_blanks else ""
        return Filter(_listed(column, kept, "=", "in") + extra)
    extra = f" and {name} is not blank" if has_blanks and not blanks else ""
    return Filter(_listed(column, dropped, "<>", "not in") + extra)


def _listed(column: Column, places: Sequence[int], one: str, several: str) -> str:
    codes, levels = column.categories()
    if column.numbers is None:
        values = [written_text(levels[place]) for place in places]
    else:
        numbers = np.empty(len(levels) + 1)
        numbers[codes] = column.numbers
        values = [_written(column, numbers[place]) for place in places]
    name = written_name(column.name)
    if len(values) == 1:
        return f"{name} {one} {values[0]}"
    return f"{name} {several} ({', '.join(values)})"


def _written(column: Column, value: float) -> str:
    """Return a number or a date of the column as it is typed in a formula."""
    if column.kind == "date":
        seconds = round(value % 1 * SECONDS_PER_DAY)
        time = f" {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else ""
        return written_text(day_text(value) + time)
    return written_number(value) + "%" * is_percent((column.prefix, column.suffix))


def in_range(column: Column, low: float | None, high: float | None) -> Filter:
    """Return the filter for values from `low` to `high`, inclusive. Dates are days since 1970."""
    name = written_name(column.name)
    if low is not None and high is not None:
        return Filter(f"{name} between {_written(column, low)} and {_written(column, high)}")
    if low is not None:
        return Filter(f"{name} >= {_written(column, low)}")
    if high is not None:
        return Filter(f"{name} <= {_written(column, high)}")
    raise UserError("Give a lowest value, a highest value or both.")


TEXT_TESTS = {
    "starts with": "Starts with",
    "does not start with": "Does not start with",
    "ends with": "Ends with",
    "contains": "Contains",
    "does not contain": "Does not contain",
}


def by_text(name: str, test: str, text: str) -> Filter:
    """Return the filter that searches a column for text. `test` is a key of `TEXT_TESTS`."""
    return Filter(f"{written_name(name)} {test} {written_text(text)}")


def blank_filter(name: str, *, is_blank: bool) -> Filter:
    return Filter(f"{written_name(name)} is {'' if is_blank else 'not '}blank")


def selected(working: Working, rows: Sequence[int] | Ints, *, keep: bool) -> Filter:
    """Return the filter that keeps, or removes, the rows that the user selected.

    It lists their row numbers in the file, so it means the same rows after an earlier step changes.
    """
    if not len(rows):
        raise UserError("Select some rows first.")
    if working.is_from_database:
        raise UserError(ROWS_OF_DATABASE)
    return Filter(selection_condition(working.sources_of(rows), keep))


def column_filters(column: Column) -> dict[str, Filter]:
    """Return a column's one-click filters by their menu labels. Each removes some rows, not all."""
    offers, numbers = {}, column.numbers
    is_amount = column.kind == "number" and not column.style.order
    if is_amount and numbers is not None and (numbers <= 0).any() and (numbers > 0).any():
        offers["Keep only rows above 0"] = Filter(f"{written_name(column.name)} > 0")
    if 0 < column.missing < len(column.cells):
        offers["Leave out the blanks"] = blank_filter(column.name, is_blank=False)
    return offers


def cell_filters(column: Column, row: int) -> dict[str, Filter]:
    """Return the one-click filters for the value in one cell, by their menu labels."""
    name, numbers = column.name, column.numbers
    if column.levels()[0][row] < 0 if numbers is None else np.isnan(numbers[row]):
        return {
            f"Keep only rows with no {shortened(name)}": blank_filter(name, is_blank=True),
            f"Leave out rows with no {shortened(name)}": blank_filter(name, is_blank=False),
        }
    if numbers is None:
        codes, levels = column.levels()
        value = levels[codes[row]].as_py()
        return {
            f"{verb} {shortened(value)}": Filter(
                f"{written_name(name)} {sign} {written_text(value)}"
            )
            for verb, sign in (("Keep only", "="), ("Leave out", "<>"))
        }
    if column.kind == "date":
        edge = float(np.floor(numbers[row]))
        said, ways = day_text(edge), ("later", "earlier")
    else:
        edge = float(numbers[row])
        said, ways = shortened(column.texts([row])[0]), ("above", "below")
    return {
        f"Keep {said} and {ways[0]}": in_range(column, edge, None),
        f"Keep {said} and {ways[1]}": in_range(column, None, edge),
    }
