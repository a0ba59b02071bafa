"""Turns a step back into the settings of its dialog, so that the user can change it by mouse."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from kmeans_core.base.notices import UserError
from kmeans_core.shape.assist import conditions
from kmeans_core.shape.formula.syntax import Part
from kmeans_core.shape.mentions import columns_read
from kmeans_core.shape.steps import Filter
from kmeans_core.tables.table import Column, Table

MOST_VALUES_TO_TICK = 2_000


@dataclass(frozen=True)
class Clicks:
    """The state of the filter dialog's controls, for a filter on one column."""

    column: str
    # The kind of filter: "values", "range", "blank", "not blank", or a key of
    # `conditions.TEXT_TESTS`.
    test: str
    values: frozenset[str] = frozenset()
    blanks: bool = False  # whether "blank" is ticked too
    low: float | None = None
    high: float | None = None
    text: str = ""

    def as_filter(self, table: Table) -> Filter:
        column = table.column(self.column)
        if self.test == "values":
            return conditions.ticked(column, self.values, blanks=self.blanks)
        if self.test == "range":
            return conditions.in_range(column, self.low, self.high)
        if self.test in ("blank", "not blank"):
            return conditions.blank_filter(self.column, is_blank=self.test == "blank")
        if not self.text:
            raise UserError("Type the text to look for.")
        return conditions.by_text(self.column, self.test, self.text)


def clicks_of(step: Filter, table: Table) -> Clicks | None:
    """Return the dialog settings that write exactly this filter, or None if there are none."""
    names = columns_read([step], [column.name for column in table.columns])
    if len(names) != 1:
        return None
    typed = [part for part in step.formula_parts() if part.kind in ("text", "number")]
    for clicks in _candidates(table.column(names[0]), typed):
        with suppress(UserError):
            if clicks.as_filter(table) == step:
                return clicks
    return None


def _candidates(column: Column, typed: list[Part]) -> Iterator[Clicks]:
    """Yield the dialog settings that might have written a filter with these typed values."""
    name, values = column.name, frozenset(part.value for part in typed)
    if not typed:
        yield from (Clicks(name, "blank"), Clicks(name, "not blank"))
        return
    yield from (Clicks(name, test, text=typed[0].value) for test in conditions.TEXT_TESTS)
    if column.numbers is not None:
        read: Callable[[str], float] = day_number if column.kind == "date" else float
        with suppress(ValueError):
            low, high = (read(typed[end].value.rstrip("%")) for end in (0, -1))
            for ends in (low, high), (low, None), (None, high):
                yield Clicks(name, "range", low=ends[0], high=ends[1])
    if len(column.levels()[1]) <= MOST_VALUES_TO_TICK:
        for ticked in values, frozenset(column.categories()[1]) - values:
            yield from (Clicks(name, "values", ticked, blanks) for blanks in (False, True))


def day_number(written: str) -> float:
    """Return a date such as 2024-12-31 as days since 1970."""
    return float((date.fromisoformat(written) - date(1970, 1, 1)).days)
