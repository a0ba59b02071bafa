"""Writes the computed columns and summaries that a user picks from a menu."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kmeans_core.shape.formula.tokens import written_name, written_text
from kmeans_core.shape.steps import Aggregate, Compute
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.display import day_text

Made = TypeVar("Made", Compute, Aggregate)

_BIRTH_YEARS = 1800, 2100


@dataclass(frozen=True)
class Offer:
    """An entry of a menu, and the steps that it adds."""

    label: str
    steps: tuple[Compute, ...]


def column_offers(table: Table, names: Sequence[str]) -> list[Offer]:
    """Return the menu entries for what can be computed from the selected columns."""
    columns = [table.column(name) for name in names]
    kinds, written = {column.kind for column in columns}, [written_name(name) for name in names]
    every, offers = ", ".join(written), dict[str, list[tuple[str, str]]]()
    if len(columns) == 1 and kinds == {"date"}:
        offers["Days since"] = [(f"Days since {names[0]}", f"days_since({every})")]
    if len(columns) == 1 and (kinds == {"date"} or _holds_years(columns[0])):
        has_dates = any(column.kind == "date" for column in table.columns)
        until = "" if has_dates else f", {np.nanmax(columns[0].numbers):.0f}"  # type: ignore[arg-type]
        offers["Years since"] = [(f"Years since {names[0]}", f"years_since({every}{until})")]
    if len(columns) > 1 and kinds == {"number"}:
        offers["Total"] = [("Total", f"sum({every})")]
        offers["Mean"] = [("Mean", f"mean({every})")]
        offers["Shares of their total"] = [
            (f"{name} share", f"{one} / sum({every})")
            for name, one in zip(names, written, strict=True)
        ]
        offers["Product"] = [
            (" × ".join(names) if len(names) == 2 else "Product", " * ".join(written))
        ]
    if kinds == {"number"}:
        offers["Quintile score" + "s" * (len(names) > 1)] = [
            (f"{name} quintile", f"ntile({one}, 5)")
            for name, one in zip(names, written, strict=True)
        ]
    if len(columns) == 2 and kinds in ({"number"}, {"date"}):
        for (a, one), (b, other) in (pairs := [*zip(names, written, strict=True)]), pairs[::-1]:
            offers[f"Difference: {a} − {b}"] = [(f"{a} minus {b}", f"{one} - {other}")]
            if kinds == {"number"}:
                offers[f"Ratio: {a} ÷ {b}"] = [(f"{a} per {b}", f"{one} / {other}")]
    taken = [column.name for column in table.columns]
    return [Offer(label, _named(Compute, made, taken)) for label, made in offers.items()]


def _holds_years(column: Column) -> bool:
    """Return whether the column holds whole numbers that could be years of birth."""
    if column.kind != "number" or column.numbers is None:
        return False
    known, (first, last) = column.numbers[~np.isnan(column.numbers)], _BIRTH_YEARS
    return bool(
        len(known) and first <= known.min() and known.max() <= last and not (known % 1).any()
    )


def since(table: Table, name: str, unit: str, until: float | None = None) -> Compute:
    """Return a step for "days" or "years" since a date, to `until` or the file's last day."""
    fixed = "" if until is None else f", {written_text(day_text(until))}"
    made = f"{unit.capitalize()} since {name}", f"{unit}_since({written_name(name)}{fixed})"
    return _named(Compute, [made], [column.name for column in table.columns])[0]


def scaled_within(table: Table, names: Sequence[str], group: str) -> tuple[Compute, ...]:
    """Return steps that z-score each named column within the categories of `group`."""
    made = (
        (f"{name} within {group}", f"zscore({written_name(name)}, {written_name(group)})")
        for name in names
    )
    return _named(Compute, made, [column.name for column in table.columns])


def summary_offers(column: Column, taken: Sequence[str]) -> dict[str, Aggregate]:
    """Return the aggregates that suit a column, such as its mean, by their menu labels."""
    ways = {"Different values": "distinct", "Count": "count", "The one value": "only"}
    ways["Commonest"] = "mode"
    if column.kind == "number":
        ways = (
            {"Total": "sum", "Mean": "mean", "Median": "median", "Lowest": "min"}
            | {"Highest": "max"}
            | ways
        )
    elif column.kind == "date":
        ways = {"Days since last": "days_since", "First": "min", "Last": "max"} | ways
    prefixes = {"distinct": "Different ", "count": "Count of ", "only": ""}
    return {
        label: Aggregate(
            free_name(prefixes.get(way, f"{label} ") + column.name, taken),
            f"{way}({written_name(column.name)})",
        )
        for label, way in ways.items()
    }


def _named(
    kind: type[Made], made: Iterable[tuple[str, str]], taken: Sequence[str]
) -> tuple[Made, ...]:
    """Turn pairs of a name and a formula into steps or summaries whose names are not taken."""
    names, found = list(taken), []
    for name, formula in made:
        names.append(free_name(" ".join(name.split())[:190], names))
        found.append(kind(names[-1], formula))
    return tuple(found)
